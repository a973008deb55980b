"""What the report says of one task, or of one suite's average."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from markupsafe import Markup

from judgekit.agreement.intervals import Floats
from judgekit.agreement.paired import Paired, choose_rows
from judgekit.core.records import Score, are_shares
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.findings.results import Agreement, People
from judgekit.metrics.reference_labels import labels_from_references
from judgekit.report.page import charts as page_charts
from judgekit.runs.run import Run

MAX_LABELS = 20
"""More make a confusion matrix unreadable, and suggest options that differ from item to item."""


@dataclass(frozen=True)
class Confusion:
    system: str
    variants: list[str]
    labels: list[str]
    columns: list[str | None]
    """The labels, and None if some replies name none."""
    counts: Counter[tuple[str, str | None]]

    def share(self, gold: str, predicted: str | None) -> float:
        total = sum(self.counts[gold, column] for column in self.columns)
        return self.counts[gold, predicted] / total if total else 0


@dataclass(frozen=True, eq=False)
class Section:
    info: TaskInfo
    scores: dict[tuple[str, str], Score]
    """By system and metric."""
    table: Table = field(default_factory=lambda: Table({}))
    agreement: Agreement | None = None
    values: dict[str, Floats] = field(default_factory=dict)
    """Each row's metric and then target, as far as the task has them."""
    people: list[People] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.info.name

    @cached_property
    def metrics(self) -> list[str]:
        """The primary one first."""
        ordered = sorted(self.scores.values(), key=lambda score: not score.primary)
        return list(dict.fromkeys(score.metric for score in ordered))

    @cached_property
    def systems(self) -> list[str]:
        """Best first by the primary metric."""
        ranked = [score.system for score in self.ranking(self.metrics[0])] if self.scores else []
        return list(dict.fromkeys([*ranked, *(system for system, _ in self.scores)]))

    @cached_property
    def listed_values(self) -> dict[str, Floats]:
        """With any human label, which shows who is right where the other two disagree."""
        labels = Table({"human": self.table.get("human")}).numeric_columns()
        return self.values | {name: self.table.numbers(name) for name in labels}

    def sizes(self, system: str) -> str:
        """The rows behind a system's scores, as a range if they differ."""
        counts = [score.n for score in self.scores.values() if score.system == system and score.n]
        fewest, most = min(counts, default=0), max(counts, default=0)
        return f"{most:,}" if fewest == most else f"{fewest:,}–{most:,}"

    def ranking(self, metric: str) -> list[Score]:
        found = [s for s in self.scores.values() if s.metric == metric and s.value is not None]
        return sorted(found, key=lambda score: -score.merit)

    def show(self, value: float | None, metric: str) -> str:
        if value is None:
            return "–"
        return f"{100 * value:z.1f}" if self.in_percent(metric) else f"{value:z.3f}"

    def in_percent(self, metric: str) -> bool:
        return self.info.percent and are_shares(self.ranking(metric))

    def baselines(self) -> dict[str, float]:
        return {s.metric: s.baseline for s in self.scores.values() if s.baseline is not None}

    def gaps(self) -> list[tuple[str, str]]:
        """Each system with something missing, cut off or unparsed, and what."""
        found: dict[str, dict[str, None]] = {}
        for score in self.scores.values():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in score.failures.items())
            alike = [m for m in self.metrics if self._failures(score.system, m) == score.failures]
            for count, what in (
                (score.missing, f"missing in {', '.join(alike)} ({reasons})"),
                (score.cut_off, "cut off at the token limit"),
                (score.unparsed, "unparsed, counted as wrong"),
            ):
                if count:
                    found.setdefault(score.system, {})[f"{count:,} {what}"] = None
        return [(system, "; ".join(parts)) for system, parts in found.items()]

    def _failures(self, system: str, metric: str) -> dict[str, int] | None:
        return self.scores[system, metric].failures if (system, metric) in self.scores else None

    def score_charts(self) -> list[tuple[str, Markup]]:
        target = self.agreement.target if self.agreement else "judge"
        shown = [n for n in dict.fromkeys([*self.metrics[:1], target, "human"]) if self.ranking(n)]
        return [
            (
                name,
                page_charts.intervals(
                    [(system, self.scores.get((system, name))) for system in self.systems],
                    name,
                    factor=100 if self.in_percent(name) else 1,
                    colour=colour,
                ),
            )
            for name, colour in zip(shown, page_charts.SERIES, strict=False)
            if len(self.systems) > 1
        ]

    def check_charts(self) -> list[Markup]:
        return (
            [page_charts.gauge(check) for check in self.agreement.checks] if self.agreement else []
        )

    def answers_chart(self) -> Markup | None:
        if len(self.values) != 2:
            return None
        metric, target = self.values.values()
        rows = Paired.of(metric, target, self.table["id"], self.table["system"])
        # The rows behind the correlations that are printed beside it.
        rows = choose_rows(rows)[0] if self.agreement else rows.scored()
        return page_charts.answers(list(self.values), rows.metric, rows.target)

    def systems_chart(self) -> Markup | None:
        return page_charts.systems(self.agreement) if self.agreement else None

    def length_chart(self) -> Markup | None:
        if self.info.kind != "generation" or "prediction" not in self.table:
            return None
        return page_charts.lengths(self.table["prediction"], self.values)

    def confusions(self) -> list[Confusion]:
        """A matrix for each system and set of labels."""
        table = self.table
        if "gold_label" not in table:
            if not {"accuracy", "macro_f1", "mcc"} & {*self.metrics} or "references" not in table:
                return []
            if any(score.signature.startswith("column:") for score in self.scores.values()):
                return []
            table = Table(table.columns | labels_from_references(table))
        counts: dict[tuple[str, Any], Counter[tuple[str, str | None]]] = {}
        names = ("system", "variant", "gold_label", "predicted_label", "prediction")
        for system, variant, gold, predicted, answer in zip(*map(table.get, names), strict=True):
            if gold is not None and answer is not None:
                counts.setdefault((system, variant), Counter())[gold, predicted] += 1
        return _merge_variants(counts)


