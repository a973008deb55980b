"""Judging a task's answers: all of them, or a random sample."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgekit.core.table import Table
from judgekit.judge.judge import Judge, Judged
from judgekit.judge.sampling import shuffled
from judgekit.options.sampling import SamplingOptions
from judgekit.runs.judge_sample import NOT_SAMPLED

_STILL_OPEN = (None, "transport", "not called", "no answer", NOT_SAMPLED)
"""The failures after which asking the judge again can give a verdict."""


@dataclass(frozen=True)
class Judging:
    options: SamplingOptions
    seed: int
    dry_run: bool

    def sample(self, ids: Sequence[str]) -> Sequence[str]:
        """The items to judge. They are the same for every system, and a larger sample holds
        a smaller one."""
        size = self.options.judge_sample
        return ids if size is None else shuffled(ids, self.seed)[:size]

    def judge(self, judge: Judge, table: Table, label: str) -> Judged:
        """The judge's columns for one task's rows. A verdict that the table holds is kept."""
        if self.dry_run:
            table = _with_stand_in_answers(table)
        ids, scores, failure = table["id"], table.get(judge.name), f"{judge.name}_failure"
        failures, rows = list(table.get(failure)), []
        for positions in table.positions("system").values():
            chosen = set(self.sample([ids[row] for row in positions]))
            for row in positions:
                if scores[row] is None and failures[row] in _STILL_OPEN:
                    failures[row] = NOT_SAMPLED
                    rows += [row] if ids[row] in chosen else []
        return judge.grade(Table(table.columns | {failure: failures}), label, rows)


def _with_stand_in_answers(table: Table) -> Table:
    """A dry run counts a call for each answer still to come, as long as its reference."""
    predictions, references = list(table["prediction"]), table.get("references")
    for row, failure in enumerate(table.get("failure")):
        if failure == "not called":
            predictions[row] = f"{next(iter(references[row] or ()), 'answer')} {row}"
    return Table(table.columns | {"prediction": predictions})
