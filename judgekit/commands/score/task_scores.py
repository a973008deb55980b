"""Scoring one task's answers: its metrics, its judge, and the columns that they add."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from judgekit.core.records import Score
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.judge.grading import Judged
from judgekit.metrics.built_in import find_metric
from judgekit.metrics.measured import Measured
from judgekit.metrics.metric import Answered
from judgekit.models.session import Session
from judgekit.options.score import ScoreOptions
from judgekit.runs.caveats import caveats
from judgekit.runs.task_rows import TaskRows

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
    table, notes = _with_columns(table, judged.columns if judged else {})
    ours = [
        name
        for name, signature in signatures.items()
        if signature.startswith("metric:") and name in info.metrics
    ]
    rows = TaskRows(table.without(*ours), info)
    rows.setups = {system: Signature.parse(text) for system, text in setups.items()}
    made = {**signatures, **(judged.signatures if judged else {})}
    rows.signatures = {name: Signature.parse(text) for name, text in made.items()}
    if "bertscore" in info.metrics:
        rows.use(
            replace(
                find_metric("bertscore"),
                compute=partial(_bertscore, session, options.bertscore_model),
            )
        )
    saved = [name for name in SHOWN_IF_SAVED if name in table.numeric_columns()]
    names = list(dict.fromkeys([*info.metrics, *(judged.signatures if judged else ()), *saved]))
    scores = rows.scores(names, options.seed)
    table = Table(table.columns | rows.computed_columns(names))
    notes += judged.notes if judged else []
    return TaskScores(table, scores, [*notes, *rows.notes, *caveats(table, info)])


def _bertscore(session: Session, model: str, rows: Answered) -> Measured:
    from judgekit.models.embedding import bertscore, bertscore_signature

    values = bertscore(session, model, rows["prediction"], rows["references"])
    return Measured.mean(np.array(values, dtype=np.float64), bertscore_signature(model))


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
