"""The chart of each system's score, with its interval."""

from markupsafe import Markup

from judgekit.core.records import Estimate, Score
from judgekit.report.page.sections import Section
from judgekit.report.page.svg import INK, LINE, SERIES, WIDTH, Axis, Drawing, text_width, wrapped
from judgekit.report.units import Units

MOST_SYSTEMS = 40
"""In one chart or one grid. The table of scores has all of them."""
_ROOM_FOR_NAMES = 150


def ends(estimate: Estimate | Score | None, units: Units | None = None) -> list[float]:
    """The value between the ends of its interval, as far as these are known."""
    units = units or Units()
    found = (estimate.low, estimate.value, estimate.high) if estimate else ()
    return [units.offset + units.factor * value for value in found if value is not None]


def score_charts(section: Section) -> list[tuple[str, Markup]]:
    """A chart for each of the first three metrics that matter, with the metric's name."""
    shown = [name for name in section.main_metrics if len(section.ranking(name)) > 1]
    return [
        (name, _chart(section, name, colour)) for name, colour in zip(shown, SERIES, strict=False)
    ]


def _chart(section: Section, metric: str, colour: str) -> Markup:
    best = {score.system: score for score in section.ranking(metric)[:MOST_SYSTEMS]}
    systems = [system for system in section.systems if system in best]
    marks = [ends(best[system], section.units(metric)) for system in systems]
    # Long names stand above their intervals, so that none is shortened.
    longest = max(map(text_width, systems))
    is_beside = longest <= _ROOM_FOR_NAMES
    heights = [19 if is_beside else 19 + LINE * len(wrapped(s, WIDTH - 2)) for s in systems]
    low, high = min(own[0] for own in marks), max(own[-1] for own in marks)
    x = Axis.around(low, high, 14 + longest * is_beside, WIDTH - 16, steps=4)
    some = f" (the best {len(best)})" if len(best) < len(section.ranking(metric)) else ""
    title = f"{metric} by system{some}, with 95% intervals"
    drawing = Drawing(sum(heights) + 44, title, section.chart_label)
    drawing.x_axis(x, 2, sum(heights) + 6, section.label(metric))
    y = -6
    for system, own, height in zip(systems, marks, heights, strict=True):
        if is_beside:
            drawing.text(x.start - 8, y + height + 4, system, "end", INK)
        else:
            drawing.paragraph(2, y + 25, system)
        y += height
        drawing.line((x(own[0]), y), (x(own[-1]), y), colour, 1.5)
        tip = f"{system}: {section.units(metric).show(best[system].value)}"
        drawing.add("circle", tip, cx=x(own[len(own) // 2]), cy=y, r=3.5, fill=colour)
    return drawing.svg()
