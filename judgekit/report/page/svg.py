"""A small drawing surface. Styles are attributes, so that a saved chart looks the same."""

import math
import re
from dataclasses import dataclass
from html import escape
from typing import Self

from markupsafe import Markup

WIDTH = 340
"""Narrow enough that the lettering stays legible on a phone."""
CHARACTER_WIDTH = 6.1
INK, MUTED, GRID = "#1c2430", "#5d6877", "#e4e7ec"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Axis:
    """Maps values to positions, from `start` at the first tick to `end` at the last."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def around(cls, low: float, high: float, start: float, end: float, steps: int = 5) -> Self:
        if high - low < 1e-9:
            low, high = min(low, 0), max(high, 1)
        power = 10 ** math.floor(math.log10((high - low) / steps))
        step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * steps >= high - low - 1e-9)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([round(n * step, 12) for n in range(first, last + 1)], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return self.start + share * (self.end - self.start)


class Drawing:
    def __init__(self, height: float, description: str) -> None:
        self.height, self.description = height, description
        self._parts: list[str] = []

    def add(self, tag: str, content: str = "", **attributes: float | str) -> None:
        """`content` is a text's words, or a shape's tooltip."""
        written = "".join(
            f' {name.replace("_", "-")}="{value if isinstance(value, str) else f"{value:.2f}"}"'
            for name, value in attributes.items()
        )
        inner = (
            _text(content) if tag == "text" or not content else f"<title>{_text(content)}</title>"
        )
        self._parts.append(f"<{tag}{written}>{inner}</{tag}>")

    def line(
        self, start: tuple[float, float], end: tuple[float, float], colour: str, width: float = 1
    ) -> None:
        (x1, y1), (x2, y2) = start, end
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, stroke_width=width)

    def text(
        self, x: float, y: float, words: str, anchor: str = "middle", colour: str = MUTED
    ) -> None:
        self.add("text", words, x=x, y=y, text_anchor=anchor, fill=colour)

    def x_axis(self, axis: Axis, top: float, bottom: float, title: str = "") -> None:
        for tick in axis.ticks:
            self.line((axis(tick), top), (axis(tick), bottom), GRID)
            self.text(axis(tick), bottom + 15, f"{tick:g}")
        if title:
            self.text((axis.start + axis.end) / 2, bottom + 32, title, colour=INK)

    def y_axis(self, axis: Axis, left: float, right: float, title: str = "") -> None:
        for tick in axis.ticks:
            self.line((left, axis(tick)), (right, axis(tick)), GRID)
            self.text(left - 6, axis(tick) + 4, f"{tick:g}", "end")
        if title:
            self.text(2, 12, title, "start", INK)

    def svg(self) -> Markup:
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {self.height:g}" '
            f'role="img" aria-label="{_text(self.description)}" font-size="11" '
            f'font-family="Helvetica, Arial, sans-serif">{"".join(self._parts)}</svg>'
        )


def shortened(name: str, length: int) -> str:
    """Models' names differ at both ends, so the middle goes."""
    half = (length - 1) // 2
    return name if len(name) <= length else f"{name[:half]}…{name[half + 1 - length :]}"


def _text(words: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", words))
