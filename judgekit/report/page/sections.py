"""What the report knows of one task, or of one suite's average."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from judgekit.agreement.intervals import Floats
from judgekit.core.records import Score, Slice
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.findings.results import Agreement, People
from judgekit.metrics.metric import role_of
from judgekit.report.units import Units, metric_label, suite_info
from judgekit.runs import caveats
from judgekit.runs.run import Run

UNNAMED_TASK = "answers"
MOST_JUDGES = 5
"""That are ranked and listed. The table of scores has all of them."""


@dataclass(frozen=True, eq=False)
class Section:
    info: TaskInfo
    scores: dict[tuple[str, str], Score]
    """By system and metric."""
    table: Table = field(default_factory=lambda: Table({}))
    """It is empty for a suite."""
    agreement: Agreement | None = None
    values: dict[str, Floats] = field(default_factory=dict)
    """Each row's metric and then its target, as far as the task has them."""
    people: Sequence[People] = ()
    slices: Sequence[Slice] = ()

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def chart_label(self) -> str:
        return "" if self.name == UNNAMED_TASK else self.name

    @cached_property
    def _by_metric(self) -> dict[str, list[Score]]:
        found: dict[str, list[Score]] = {}
        for score in sorted(self.scores.values(), key=lambda score: not score.primary):
            found.setdefault(score.metric, []).append(score)
        return found

    @property
    def primary(self) -> str:
        return next(iter(self._by_metric), "")

    @cached_property
    def judges(self) -> list[str]:
        """The first judge, and then the others. A judge's criteria are not judges."""
        names = [
            name
            for name, (score, *_) in self._by_metric.items()
            if role_of(name) == "judge" and "criterion" not in Signature.parse(score.signature)
        ]
        return sorted(names, key=lambda name: name != "judge")[:MOST_JUDGES]

    @cached_property
    def lead(self) -> str:
        """The score that says best how good a system is. A metric only stands in for the others."""
        labelled = sum(score.n - score.missing for score in self.ranking("human")) > 0
        return "judge" if self.ranking("judge") else "human" if labelled else self.primary

    @cached_property
    def main_metrics(self) -> list[str]:
        """Those that get a ranking, a chart and slices."""
        compared = self.values if self.agreement else ()
        names = dict.fromkeys([self.lead, self.primary, *compared, "human", *self.judges])
        return [name for name in names if name in self._by_metric]

    @cached_property
    def metrics(self) -> list[str]:
        others = sorted(self._by_metric, key=lambda name: role_of(name) != "metric")
        return list(dict.fromkeys([*self.main_metrics, *others]))

    @cached_property
    def systems(self) -> list[str]:
        """The best first."""
        ranked = [score.system for score in self.ranking(self.lead)]
        return list(dict.fromkeys([*ranked, *(system for system, _ in self.scores)]))

    def ranking(self, metric: str) -> list[Score]:
        found = [score for score in self._by_metric.get(metric, ()) if score.value is not None]
        return sorted(found, key=lambda score: -score.merit)

    @cached_property
    def _units(self) -> dict[str, Units]:
        return {name: Units.of(self.info, own) for name, own in self._by_metric.items()}

    def units(self, metric: str) -> Units:
        return self._units.get(metric, Units())

    def row_units(self, metric: str) -> Units:
        """One answer's score is not shown in percent, but a grade keeps its scale."""
        return self.units(metric) if self.info.scale else Units()

    def label(self, metric: str, *, units: bool = True) -> str:
        name = metric_label(self._by_metric[metric][0]) if metric in self._by_metric else metric
        return ", ".join(filter(None, (name, self.units(metric).name if units else "")))

    @cached_property
    def unequal_items(self) -> list[str]:
        """A note, if the systems did not all answer the same items."""
        return list(caveats.unequal_items(self.table))

    def gaps(self) -> list[tuple[str, str]]:
        """Each system with something missing, cut off or unparsed, and what that is."""
        found: dict[str, dict[str, None]] = {}
        for score in self.scores.values():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in score.failures.items())
            own = (self.scores.get((score.system, name)) for name in self.metrics)
            alike = [one.metric for one in own if one and one.failures == score.failures]
            for count, what in (
                (score.missing, f"missing in {', '.join(alike)} ({reasons})"),
                (score.cut_off, "cut off at the token limit"),
                (score.unparsed, "with no label in the reply, counted as wrong"),
            ):
                if count:
                    found.setdefault(score.system, {})[f"{count:,} {what}"] = None
        return [(system, "; ".join(parts)) for system, parts in found.items()]


def task_sections(
    run: Run, agreement: Sequence[Agreement], people: Sequence[People]
) -> list[Section]:
    sections = []
    for name, rows in run.by_task().items():
        scores = _scores_of(run, name)
        found = next((one for one in agreement if one.task == name), None)
        if found:
            names = [found.metric, found.target]
        else:
            ordered = sorted(scores.values(), key=lambda score: not score.primary)
            names = [score.metric for score in ordered if score.metric in rows.table][:1]
            names += [n for n in ("judge", "human") if n in rows.table and n not in names][:1]
        values = {n: rows.table.numbers(n) if n in rows.table else rows[n] for n in names}
        labelled = [one for one in people if one.task == name]
        slices = [one for one in run.slices if one.task == name]
        sections.append(Section(rows.info, scores, rows.table, found, values, labelled, slices))
    return sections


def suite_sections(run: Run, tasks: Sequence[Section]) -> list[Section]:
    names = {task.name for task in tasks}
    suites = dict.fromkeys(score.task for score in run.scores if score.task not in names)
    return [Section(suite_info(name, run.tasks.values()), _scores_of(run, name)) for name in suites]


def _scores_of(run: Run, task: str) -> dict[tuple[str, str], Score]:
    return {(score.system, score.metric): score for score in run.scores if score.task == task}
