"""Estimating a judge's score on all the rows from the rows that it judged."""

from typing import TYPE_CHECKING

import numpy as np

from judgekit.agreement.ppi import estimate_mean, mean_by_input
from judgekit.core.records import Score
from judgekit.core.signature import Signature

if TYPE_CHECKING:
    from judgekit.runs.task_rows import TaskRows

NOT_SAMPLED = "not sampled"
PROXY = "rouge1_recall"
"""Recall, because F1 also follows how wordy an answer is."""


def estimate_from_sample(task: "TaskRows", scores: list[Score]) -> list[Score]:
    """The scores, with each that rests on a judge sample replaced by its PPI++ estimate."""
    if not any(NOT_SAMPLED in score.failures for score in scores):
        return scores
    table = task.table
    cheap = task[PROXY] if any(table.get("references")) else np.full(len(table), np.nan)
    by_system = table.positions("system")
    estimates, warnings, saved = [], [], 0
    for score in scores:
        if NOT_SAMPLED not in score.failures:
            estimates.append(score)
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
            "signature": str(Signature.parse(score.signature) + {"estimate": f"ppi+{PROXY}"}),
            "iterations": None,
            "iteration_half_width": None,
        }
        estimates.append(score.model_copy(update=update))
        warnings += estimate.warnings
        saved += calls_saved if score.metric == "judge" else 0
    unjudged = table.get("judge_failure").count(NOT_SAMPLED)
    summary = (
        f"{len(table) - unjudged:,} of {len(table):,} answers were judged, and {PROXY} stands "
        f"in on the other {unjudged:,}. Without it the same intervals would take about {saved:,} "
        "more judge calls."
    )
    task.notes += [f"{task.info.name}: {note}" for note in (summary, *dict.fromkeys(warnings))]
    return estimates
