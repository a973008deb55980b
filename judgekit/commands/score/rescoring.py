"""Scoring saved answers that have scores already, without losing any of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.writing import atomic_binary_file
from judgekit.judge.judge import TEXTS, Judge
from judgekit.runs import rubrics
from judgekit.runs.run import Run


def make_room(run: Run, judges: Sequence[Judge]) -> Run:
    """Move the columns that these judges would overwrite.

    An earlier judge becomes `judge_NAME`, and a file's own column `saved_NAME`. The same judge
    with the same rubric is simply read again.
    """
    made = {s.metric: Signature.parse(s.signature).halves()[0].without("v") for s in run.scores}
    now = {str(judge.signature().without("v")) for judge in judges}
    wanted = dict.fromkeys(name for judge in judges for name in judge.columns())
    renamed: dict[str, str] = {}
    for column in dict.fromkeys(judge.name for judge in judges):
        if "judge" in (was := made.get(column, Signature())) and str(was) not in now:
            model = "panel" if "+" in was["judge"] else was["judge"].rpartition("/")[2]
            new = _unused(f"judge_{model}", [*run.table.columns, *wanted])
            criteria = [one["criterion"] for one in made.values() if "criterion" in one]
            ends = ("", *(f"_{end}" for end in (*TEXTS, *criteria)))
            renamed |= {column + end: new + end for end in ends if column + end in run.table}
    recorded = {f"{name}{end}" for name, one in made.items() if "judge" in one for end in _ENDS}
    for name in wanted:
        if name not in renamed and name not in recorded and run.table.has_values(name):
            renamed[name] = _unused(f"saved_{name}", [*run.table.columns])
    kept = {
        renamed.get(n, n): own
        for n, own in run.table.columns.items()
        if n in renamed or n not in wanted
    }
    scores = [
        score.model_copy(update={"metric": renamed.get(score.metric, score.metric)})
        for score in run.scores
    ]
    moves = ", ".join(
        f"{old} as {new}" for old, new in renamed.items() if not old.endswith(_ENDS[1:])
    )
    notes = [f"The scores that were there before are kept: {moves}."] if moves else []
    return replace(run, table=Table(kept), scores=scores, notes=run.notes + notes)


_ENDS = ("", *(f"_{text}" for text in TEXTS))


def _unused(name: str, taken: Sequence[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(one for one in (name, *numbered) if one not in taken)


def bring_labels(source: Run, folder: Path) -> None:
    """Copy the labels and rubrics of the runs that were read. What the folder has stays newer."""
    for origin in (run.folder for run in source.parts or [source] if run.folder):
        for path in (*origin.glob("labels/*.jsonl"), *origin.glob(f"{rubrics.FOLDER}/*.yaml")):
            target = folder / path.relative_to(origin)
            own = target.read_bytes().splitlines() if target.exists() else []
            known = set(own)
            theirs = path.read_bytes().splitlines()
            if not own or (path.suffix == ".jsonl" and not known.issuperset(theirs)):
                with atomic_binary_file(target) as file:
                    new = [line for line in theirs if line not in known]
                    file.writelines(line + b"\n" for line in (*new, *own))
