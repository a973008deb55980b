"""A run's scores in the terminal, in 80 columns."""

from collections.abc import Iterator

from rich.console import Console

from judgekit.core.records import Score, are_shares
from judgekit.core.terminal import make_table, plain
from judgekit.findings.summary import ScoreResult
from judgekit.report.terminal.agreement import show_verdicts
from judgekit.report.terminal.usage import show_usage

REAL_RUN = """\
For a real run, with OPENAI_API_KEY set (add --dry-run to see the cost first):
  judgekit score --task frenchbench-gen \\
    --model openai/gpt-4o-mini --judge openai/gpt-4o"""


def show_scores(result: ScoreResult, console: Console) -> None:
    by_task: dict[str, list[Score]] = {}
    for score in result.scores:
        by_task.setdefault(score.task, []).append(score)
    in_percent = {
        name for info in result.tasks if info.percent for name in (info.name, *info.suites)
    }
    for task, scores in by_task.items():
        _show_task(task, scores, task in in_percent and are_shares(scores), console)
    if result.agreement:
        show_verdicts(result.agreement, console)
        console.print()
    for note in result.notes:
        console.print(plain(f"Note: {note}"))
    if result.notes:
        console.print()
    show_usage(result.usage, console, result.dry_run, result.spent)
    if result.folder:
        console.print(plain(f"Report: {result.folder}/report.html"), soft_wrap=True)
    if result.sample:
        judge = next((score.signature for score in result.scores if score.metric == "judge"), "")
        small_judge = " with a small judge" if judge.startswith("judge:hf/") else ""
        console.print(plain(f"\nThis is a sample{small_judge}, not a FrenchBench score.", "bold"))
        console.print(plain(REAL_RUN), soft_wrap=True)


def _show_task(task: str, scores: list[Score], percent: bool, console: Console) -> None:
    by_system: dict[str, list[Score]] = {}
    for score in scores:
        by_system.setdefault(score.system, []).append(score)
    unit = ", in percent" if percent else ""
    if len(by_system) == 1:
        console.print(plain(f"{task}: {scores[0].system}{unit}", "bold"))
        rows = [(s.metric, _estimate(s, percent), f"{s.n:,}") for s in scores]
        console.print(make_table(("metric", "score [95% interval]", "n"), rows))
        if counts := _counts(scores, percent):
            console.print(plain("; ".join(f"{name}: {count}" for name, count in counts.items())))
    else:
        console.print(plain(f"{task}: scores with 95% intervals{unit}", "bold"))
        _show_systems(by_system, percent, console)
    for remark in _remarks(scores, percent):
        console.print(plain(remark))
    console.print()


def _show_systems(by_system: dict[str, list[Score]], percent: bool, console: Console) -> None:
    """The primary metric and the judge with their intervals, then the other metrics without."""
    main: dict[str, dict[str, str]] = {}
    others: dict[str, dict[str, str]] = {}
    for system, own in sorted(by_system.items(), key=lambda item: -item[1][0].merit):
        leading = [score for score in own if score.primary or score.metric == "judge"]
        main[system] = {score.metric: _estimate(score, percent) for score in leading}
        main[system]["n"] = f"{own[0].n:,}"
        for score in leading:
            if score.calls_saved is not None:
                main[system]["judged"] = f"{score.n:,}"
        others[system] = {s.metric: _shown(s.value, percent) for s in own if s not in leading}
        others[system] |= _counts(own, percent)
    _show_columns(main, console)
    _show_columns(others, console, after_blank_line=True)


def _show_columns(
    cells: dict[str, dict[str, str]], console: Console, *, after_blank_line: bool = False
) -> None:
    """A row a system, in as many tables as the terminal's width takes."""
    room = console.width - min(max(map(len, cells)), 30)
    groups: list[dict[str, int]] = []
    for name in dict.fromkeys(name for row in cells.values() for name in row):
        width = 2 + max(len(name), *(len(row.get(name, "")) for row in cells.values()))
        if not groups or sum(groups[-1].values()) + width > room:
            groups.append({})
        groups[-1][name] = width
    for position, names in enumerate(groups):
        if position or after_blank_line:
            console.print()
        rows = [(system, *(row.get(name, "-") for name in names)) for system, row in cells.items()]
        console.print(make_table(("system", *names), rows))


def _shown(value: float | None, percent: bool) -> str:
    if value is None:
        return "no value"
    return f"{value * 100:.2f}" if percent else f"{value:.3f}"


def _estimate(score: Score, percent: bool) -> str:
    value, low, high = (_shown(figure, percent) for figure in (score.value, score.low, score.high))
    return value if score.low is None else f"{value} [{low}, {high}]"


def _counts(scores: list[Score], percent: bool) -> dict[str, str]:
    """What belongs beside one system's scores, where there is anything to say."""
    first, counts = scores[0], {}
    if first.iteration_half_width is not None:
        counts["ScandEval's interval"] = f"± {_shown(first.iteration_half_width, percent)}"
    for score in scores:
        if score.missing and (score is first or score.failures != first.failures):
            counts["missing" if score is first else f"{score.metric} missing"] = (
                f"{score.missing:,}"
            )
    if first.cut_off:
        counts["cut off"] = f"{first.cut_off:,} ({first.cut_off / (first.n + first.missing):.0%})"
    if unparsed := max(score.unparsed for score in scores):
        counts["unparsed, so wrong"] = f"{unparsed:,}"
    return counts


def _remarks(scores: list[Score], percent: bool) -> Iterator[str]:
    baselines = dict.fromkeys(
        f"{score.metric} {_shown(score.baseline, percent)}"
        for score in scores
        if score.baseline is not None and (score.primary or score.metric == "accuracy")
    )
    if baselines:
        yield f"Baseline (majority class; for ROUGE, best constant answer): {', '.join(baselines)}."
    if reasons := dict.fromkeys(reason for score in scores for reason in score.failures):
        yield f"Missing rows are left out, not scored 0. Why: {', '.join(reasons)}."
