"""A comparison as tables of text, and those in the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from judgekit.agreement.paired import counted
from judgekit.core.records import Estimate
from judgekit.core.terminal import make_table, number, p_value, plain
from judgekit.findings.comparison.results import ChangedItem, CompareResult, Comparison, Difference
from judgekit.findings.gates.results import item_name, place_name
from judgekit.report.terminal.comparison_paper import Marks, paper_text, score_text
from judgekit.report.terminal.leaderboard import TextTable, leaderboard_tables

LEGEND = (
    "Systems that share a letter cannot be told apart (paired tests at 5%, with Holm's "
    "correction for the number of pairs). The 95% intervals are not corrected, so one may exclude "
    "0 where the test does not separate the pair."
)
_MARKS = Marks(str, "*%s", "~%s", "A star", "a tilde")
_ANSWER_WIDTH = 40


def comparison_tables(found: Comparison, *, details: bool) -> list[TextTable]:
    """The ranking, and with `details` every pair."""
    best = found.standings[0].system
    behind = {gap.second: gap for gap in found.differences if gap.first == best}
    joint = "" if all(len(name) == 1 for one in found.standings for name in one.groups) else " "
    rows = [
        [
            one.system,
            str(one.rank),
            _shown(one, found),
            _shown(behind[one.system], found) if one.system in behind else "",
            joint.join(one.groups),
        ]
        for one in found.standings
    ]
    place = place_name(found.task, found.column, found.group)
    title = f"{place}: {found.metric} on {counted(found.items, 'shared item')}"
    title += "" if found.higher_is_better else " (lower is better)"
    headers = ["system", "rank", found.metric, "behind the best", "group"]
    tables = [TextTable(title, headers, rows, " ".join([found.reason, *found.notes]))]
    if details and found.differences:
        pairs = [_pair(gap, found) for gap in found.differences]
        tables.append(TextTable(f"{place}: each pair", ["pair", "ahead by", "p (Holm)"], pairs, ""))
    return tables


def _pair(gap: Difference, found: Comparison) -> list[str]:
    verb = "beats" if gap.separated else "and"
    return [f"{gap.first} {verb} {gap.second}", _shown(gap, found), p_value(gap.p_holm)]


def _shown(estimate: Estimate, found: Comparison) -> str:
    return score_text(estimate, percent=found.percent)


def show_comparison(result: CompareResult, console: Console, *, details: bool = False) -> None:
    if result.paper:
        _show_with_footnote(paper_text(result.paper, _MARKS), console)
        return
    for found in (*result.comparisons, *result.slices):
        for table in comparison_tables(found, details=details):
            console.print(plain(table.title, "bold"))
            if table.footnote:
                console.print(plain(table.footnote))
            console.print()
            console.print(make_table(table.headers, table.rows))
            console.print()
    for table in leaderboard_tables(result.leaderboards):
        _show_with_footnote(table, console)
    if result.comparisons:
        console.print(plain(LEGEND, "dim"))
    _show_changes(result.changes, console)


def _show_with_footnote(table: TextTable, console: Console) -> None:
    console.print(plain(table.title, "bold"))
    console.print()
    console.print(make_table(table.headers, table.rows))
    console.print(plain(table.footnote, "dim"))
    console.print()


def _show_changes(changes: Sequence[ChangedItem], console: Console) -> None:
    for (task, baseline, system), own in groupby(changes, lambda c: (c.task, c.baseline, c.system)):
        items = list(own)
        has_answers = any(one.answer_before or one.answer_after for one in items)
        rows = [
            [
                item_name(one.id, one.data_id),
                *[_start(one.answer_before), _start(one.answer_after)] * has_answers,
                number(one.before),
                number(one.after),
                "better" if one.better else "worse",
            ]
            for one in items
        ]
        texts = ["id", *["from answer", "to answer"] * has_answers]
        console.print()
        console.print(
            plain(f"{task}: the items that changed most from {baseline} to {system}", "bold")
        )
        console.print()
        console.print(make_table([*texts, "from", "to", ""], rows, text_columns=len(texts)))


def _start(answer: str | None) -> str:
    text = " ".join((answer or "").split())
    return text if len(text) <= _ANSWER_WIDTH else text[: _ANSWER_WIDTH - 1] + "…"
