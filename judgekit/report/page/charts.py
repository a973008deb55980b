"""The report's charts. Each has a bounded number of marks, however many rows there are."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup

from judgekit.agreement.intervals import Floats
from judgekit.agreement.results import Check
from judgekit.core.records import Estimate, Score
from judgekit.findings.results import Agreement
from judgekit.report.page.svg import CHARACTER_WIDTH, INK, WIDTH, Axis, Drawing, shortened

BLUE, OCHRE, PALE = "#2b5c9e", "#b5651d", "#b9cae2"
SERIES = (BLUE, OCHRE, "#5b4a8a")
_STATUS = {"pass": "#22734a", "fail": "#b3372f", "open": "#8a6a12"}
_LEFT, _RIGHT, _TOP, _BOTTOM, _HEIGHT = 44, WIDTH - 16, 34, 236, 276
_CELLS = 20
_LENGTH_GROUPS = 8
_FEWEST_IN_GROUP = 10


def _ends(estimate: Estimate | Score | None) -> list[float]:
    found = (estimate.low, estimate.value, estimate.high) if estimate else ()
    return [value for value in found if value is not None]


def intervals(
    rows: Sequence[tuple[str, Score | None]], metric: str, factor: int, colour: str
) -> Markup:
    """A dot and its interval for each system."""
    names = [shortened(system, 26) for system, _ in rows]
    values = [factor * value for _, score in rows for value in _ends(score)]
    left = 14 + CHARACTER_WIDTH * max(map(len, names))
    x = Axis.around(min(values), max(values), left, _RIGHT, steps=4)
    bottom = 6 + 19 * len(rows)
    drawing = Drawing(bottom + 38, f"{metric} by system, with 95% intervals")
    drawing.x_axis(x, 2, bottom, metric)
    for at, (name, (system, score)) in enumerate(zip(names, rows, strict=True)):
        y = 13 + 19 * at
        drawing.text(left - 8, y + 4, name, "end", INK)
        if score and score.value is not None:
            ends = [x(factor * value) for value in _ends(score)]
            drawing.line((ends[0], y), (ends[-1], y), colour, 1.5)
            tip = f"{system}: {factor * score.value:.3f}"
            drawing.add("circle", tip, cx=x(factor * score.value), cy=y, r=3.5, fill=colour)
    return drawing.svg()


def gauge(check: Check) -> Markup:
    """A check's interval against its threshold, with the passing side shaded."""
    values = [0, 1 if check.good_side == "above" else 2 * check.threshold, *_ends(check)]
    x = Axis.around(min(values), max(*values, check.threshold), 12, WIDTH - 12)
    above = check.good_side == "above"
    drawing = Drawing(70, f"The {check.name} check against its threshold")
    limit = x(check.threshold)
    start, end = (limit, x.end) if above else (x.start, limit)
    drawing.add("rect", x=start, y=18, width=end - start, height=30, fill="#e3f1e8")
    drawing.x_axis(x, 18, 48)
    drawing.line((limit, 15), (limit, 48), _STATUS["pass"])
    needs = f"needs {'≥' if above else '≤'} {check.threshold:g}"
    drawing.text(min(max(limit, 40), WIDTH - 40), 11, needs, colour=_STATUS["pass"])
    if check.value is not None:
        ends, colour = _ends(check), _STATUS[check.status]
        drawing.line((x(min(ends)), 33), (x(max(ends)), 33), colour, 2.5)
        drawing.add("circle", cx=x(check.value), cy=33, r=4.5, fill=colour)
    return drawing.svg()


def _plane(
    names: Sequence[str], xs: Sequence[float], ys: Sequence[float], description: str
) -> tuple[Drawing, Axis, Axis]:
    x = Axis.around(min(xs), max(xs), _LEFT + 8, _RIGHT)
    y = Axis.around(min(ys), max(ys), _BOTTOM - 10, _TOP)
    drawing = Drawing(_HEIGHT, description)
    drawing.x_axis(x, _TOP, _BOTTOM, names[0])
    drawing.y_axis(y, _LEFT - 4, _RIGHT, names[1])
    return drawing, x, y


def _trend(drawing: Drawing, points: Sequence[tuple[float, float]], colour: str) -> None:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    drawing.add("polyline", points=path, fill="none", stroke=colour, stroke_width=1.8)
    for x, y in points:
        drawing.add("circle", cx=x, cy=y, r=2.6, fill=colour)


def _cell(values: Floats, cells: int) -> Floats:
    cell: Floats = np.round((values - values.min()) / (np.ptp(values) or 1) * cells)
    return cell


