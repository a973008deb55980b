"""Lining up the rows in which different systems answer the same question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from judgekit.agreement.intervals import Codes, Floats
from judgekit.agreement.paired import encode
from judgekit.core.table import Table
from judgekit.runs.judge_sample import outside_sample
from judgekit.runs.system_scores import failure_column
from judgekit.runs.task_rows import TaskRows

Mask = NDArray[np.bool_]


def question_codes(table: Table) -> Codes:
    """A number for each row. Rows share it if they have the same id, variant and turn."""
    codes = encode(table["id"])[0]
    for column in (name for name in ("variant", "turn") if name in table):
        own, values = encode([str(value).removesuffix(".0") for value in table[column]])
        codes = np.unique(codes * len(values) + own, return_inverse=True)[1]
    return codes


@dataclass(frozen=True)
class PairedRows:
    """One metric on one task. Each array has an entry for each question that any system has."""

    task: TaskRows
    metric: str

    @cached_property
    def _codes(self) -> Codes:
        return question_codes(self.task.table)

    @cached_property
    def questions(self) -> Table:
        first = np.unique(self._codes, return_index=True)[1].tolist()
        table = self.task.table
        kept = ("id", "variant", "turn", "weight", "gold_label", "data_id")
        return Table({name: table[name] for name in kept if name in table}).take(first)

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        return self.task.table.positions("system")

    def positions(self, system: str) -> Codes:
        """The system's row for each question, or -1 if it has none."""
        own = self._rows.get(system, [])
        found = np.full(len(self.questions), -1, np.intp)
        found[self._codes[own]] = own
        return found

    def _pick(self, system: str, of_rows: Sequence[bool] | Mask) -> Mask:
        picked: Mask = np.append(of_rows, False)[self.positions(system)]
        return picked

    def scored(self, system: str) -> Mask:
        return self._pick(system, self.task.measure([self.metric])[self.metric].scored)

    def values(self, system: str) -> Floats:
        """NaN where there is no score, and throughout for a metric that scores only a corpus."""
        per_row = self.task.measure([self.metric])[self.metric].per_row
        if per_row is None:
            return np.full(len(self.questions), np.nan)
        return np.append(per_row, np.nan)[self.positions(system)]

    def answered(self, system: str) -> Mask:
        return self._pick(system, [text is not None for text in self.task.table.get("prediction")])

    def not_sampled(self, system: str) -> Mask:
        """Where there is an answer, and the judge was not asked about it, on purpose."""
        return self._pick(system, outside_sample(self.task, self.metric) & ~self._unanswered)

    def failed(self, system: str) -> Mask:
        """Where the model or the judge was asked and gave nothing that could be scored."""
        failed = [bool(reason) for reason in self._judge_failures] | self._unanswered
        return self._pick(system, failed) & ~self.scored(system) & ~self.not_sampled(system)

    @cached_property
    def _unanswered(self) -> Mask:
        table = self.task.table
        if "prediction" in table:
            return np.array([answer is None for answer in table["prediction"]])
        return np.array([bool(failure) for failure in table.get("failure")])

    @property
    def _judge_failures(self) -> list[str | None]:
        return self.task.table.get(failure_column(self.task.table, self.metric))

    @cached_property
    def applies(self) -> Mask:
        """A free-text template among a task's label templates has no accuracy to miss."""
        if "gold_label" in self.task.metric(self.metric).needs and "gold_label" in self.questions:
            return np.array([label is not None for label in self.questions["gold_label"]])
        return np.ones(len(self.questions), np.bool_)

    def ids(self, questions: Codes) -> list[str]:
        """Each id once, in the order of `questions`."""
        return list(dict.fromkeys(self.questions["id"][at] for at in questions.tolist()))

    @cached_property
    def data_ids(self) -> dict[str, str]:
        """Where the ids are row numbers and the task's data has ids of its own, those."""
        own = zip(self.questions["id"], self.questions.get("data_id"), strict=True)
        return {item: str(data_id) for item, data_id in own if data_id not in (None, item)}


def item_groups(task: TaskRows, column: str, first: str = "") -> Iterator[tuple[str, TaskRows]]:
    """As `TaskRows.groups`, but all answers to a question stay in one group, so that they pair.

    Where the systems' rows disagree, the value in the row of the system `first` counts.
    """
    table = task.table
    codes, cells = question_codes(table).tolist(), table[column]
    order = sorted(range(len(table)), key=lambda row: table["system"][row] != first)
    value = {codes[row]: cells[row] for row in reversed(order) if cells[row] is not None}
    position = f"{column} position"
    shared = Table({column: [value.get(code) for code in codes], position: [*range(len(table))]})
    for group, rows in TaskRows(shared, task.info).groups(column).items():
        yield group, task.take(rows.table[position])
