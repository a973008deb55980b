"""Scoring one task's answers: its metrics, its judge, and the columns that they add."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from judgekit.commands.score.judging import extend_sample
from judgekit.core.records import Score
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.core.version import VERSION
from judgekit.judge.grading import Judged
from judgekit.metrics import metric_names
from judgekit.metrics.measure import compute, measure, numeric_columns, row_scores
from judgekit.metrics.measured import Measured
from judgekit.models.session import Session
from judgekit.options.score import ScoreOptions
from judgekit.runs.baselines import baseline
from judgekit.runs.caveats import caveats
from judgekit.runs.system_scores import score_systems

SHOWN_IF_SAVED = ("judge", "human")


@dataclass(frozen=True)
class TaskScores:
    table: Table
    scores: list[Score]
    notes: list[str]


def score_task(
    table: Table,
    info: TaskInfo,
    judged: Judged | None,
    setups: Mapping[str, str],
    signatures: Mapping[str, str],
    session: Session,
    options: ScoreOptions,
) -> TaskScores:
    """`setups` says how each system was asked, and `signatures` how a saved column was made."""
    measured = _metrics(table, info, session, options)
    added = row_scores({name: own for name, own in measured.items() if name in metric_names.NAMES})
    table, notes = _with_columns(table, added | (judged.columns if judged else {}))
    numeric = numeric_columns(table)
    columns = [*(judged.signatures if judged else ()), *(n for n in SHOWN_IF_SAVED if n in numeric)]
    signatures = {**signatures, **(judged.signatures if judged else {})}
    for name, own in measure(table, info, columns).items():
        measured[name] = replace(own, signature=signatures.get(name, own.signature))

    scores, sample_notes = extend_sample(
        table, info, score_systems(table, info, measured, options.seed)
    )
    by_system = table.split("system") if "gold_label" in table else {}
    signed = [
        score.model_copy(
            update={
                "signature": "|".join(
                    filter(None, (score.signature, setups.get(score.system), f"version:{VERSION}"))
                ),
                "baseline": baseline(by_system[score.system], info, score.metric)
                if by_system and score.n
                else None,
            }
        )
        for score in scores
        # Free text has no accuracy, and a generated label no likelihood to normalise.
        if score.n or score.primary or (score.missing and score.metric != "accuracy_norm")
    ]
    notes += judged.notes if judged else []
    return TaskScores(table, signed, [*notes, *sample_notes, *caveats(table, info)])


def _metrics(
    table: Table, info: TaskInfo, session: Session, options: ScoreOptions
) -> dict[str, Measured]:
    built_in = [name for name in info.metrics if name in metric_names.NAMES and name != "bertscore"]
    found = compute(table, info, built_in)
    found |= measure(table, info, [name for name in info.metrics if name not in metric_names.NAMES])
    if "bertscore" in info.metrics:
        found["bertscore"] = _bertscore(table, session, options.bertscore_model)
    return {name: found[name] for name in info.metrics}


def _bertscore(table: Table, session: Session, model: str) -> Measured:
    from judgekit.models.embedding import bertscore, bertscore_signature

    references = [cell or [] for cell in table["references"]]
    values = np.array(bertscore(session, model, table["prediction"], references), dtype=np.float64)
    return Measured.mean(values, f"metric:bertscore|{bertscore_signature(model)}")


def _with_columns(table: Table, added: Mapping[str, list[object]]) -> tuple[Table, list[str]]:
    """A saved column that a new one would overwrite is kept under another name."""
    columns = dict(table.columns)
    kept = []
    for name, values in added.items():
        saved = columns.get(name, ())
        if any(value is not None for value in saved) and saved != values:
            renamed = f"saved_{name}"
            while renamed in columns:
                renamed = f"saved_{renamed}"
            columns[renamed] = columns[name]
            kept.append(f"{name} as {renamed}")
        columns[name] = values
    notes = [f"The file's own columns are kept: {', '.join(kept)}."] if kept else []
    return Table(columns), notes
