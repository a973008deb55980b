"""One task's scores by name, as arrays that the statistics can pair."""

from dataclasses import replace
from typing import Any

import numpy as np

from judgekit.agreement.intervals import Floats
from judgekit.agreement.paired import Paired
from judgekit.core.errors import InputError, alternatives
from judgekit.core.records import Score
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.metrics.measure import measure, measure_column
from judgekit.metrics.measured import Measured
from judgekit.runs.run import Run
from judgekit.runs.system_scores import score_systems


def is_filled(values: list[Any]) -> bool:
    return any(value is not None for value in values)


def filled_columns(table: Table) -> Table:
    """Without its empty columns, such as those of other tasks, so that a metric is computed."""
    return Table({name: values for name, values in table.columns.items() if is_filled(values)})


def check_tasks(wanted: Any, known: list[str]) -> None:
    for name in wanted:
        if name not in known:
            raise InputError(f"There is no task {name!r}.{alternatives(name, known)}")


class TaskColumns:
    def __init__(self, table: Table, info: TaskInfo) -> None:
        self.table, self.info = filled_columns(table), info
        self.values: dict[str, Floats] = {}
        self._measured: dict[str, Measured] = {}
        blank = np.zeros(len(table))
        self._rows = Paired.of(blank, blank, table["id"], table["system"])

    @classmethod
    def each(cls, source: Run) -> list["TaskColumns"]:
        return [cls(rows, source.task(task)) for task, rows in source.table.split("task").items()]

    def load(self, names: list[str]) -> None:
        """Several at once, as ROUGE's variants share one pass over the text."""
        unread = [name for name in names if name not in self.values]
        for name, measured in measure(self.table, self.info, unread).items():
            if measured.per_row is None:
                raise InputError(
                    f"{name} scores a whole corpus, not each answer. Name a metric that does, "
                    "such as rouge1, chrf or accuracy."
                )
            self.values[name], self._measured[name] = measured.per_row, measured

    def __getitem__(self, name: str) -> Floats:
        self.load([name])
        return self.values[name]

    def system_scores(self, names: list[str], seed: int) -> list[Score]:
        """Each system's score on all of its rows. The first name is the primary one."""
        self.load(names)
        measured = {
            name: self._measured.get(name) or measure_column(self.values[name], name)
            for name in names
        }
        return score_systems(self.table, self.info, measured, seed)

    def pair(self, metric: Floats, target: Floats) -> Paired:
        return replace(self._rows, metric=metric, target=target)