def _group_means(groups: Floats, *columns: Floats) -> list[Floats]:
    """Each group's size, and then its mean of each column."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return [sizes.astype(float), *(np.bincount(member, column) / sizes for column in columns)]


def answers(names: Sequence[str], metric: Floats, target: Floats) -> Markup | None:
    """Target against metric, with nearby answers merged into a circle of that area."""
    if not len(metric):
        return None
    drawing, x, y = _plane(
        names,
        [metric.min(), metric.max()],
        [target.min(), target.max()],
        "{1} against {0} for each answer".format(*names),
    )
    cells = _cell(metric, _CELLS) * (_CELLS + 1) + _cell(target, _CELLS)
    sizes, xs, ys = _group_means(cells, metric, target)
    largest = max(sizes.max(), 8)
    for size, across, up in zip(sizes, xs, ys, strict=True):
        radius = max(1.3, 13 * (size / largest) ** 0.5)
        tip = f"{size:,.0f} of {len(metric):,} answers"
        drawing.add("circle", tip, cx=x(across), cy=y(up), r=radius, fill=BLUE, fill_opacity=0.38)
    means = zip(*_group_means(_cell(metric, 8), metric, target), strict=True)
    points = [(x(across), y(up)) for size, across, up in means if size >= _FEWEST_IN_GROUP]
    _trend(drawing, points, OCHRE)
    return drawing.svg()


def systems(found: Agreement) -> Markup | None:
    """Each system's mean target against its mean metric, the largest offsets named first."""
    placed = [
        (one, one.metric.value, one.target.value)
        for one in sorted(found.systems, key=lambda one: -abs(one.offset or 0))
        if one.metric.value is not None and one.target.value is not None
    ]
    if len(placed) < 2:
        return None
    drawing, x, y = _plane(
        [f"mean {found.metric}", f"mean {found.target}"],
        [value for one, _, _ in placed for value in _ends(one.metric)],
        [value for one, _, _ in placed for value in _ends(one.target)],
        f"{found.target} against {found.metric} for each system",
    )
    for one, across, up in placed:
        wide, tall = _ends(one.metric), _ends(one.target)
        drawing.line((x(wide[0]), y(up)), (x(wide[-1]), y(up)), PALE)
        drawing.line((x(across), y(tall[0])), (x(across), y(tall[-1])), PALE)
    blamed = {check.system for check in found.checks if check.status == "fail"}
    points = [(x(across), y(up)) for _, across, up in placed]
    taken = [(across - 4, across + 4, up) for across, up in points]
    for (one, across, up), point in zip(placed, points, strict=True):
        colour = _STATUS["fail"] if one.system in blamed else BLUE
        tip = f"{one.system}: {found.metric} {across:.3f}, {found.target} {up:.3f}"
        drawing.add("circle", tip, cx=point[0], cy=point[1], r=3.8, fill=colour)
        # In a crowd, a name could be read as a neighbour's.
        if sum(math.dist(point, other) < 14 for other in points) == 1:
            _name_point(drawing, shortened(one.system, 22), point, taken)
    return drawing.svg()


def _name_point(
    drawing: Drawing, name: str, point: tuple[float, float], taken: list[tuple[float, float, float]]
) -> None:
    """Beside the point, if there is room among `taken`: each a left, a right and a height."""
    (x, y), width = point, CHARACTER_WIDTH * len(name)
    centred = min(max(x - width / 2, _LEFT), WIDTH - width)
    places = [(x + 7, y, "start"), (x - 7 - width, y, "end")]
    places += [(centred, y - 13, "middle"), (centred, y + 13, "middle")]
    for left, level, anchor in places:
        right = left + width
        clear = all(right < a or left > b or abs(level - c) > 12 for a, b, c in taken)
        if clear and left >= _LEFT and right <= WIDTH:
            taken.append((left, right, level))
            at = {"start": left, "end": right, "middle": left + width / 2}[anchor]
            drawing.text(at, level + 4, name, anchor, INK)
            return


def lengths(predictions: Sequence[str | None], values: Mapping[str, Floats]) -> Markup | None:
    """Mean scores in equal-sized groups of answers, from the shortest to the longest."""
    length = np.array([np.nan if text is None else len(text) for text in predictions])
    usable = ~np.isnan(length + sum(values.values()))
    count = min(_LENGTH_GROUPS, int(usable.sum()) // _FEWEST_IN_GROUP)
    if count < 2 or not values:
        return None
    length = length[usable]
    groups = np.searchsorted(np.quantile(length, np.arange(1, count) / count), length)
    series = dict(_on_unit_scale(name, column[usable]) for name, column in values.items())
    _, middles, *means = _group_means(groups.astype(float), length, *series.values())
    if len(middles) < 2:
        return None
    drawing, x, y = _plane(
        ["characters in the answer", ""], [0, middles.max()], [0, 1], "Score against answer length"
    )
    left = 2.0
    for name, own, colour in zip(series, means, SERIES, strict=False):
        _trend(drawing, [(x(a), y(b)) for a, b in zip(middles, own, strict=True)], colour)
        drawing.text(left, 12, f"● {name}", "start", colour)
        left += CHARACTER_WIDTH * len(name) + 22
    return drawing.svg()


def _on_unit_scale(name: str, values: Floats) -> tuple[str, Floats]:
    low, high = values.min(), values.max()
    if low >= 0 and high <= 1:
        return name, values
    return f"{name} ({low:.3g} to {high:.3g} as 0 to 1)", (values - low) / ((high - low) or 1)
