"""Judging a task's answers: all of them, or a random sample that ROUGE extends to the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgekit.agreement.ppi import estimate_mean, mean_by_input
from judgekit.core.records import Score
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.judge.grading import Judged, judge_rows
from judgekit.judge.rubric import Rubric
from judgekit.judge.sampling import shuffled
from judgekit.metrics.measure import compute
from judgekit.models.protocol import Model
from judgekit.options.score import ScoreOptions

NOT_SAMPLED = "not sampled"
PREDICTOR = "rouge1_recall"
"""Recall, because F1 also tracks how wordy an answer is."""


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


def extend_sample(
    table: Table, info: TaskInfo, scores: list[Score]
) -> tuple[list[Score], list[str]]:
    """The scores, with each that rests on a judge sample replaced by its PPI++ estimate."""
    if not any(NOT_SAMPLED in score.failures for score in scores):
        return scores, []
    cheap = np.full(len(table), np.nan)
    if any(table.get("references")):
        cheap = compute(table, info, [PREDICTOR])[PREDICTOR].statistics[:, 0]
    by_system = table.positions("system")
    extended, warnings, saved = [], [], 0
    for score in scores:
        if NOT_SAMPLED not in score.failures:
            extended.append(score)
            continue
        rows = [row for row in by_system[score.system] if table["prediction"][row] is not None]
        ids = [table["id"][row] for row in rows]
        judged = mean_by_input(table.numbers(score.metric)[rows], ids)
        estimate = estimate_mean(judged, mean_by_input(cheap[rows], ids))
        calls_saved = round(estimate.labels_saved * len(rows) / max(len(judged), 1))
        failures = {reason: n for reason, n in score.failures.items() if reason != NOT_SAMPLED}
        update = estimate.model_dump(include={"value", "low", "high"}) | {
            "failures": failures,
            "missing": sum(failures.values()),
            "calls_saved": calls_saved,
            "signature": f"{score.signature}|estimate:ppi+{PREDICTOR}",
            "iterations": None,
            "iteration_half_width": None,
        }
        extended.append(score.model_copy(update=update))
        warnings += estimate.warnings
        saved += calls_saved if score.metric == "judge" else 0
    unjudged = table["judge_failure"].count(NOT_SAMPLED)
    summary = (
        f"{len(table) - unjudged:,} of {len(table):,} answers were judged, and {PREDICTOR} stands "
        f"in on the other {unjudged:,}. Without it the same intervals would take about {saved:,} "
        "more judge calls."
    )
    return extended, [f"{info.name}: {note}" for note in (summary, *dict.fromkeys(warnings))]
