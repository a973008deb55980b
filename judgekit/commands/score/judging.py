"""Judging a task's answers: all of them, or a random sample that ROUGE extends to the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from judgekit.core.table import Table
from judgekit.judge.grading import Judged, judge_rows
from judgekit.judge.rubric import Rubric
from judgekit.judge.sampling import shuffled
from judgekit.models.protocol import Model
from judgekit.options.score import ScoreOptions
from judgekit.runs.judge_sample import NOT_SAMPLED


@dataclass(frozen=True)
class Panel:
    judges: list[Model]
    rubrics: dict[str, Rubric]
    """By task. A task that has none is not judged."""
    options: ScoreOptions

    def sample(self, ids: Sequence[str]) -> Sequence[str]:
        """The inputs to judge. They are the same for every system, and a larger sample holds
        a smaller one."""
        size = self.options.judge_sample
        return ids if size is None else shuffled(ids, self.options.seed)[:size]

    def judge(self, table: Table, task: str, label: str) -> Judged:
        """The judge's columns for one task's rows."""
        if self.options.dry_run:
            table = _with_stand_in_answers(table)
        rows = []
        for positions in table.positions("system").values():
            chosen = set(self.sample([table["id"][row] for row in positions]))
            rows += [row for row in positions if table["id"][row] in chosen]
        if len(rows) == len(table):
            return judge_rows(table, self.judges, self.rubrics[task], self.options, label)
        judged = judge_rows(table.take(rows), self.judges, self.rubrics[task], self.options, label)
        columns = {}
        for name, values in judged.columns.items():
            columns[name] = [NOT_SAMPLED if name == "judge_failure" else None] * len(table)
            for row, value in zip(rows, values, strict=True):
                columns[name][row] = value
        return replace(judged, columns=columns)


def _with_stand_in_answers(table: Table) -> Table:
    """A dry run counts a call for each answer still to come, as long as its reference."""
    predictions = list(table["prediction"])
    for row, failure in enumerate(table.get("failure")):
        if failure == "not called":
            predictions[row] = f"{table['references'][row][0]} {row}"
    return Table(table.columns | {"prediction": predictions})
