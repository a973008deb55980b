"""The table for a paper, as text in which a format puts its own marks."""

from collections.abc import Callable
from typing import Any, NamedTuple

from judgekit.core.records import Estimate
from judgekit.core.terminal import with_interval
from judgekit.findings.comparison.results import PaperCell, PaperColumn, PaperTable
from judgekit.report.terminal.leaderboard import TextTable


class Marks(NamedTuple):
    escape: Callable[[str], str]
    best: str
    tied: str
    """Each is a template in which %s stands for the score."""
    best_name: str
    tied_name: str


def score_text(estimate: Estimate, *, percent: bool) -> str:
    scale, digits = (100, 1) if percent else (1, 3)
    parts = estimate.value, estimate.low, estimate.high
    value, low, high = (None if part is None else scale * part for part in parts)
    return with_interval(value, low, high, digits)


def paper_text(table: PaperTable, marks: Marks) -> TextTable:
    """Every text in it is escaped already."""

    def cell(own: PaperCell | None, column: PaperColumn) -> str:
        if own is None:
            return "-"
        value, space, interval = score_text(own, percent=column.percent).partition(" ")
        return (
            (marks.best if own.best else marks.tied if own.tied else "%s") % value
            + space
            + interval
        )

    headers = [f"{one.task} (average)" if one.is_average else one.task for one in table.columns]
    rows = [[marks.escape(row.system), *map(cell, row.cells, table.columns)] for row in table.rows]
    legend = (
        f"{marks.best_name} marks the best score, and {marks.tied_name} a score that cannot be "
        "told apart from it (paired tests at 5%, with Holm's correction). Scores are on the items "
        "that all systems have."
    )
    footnote = " ".join([legend, *map(_described, table.columns)])
    title, *headers = map(marks.escape, ["Scores with 95% intervals", "system", *headers])
    return TextTable(title, headers, rows, marks.escape(footnote))


def _described(column: PaperColumn) -> str:
    facts = [column.metric + " in percent" * column.percent, f"n = {column.items:,}"]
    facts += [] if column.higher_is_better else ["lower is better"]
    return " ".join([f"{column.task}: {', '.join(facts)}.", *column.notes])


def paper_rows(table: PaperTable) -> list[list[Any]]:
    """Unrounded, under a header, with six columns for each task."""
    parts = ("low", "high", "mark", "metric", "items")
    header = [
        "system",
        *(f"{c.task}{p}" for c in table.columns for p in ("", *(f" {p}" for p in parts))),
    ]
    rows: list[list[Any]] = [header]
    for row in table.rows:
        rows.append([row.system])
        for own, column in zip(row.cells, table.columns, strict=True):
            mark = own and ("best" if own.best else "tied" if own.tied else None)
            rows[-1] += [own.value, own.low, own.high, mark] if own else [None] * 4
            rows[-1] += [column.metric, column.items]
    return rows
