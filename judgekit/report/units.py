"""The units in which a metric's scores are shown, which are the same in every output."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from judgekit.core.records import Score, are_shares
from judgekit.core.signature import Signature
from judgekit.core.task_info import TaskInfo
from judgekit.metrics.built_in import built_in_metrics
from judgekit.metrics.metric import role_of


@dataclass(frozen=True)
class Units:
    factor: float = 1
    offset: float = 0
    digits: int = 3
    name: str = ""
    """Such as "in percent". It is empty for scores that are shown as they are stored."""

    @classmethod
    def of(cls, info: TaskInfo, scores: Iterable[Score]) -> Self:
        """`scores` are every system's on one metric of this task."""
        scores = list(scores)
        if info.scale and all(_is_grade(score) for score in scores) and are_shares(scores):
            low, high = info.scale
            return cls(high - low, low, 3, f"from {low} to {high}")
        return cls(100, 0, 2, "in percent") if info.percent and are_shares(scores) else cls()

    def show(self, value: float | None) -> str:
        if value is None:
            return "no value"
        shown = self.offset + self.factor * value
        return f"{shown:z.{self.digits}{'f' if abs(shown) < 1e9 else 'e'}}"


def _is_grade(score: Score) -> bool:
    return role_of(score.metric) != "metric"


def suite_info(name: str, tasks: Iterable[TaskInfo]) -> TaskInfo:
    members = [task for task in tasks if name in task.suites]
    percent = bool(members) and all(task.percent for task in members)
    scales = {task.scale for task in members}
    return TaskInfo(name=name, percent=percent, scale=scales.pop() if len(scales) == 1 else None)


def metric_label(score: Score) -> str:
    """The metric's name, with what a reader must know to read its numbers."""
    is_supplied = score.metric in built_in_metrics() and "column" in Signature.parse(
        score.signature
    )
    marks = ["supplied"] * is_supplied + ["lower is better"] * (not score.higher_is_better)
    return f"{score.metric} ({', '.join(marks)})" if marks else score.metric
