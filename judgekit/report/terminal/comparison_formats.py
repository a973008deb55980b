"""A comparison as Markdown, LaTeX or CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from judgekit.findings.comparison.ranking import CompareResult
from judgekit.report.escaping import latex_safe, markdown_safe, one_line, spreadsheet_safe
from judgekit.report.terminal.comparison import LEGEND, comparison_tables
from judgekit.report.terminal.leaderboard import TextTable, leaderboard_tables


def _tables(result: CompareResult, details: bool) -> list[TextTable]:
    """Each carries the legend, as it may be pasted alone."""
    tables = []
    for found in result.comparisons:
        standings, *pairs = comparison_tables(found, details=details)
        tables += [standings._replace(footnote=f"{standings.footnote} {LEGEND}"), *pairs]
    return tables + _leaderboards(result)


def _leaderboards(result: CompareResult) -> list[TextTable]:
    """With headers on one line, as only a terminal is short of width."""
    return [
        table._replace(headers=[one_line(name.replace("-\n", "-")) for name in table.headers])
        for table in leaderboard_tables(result.leaderboards)
    ]


def to_markdown(result: CompareResult, *, details: bool = False) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_safe, cells))} |"

    blocks = []
    for title, headers, rows, footnote in _tables(result, details):
        grid = [line(headers), "| :-- |" + " --: |" * (len(headers) - 1), *map(line, rows)]
        blocks += [f"### {markdown_safe(title)}", "\n".join(grid), markdown_safe(footnote)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_latex(result: CompareResult, *, details: bool = False) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_safe, cells)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}"]
    for title, headers, rows, footnote in _tables(result, details):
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
            rf"\caption{{{latex_safe(f'{title}. {footnote}')}}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def to_csv(result: CompareResult, *, details: bool = False) -> str:
    """The standings, or with `details` the pairs, unrounded; then any leaderboards."""
    blocks: list[list[Sequence[Any]]] = []
    pairs = [
        {"task": found.task, "metric": found.metric, "first": None, "second": None}
        | gap.model_dump()
        for found in result.comparisons
        for gap in found.differences
    ]
    if result.comparisons:
        rows = pairs if details and pairs else result.table()
        blocks.append([list(rows[0]), *(list(row.values()) for row in rows)])
    for title, headers, cells, _ in _leaderboards(result):
        blocks.append([["table", *headers], *([title, *row] for row in cells)])
    return "\n".join(map(_csv_block, blocks))


def _csv_block(rows: list[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_safe(one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in rows
    )
    return text.getvalue()