def _merge_variants(counts: dict[tuple[str, Any], Counter[Any]]) -> list[Confusion]:
    """Templates that share no gold label ask different questions, and stay apart."""
    groups: list[tuple[str, list[str], Counter[Any]]] = []
    for (system, variant), own in counts.items():
        golds = {gold for gold, _ in own}
        for other, variants, merged in groups:
            known = {gold for gold, _ in merged}
            if other == system and (golds <= known or known <= golds):
                variants.append(variant)
                merged.update(own)
                break
        else:
            groups.append((system, [variant], own))
    matrices = []
    for system, variants, merged in groups:
        labels = sorted({label for pair in merged for label in pair if label is not None}, key=str)
        columns = [*labels, None] if any(pair[1] is None for pair in merged) else labels
        if len(labels) <= MAX_LABELS:
            matrices.append(
                Confusion(system, list(filter(None, variants)), labels, columns, merged)
            )
    return matrices


def task_sections(
    source: Run, agreement: list[Agreement], people: Sequence[People]
) -> list[Section]:
    sections = []
    for rows in source.by_task().values():
        scores = _scores_of(source, rows.info.name)
        found = next((one for one in agreement if one.task == rows.info.name), None)
        if found:
            names = [found.metric, found.target]
        else:
            ordered = sorted(scores.values(), key=lambda score: not score.primary)
            names = [score.metric for score in ordered if score.metric in rows.table][:1]
            names += [n for n in ("judge", "human") if n in rows.table and n not in names][:1]
        values = {
            name: rows.table.numbers(name) if name in rows.table else rows[name] for name in names
        }
        own = [one for one in people if one.task == rows.info.name]
        sections.append(Section(rows.info, scores, rows.table, found, values, own))
    return sections


def suite_sections(source: Run) -> list[Section]:
    tasks = set(source.table["task"])
    sections = []
    for name in dict.fromkeys(score.task for score in source.scores if score.task not in tasks):
        members = [task for task in source.tasks.values() if name in task.suites]
        percent = bool(members) and all(task.percent for task in members)
        sections.append(Section(TaskInfo(name=name, percent=percent), _scores_of(source, name)))
    return sections


def _scores_of(source: Run, task: str) -> dict[tuple[str, str], Score]:
    return {(score.system, score.metric): score for score in source.scores if score.task == task}
