"""A run's scores in the terminal, in 80 columns."""

from collections.abc import Iterator

from rich.console import Console

from judgekit.core.records import Score, Slice
from judgekit.core.signature import Signature
from judgekit.core.task_info import TaskInfo
from judgekit.core.terminal import make_table, plain
from judgekit.findings.summary import ScoreResult
from judgekit.report.terminal.agreement import show_verdicts
from judgekit.report.terminal.usage import show_usage
from judgekit.report.units import Units, metric_label, suite_info

REAL_RUN = """\
For a real run, with OPENAI_API_KEY set (add --dry-run to see the cost first):
  judgekit score --task frenchbench-gen \\
    --model openai/gpt-4o-mini --judge openai/gpt-4o"""


def show_scores(result: ScoreResult, console: Console) -> None:
    by_task: dict[str, list[Score]] = {}
    for score in result.scores:
        by_task.setdefault(score.task, []).append(score)
    infos = {info.name: info for info in result.tasks}
    for task, scores in by_task.items():
        table = _TaskTable(infos.get(task) or suite_info(task, result.tasks), scores)
        table.show(console)
        table.show_slices([one for one in result.slices if one.task == task], console)
    if result.agreement:
        show_verdicts(result.agreement, console)
        console.print()
    for people in result.people:
        about = ", ".join(filter(None, (people.task, people.criterion)))
        console.print(plain(f"{about}: {people.reason}\n"))
    for note in result.notes:
        console.print(plain(f"Note: {note}"))
    if result.notes:
        console.print()
    show_usage(result.usage, console, result.dry_run, result.spent)
    if result.folder:
        console.print(plain(f"Report: {result.folder}/report.html"), soft_wrap=True)
    if result.sample:
        judges = (Signature.parse(score.signature).get("judge", "") for score in result.scores)
        small_judge = " with a small judge" if any(j.startswith("hf/") for j in judges) else ""
        console.print(plain(f"\nThis is a sample{small_judge}, not a FrenchBench score.", "bold"))
        console.print(plain(REAL_RUN), soft_wrap=True)


class _TaskTable:
    def __init__(self, info: TaskInfo, scores: list[Score]) -> None:
        self.task, self.scores = info.name, scores
        self.by_system: dict[str, list[Score]] = {}
        by_metric: dict[str, list[Score]] = {}
        for score in scores:
            self.by_system.setdefault(score.system, []).append(score)
            by_metric.setdefault(score.metric, []).append(score)
        self.units = {name: Units.of(info, own) for name, own in by_metric.items()}
        self.labels = {name: metric_label(own[0]) for name, own in by_metric.items()}
        # The title has the units if all the metrics share them. Otherwise each metric has its own.
        names = {units.name for units in self.units.values()}
        self.shared_units = f", {min(names)}" if len(names) == 1 and min(names) else ""
        for name, units in self.units.items() if len(names) > 1 else ():
            self.labels[name] += f", {units.name}" if units.name else ""

    def show(self, console: Console) -> None:
        if len(self.by_system) == 1:
            console.print(plain(f"{self.task}: {self.scores[0].system}{self.shared_units}", "bold"))
            rows = [(self.labels[s.metric], self._estimate(s), f"{s.n:,}") for s in self.scores]
            console.print(make_table(("metric", "score [95% interval]", "n"), rows))
            if counts := self._counts(self.scores):
                console.print(plain("; ".join(f"{name}: {n}" for name, n in counts.items())))
        else:
            title = f"{self.task}: scores with 95% intervals{self.shared_units}"
            console.print(plain(title, "bold"))
            self._show_systems(console)
        for remark in self._remarks():
            console.print(plain(remark))
        console.print()

    def show_slices(self, slices: list[Slice], console: Console) -> None:
        shown = [s.metric for s in self.scores if _is_leading(s)]
        for column in dict.fromkeys(one.column for one in slices):
            cells: dict[str, dict[str, str]] = {}
            for one in (one for one in slices if one.column == column and one.metric in shown):
                name = one.group if len(self.by_system) == 1 else f"{one.group}: {one.system}"
                row = cells.setdefault(name, {"n": f"{one.n:,}"})
                row[self.labels[one.metric]] = self._estimate(one)
                if one.missing:
                    row[f"{one.metric} missing"] = f"{one.missing:,}"
            console.print(plain(f"{self.task}, by {column}{self.shared_units}", "bold"))
            _show_columns(column, cells, console)
            console.print()

    def _show_systems(self, console: Console) -> None:
        """The primary metric and the judges with their intervals, then the others without."""
        main: dict[str, dict[str, str]] = {}
        others: dict[str, dict[str, str]] = {}
        for system, own in sorted(self.by_system.items(), key=lambda item: -item[1][0].merit):
            leading = [score for score in own if _is_leading(score)]
            main[system] = {self.labels[s.metric]: self._estimate(s) for s in leading}
            main[system]["n"] = f"{own[0].n:,}"
            if sampled := [score for score in leading if score.calls_saved is not None]:
                main[system]["judged"] = f"{sampled[0].n:,}"
            others[system] = {
                self.labels[score.metric]: self.units[score.metric].show(score.value)
                for score in own
                if score not in leading
            } | self._counts(own)
        _show_columns("system", main, console)
        _show_columns("system", others, console, after_blank_line=True)

    def _estimate(self, score: Score | Slice) -> str:
        value, low, high = map(self.units[score.metric].show, (score.value, score.low, score.high))
        return value if score.low is None else f"{value} [{low}, {high}]"

    def _counts(self, scores: list[Score]) -> dict[str, str]:
        """What belongs beside one system's scores, where there is anything to say."""
        first, counts = scores[0], {}
        if (width := first.iteration_half_width) is not None:
            counts["ScandEval's interval"] = f"± {self.units[first.metric].show(width)}"
        for score in scores:
            if score.missing and (score is first or score.failures != first.failures):
                name = "missing" if score is first else f"{score.metric} missing"
                counts[name] = f"{score.missing:,}"
        if first.cut_off:
            share = first.cut_off / (first.n + first.missing)
            counts["cut off"] = f"{first.cut_off:,} ({share:.0%})"
        if unparsed := max(score.unparsed for score in scores):
            counts["unparsed, so wrong"] = f"{unparsed:,}"
        return counts

    def _remarks(self) -> Iterator[str]:
        baselines = dict.fromkeys(
            f"{score.metric} {self.units[score.metric].show(score.baseline)}"
            for score in self.scores
            if score.baseline is not None and (score.primary or score.metric == "accuracy")
        )
        if baselines:
            yield f"The best constant answer would score: {', '.join(baselines)}."
        if reasons := dict.fromkeys(reason for score in self.scores for reason in score.failures):
            yield f"Missing rows are left out, not scored 0. Why: {', '.join(reasons)}."


def _is_leading(score: Score) -> bool:
    signature = Signature.parse(score.signature)
    is_judge = score.metric == "judge" or ("judge" in signature and "criterion" not in signature)
    return score.primary or is_judge


def _show_columns(
    heading: str,
    cells: dict[str, dict[str, str]],
    console: Console,
    *,
    after_blank_line: bool = False,
) -> None:
    """A row for each key of `cells`, in as many tables as the terminal's width takes."""
    room = console.width - min(max(map(len, (heading, *cells))), 30)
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
        console.print(make_table((heading, *names), rows))
