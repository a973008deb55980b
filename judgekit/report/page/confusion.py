"""Confusion matrices: for each right label, which labels a system gave."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from judgekit.core.table import Table
from judgekit.metrics.reference_labels import labels_from_references
from judgekit.report.page.direction import isolated
from judgekit.report.page.score_charts import MOST_SYSTEMS
from judgekit.report.page.sections import Section
from judgekit.report.page.svg import BLUE, INK, MUTED, PALE, Drawing, text_width, wrapped

MAX_LABELS = 20
"""More make a confusion matrix unreadable, and suggest options that differ from item to item."""
_SHADES = ("#f7f8fa", "#e6edf6", PALE, "#88a5cd", BLUE)
_CELL_WIDTH, _LABEL_WIDTH = 44, 150


@dataclass(frozen=True)
class Confusion:
    system: str
    variants: list[str]
    labels: list[str]
    columns: list[str | None]
    """The labels, and None if some replies name none."""
    counts: Counter[tuple[str, str | None]]

    def chart(self, task: Section) -> Markup:
        names = {label: "no label" if label is None else str(label) for label in self.columns}
        lines = {label: wrapped(name, _LABEL_WIDTH) for label, name in names.items()}
        longest = max((text_width(line) for own in lines.values() for line in own), default=0)
        tall = 14 + 12 * max(map(len, lines.values()))
        is_turned = longest > 64
        wide = max(_CELL_WIDTH, tall if is_turned else longest + 6)
        left, top = 26 + longest, 26 + (longest if is_turned else 12)
        few = len(self.variants) < 3
        variants = ", ".join(self.variants) if few else f"{len(self.variants)} variants together"
        drawing = Drawing(
            top + tall * len(self.labels) + 2,
            self.system,
            ", ".join(filter(None, ("Confusion matrix", task.chart_label, variants))),
            max(left + wide * len(self.columns) + 2, 240),
        )
        drawing.text(left + wide * len(self.columns) / 2, 14, "answer")
        _write(drawing, 8, top + tall * len(self.labels) / 2, ["right label"], "middle", -90, MUTED)
        for at, label in enumerate(self.columns):
            how = ("start", -90) if is_turned else ("middle", 0)
            _write(
                drawing, left + wide * (at + 0.5), top - (4 if is_turned else 9), lines[label], *how
            )
        for row, gold in enumerate(self.labels):
            y, total = top + tall * row, sum(self.counts[gold, label] for label in self.columns)
            _write(drawing, left - 6, y + tall / 2, lines[gold], "end", 0)
            for at, label in enumerate(self.columns):
                x, count = left + wide * at, self.counts[gold, label]
                shade = _SHADES[math.ceil(4 * count / (total or 1))]
                tip = f"{names[gold]} answered as {names[label]}: {count:,}"
                drawing.add("rect", tip, x=x, y=y, width=wide - 2, height=tall - 2, fill=shade)
                colour = "#fff" if shade == BLUE else INK
                drawing.text(x + wide / 2 - 1, y + tall / 2 + 3, f"{count:,}", colour=colour)
        return drawing.svg()


def _write(
    drawing: Drawing,
    x: float,
    y: float,
    lines: list[str],
    anchor: str,
    turn: int,
    colour: str = INK,
) -> None:
    """Lines that are centred on a point, and turned about it by so many degrees."""
    place = f"translate({x:.1f} {y:.1f}) rotate({turn})"
    for at, line in enumerate(lines):
        down = 12 * at - 6 * len(lines) + 9.5
        drawing.add(
            "text", isolated(line), y=down, transform=place, text_anchor=anchor, fill=colour
        )


def confusions(task: Section) -> list[Confusion]:
    """A matrix for each set of labels and each of the first systems."""
    table = task.table
    if "gold_label" not in table:
        if not {"accuracy", "macro_f1", "mcc"} & {*task.metrics} or "references" not in table:
            return []
        if any(score.signature.startswith("column:") for score in task.scores.values()):
            return []
        table = Table(table.columns | labels_from_references(table))
    shown = set(task.systems[:MOST_SYSTEMS])
    counts: dict[tuple[str, Any], Counter[tuple[str, str | None]]] = {}
    names = ("system", "variant", "gold_label", "predicted_label", "prediction")
    for system, variant, gold, predicted, answer in zip(*map(table.get, names), strict=True):
        if gold is not None and answer is not None and system in shown:
            counts.setdefault((system, variant), Counter())[gold, predicted] += 1
    return _merge_variants(counts)


def _merge_variants(counts: dict[tuple[str, Any], Counter[Any]]) -> list[Confusion]:
    """Templates that share no gold label ask different questions, and stay apart."""
    groups: list[tuple[str, list[str], Counter[Any]]] = []
    for (system, variant), own in counts.items():
        golds = {gold for gold, _ in own}
        for other, variants, merged in groups:
            known = {gold for gold, _ in merged}
            if other == system and (golds <= known or known <= golds):
                variants.append(variant)
                merged.update(own)
                break
        else:
            groups.append((system, [variant], own))
    matrices = []
    for system, variants, merged in groups:
        labels = sorted({label for pair in merged for label in pair if label is not None}, key=str)
        columns = [*labels, None] if any(pair[1] is None for pair in merged) else labels
        if len(labels) <= MAX_LABELS:
            matrices.append(
                Confusion(system, list(filter(None, variants)), labels, columns, merged)
            )
    return matrices
