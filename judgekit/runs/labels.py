"""People's labels in a run folder: `labels/RATER.jsonl`, in which the last word counts."""

from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from statistics import fmean

from pydantic import Field, ValidationError

from judgekit.core.errors import InputError
from judgekit.core.records import Record
from judgekit.core.table import Table
from judgekit.core.writing import to_json
from judgekit.readers.text_files import read_json_lines
from judgekit.runs.run import Run


class Label(Record):
    task: str
    id: str
    answer: str
    """From `answer_keys`."""
    rubric: str
    criterion: str | None = None
    criteria: int = 1
    """How many the rubric has. An answer counts once each of them is labelled."""
    verdict: str
    score: float = Field(ge=0, le=1)


def is_human(column: str) -> bool:
    """Whether it holds people's labels: `human`, or one rater's or criterion's `human_NAME`."""
    return column.partition("_")[0] == "human"


def answer_keys(table: Table, rows: Sequence[int]) -> list[str]:
    """A hash of what a rater saw: equal answers share a label, and a changed one loses it."""
    columns = [table.get(name) for name in ("task", "id", "input", "references", "prediction")]
    texts = (to_json([column[row] for column in columns]) for row in rows)
    return [blake2b(text.encode(errors="replace"), digest_size=8).hexdigest() for text in texts]


def labels_path(folder: Path, rater: str) -> Path:
    return folder / "labels" / f"{rater}.jsonl"


def read_labels(folder: Path) -> dict[str, list[Label]]:
    """Each rater's labels, in the order given."""
    return {path.stem: _read_file(path) for path in sorted(folder.glob("labels/*.jsonl"))}


def _read_file(path: Path) -> list[Label]:
    labels = []
    for number, row in read_json_lines(path):
        try:
            labels.append(Label.model_validate(row))
        except ValidationError:
            raise InputError(f"{path}, line {number}: not a label. Delete the line.") from None
    return labels


def merge_labels(source: Run) -> None:
    """Add `human_RATER` for each rater, and `human` as their mean."""
    by_rater = read_labels(source.folder) if source.folder else {}
    items = {(label.task, label.id) for labels in by_rater.values() for label in labels}
    if not items:
        return
    table = source.table
    identities = enumerate(zip(table["task"], table["id"], strict=True))
    rows = [row for row, item in identities if item in items]
    keys = dict(zip(rows, answer_keys(table, rows), strict=True))
    # The file's own labels may be on any scale, so they are not averaged with these.
    for name in [name for name in table.columns if is_human(name)]:
        table.columns[f"original_{name}"] = table.columns.pop(name)
        source.notes.append(f"The rows' own {name!r} column is now 'original_{name}'.")
    scores = {rater: _scores(labels) for rater, labels in by_rater.items()}
    columns = [[own.get(keys.get(row, "")) for row in range(len(table))] for own in scores.values()]
    given = ([score for score in row if score is not None] for row in zip(*columns, strict=True))
    table.columns["human"] = [fmean(row) if row else None for row in given]
    table.columns |= {f"human_{rater}": own for rater, own in zip(scores, columns, strict=True)}
    labelled = len(table) - table["human"].count(None)
    source.notes.append(f"'human' holds labels by {', '.join(scores)} on {labelled:,} rows.")
    if stale := len({key for own in scores.values() for key in own} - set(keys.values())):
        source.notes.append(f"{stale:,} labelled answers are no longer in the run.")


def _scores(labels: list[Label]) -> dict[str, float]:
    latest: dict[str, dict[str | None, Label]] = {}
    for label in labels:
        latest.setdefault(label.answer, {})[label.criterion] = label
    return {
        answer: fmean(label.score for label in own.values())
        for answer, own in latest.items()
        if all(label.criteria == len(own) for label in own.values())
    }
