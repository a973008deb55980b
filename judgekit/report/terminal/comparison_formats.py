"""A comparison as Markdown, LaTeX or CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from judgekit.core.errors import InputError
from judgekit.findings.comparison.results import CompareResult
from judgekit.report.escaping import (
    latex_for_any_engine,
    latex_safe,
    markdown_safe,
    one_line,
    spreadsheet_safe,
)
from judgekit.report.terminal.comparison import LEGEND, comparison_tables
from judgekit.report.terminal.comparison_paper import Marks, paper_rows, paper_text
from judgekit.report.terminal.leaderboard import TextTable, leaderboard_tables

_MARKDOWN = Marks(markdown_safe, "**%s**", "*%s*", "Bold", "italics")
_LATEX = Marks(latex_safe, r"\textbf{%s}", r"\underline{%s}", "Bold", "underlining")


def format_comparison(result: CompareResult, form: str, *, details: bool = False) -> str:
    """What `compare` returned, as "markdown", "latex" or "csv". `details` adds every pair."""
    if form == "markdown":
        return _markdown(_escaped_tables(result, _MARKDOWN, details))
    if form == "latex":
        return latex_for_any_engine(_latex(_escaped_tables(result, _LATEX, details)))
    if form == "csv":
        blocks = [paper_rows(result.paper)] if result.paper else _csv_blocks(result, details)
        return "\n".join(map(_csv, blocks))
    raise InputError(f"The format must be markdown, latex or csv, not {form!r}.")


def _escaped_tables(result: CompareResult, marks: Marks, details: bool) -> list[TextTable]:
    """Each ranking carries the legend, as it may be pasted alone."""
    if result.paper:
        return [paper_text(result.paper, marks)]
    tables, escape = [], marks.escape
    for found in (*result.comparisons, *result.slices):
        ranking, *pairs = comparison_tables(found, details=details)
        tables += [ranking._replace(footnote=f"{ranking.footnote} {LEGEND}"), *pairs]
    return [
        TextTable(
            escape(title),
            [*map(escape, headers)],
            [[*map(escape, row)] for row in rows],
            escape(note),
        )
        for title, headers, rows, note in tables + _leaderboards(result)
    ]


def _leaderboards(result: CompareResult) -> list[TextTable]:
    """With headers on one line, as only a terminal is short of width."""
    return [
        table._replace(headers=[one_line(name.replace("-\n", "-")) for name in table.headers])
        for table in leaderboard_tables(result.leaderboards)
    ]


def _markdown(tables: Sequence[TextTable]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = []
    for title, headers, rows, footnote in tables:
        grid = [line(headers), "| :-- |" + " --: |" * (len(headers) - 1), *map(line, rows)]
        blocks += [f"### {title}", "\n".join(grid), footnote]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex(tables: Sequence[TextTable]) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}"]
    for title, headers, rows, footnote in tables:
        caption = f"{title}. {footnote}".rstrip()
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\begin{{tabular}}{{l{'r' * (len(headers) - 1)}}}",
            r"\toprule",
            line(headers),
            r"\midrule",
            *map(line, rows),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{caption}}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _csv_blocks(result: CompareResult, details: bool) -> list[list[list[Any]]]:
    """The rankings, or with `details` the pairs, unrounded; then any leaderboards."""
    blocks: list[list[list[Any]]] = []
    pairs = [
        found.place(with_group=bool(result.slices))
        | {"first": None, "second": None}
        | gap.model_dump()
        for found in (*result.comparisons, *result.slices)
        for gap in found.differences
    ]
    if result.comparisons:
        rows = pairs if details and pairs else result.table()
        blocks.append([list(rows[0]), *(list(row.values()) for row in rows)])
    for title, headers, cells, _ in _leaderboards(result):
        blocks.append([["table", *headers], *([title, *row] for row in cells)])
    return blocks


def _csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()
