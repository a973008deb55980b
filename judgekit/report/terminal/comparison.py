"""A comparison as tables of text, and those in the terminal."""

from rich.console import Console

from judgekit.agreement.paired import counted
from judgekit.core.records import Estimate
from judgekit.core.terminal import make_table, p_value, plain, with_interval
from judgekit.findings.comparison.ranking import CompareResult, Comparison, Difference
from judgekit.report.terminal.leaderboard import TextTable, leaderboard_tables

LEGEND = (
    "Systems that share a letter cannot be told apart (paired tests at 5%, with Holm's "
    "correction for the number of pairs). The 95% intervals are not corrected, so one may exclude "
    "0 where the test does not separate the pair."
)


def comparison_tables(found: Comparison, *, details: bool) -> list[TextTable]:
    """The standings, and with `details` every pair."""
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
    title = f"{found.task}: {found.metric} on {counted(found.items, 'shared item')}"
    title += "" if found.higher_is_better else " (lower is better)"
    headers = ["system", "rank", found.metric, "behind the best", "group"]
    tables = [TextTable(title, headers, rows, " ".join([found.reason, *found.notes]))]
    if details and found.differences:
        pairs = [_pair(gap, found) for gap in found.differences]
        tables.append(
            TextTable(f"{found.task}: each pair", ["pair", "ahead by", "p (Holm)"], pairs, "")
        )
    return tables


def _pair(gap: Difference, found: Comparison) -> list[str]:
    verb = "beats" if gap.separated else "and"
    return [f"{gap.first} {verb} {gap.second}", _shown(gap, found), p_value(gap.p_holm)]


def _shown(estimate: Estimate, found: Comparison) -> str:
    scale, digits = (100, 1) if found.percent else (1, 3)
    parts = estimate.value, estimate.low, estimate.high
    value, low, high = (None if part is None else scale * part for part in parts)
    return with_interval(value, low, high, digits)


def show_comparison(result: CompareResult, console: Console, *, details: bool = False) -> None:
    tables = [
        one for found in result.comparisons for one in comparison_tables(found, details=details)
    ]
    for table in [*tables, *leaderboard_tables(result.leaderboards)]:
        console.print(plain(table.title, "bold"))
        if table.footnote and table in tables:
            console.print(plain(table.footnote))
        console.print()
        console.print(make_table(table.headers, table.rows))
        if table not in tables:
            console.print(plain(table.footnote, "dim"))
        console.print()
    if result.comparisons:
        console.print(plain(LEGEND, "dim"))
