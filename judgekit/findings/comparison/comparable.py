"""Whether scores from different places measure the same thing."""

from collections.abc import Collection, Sequence
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.metrics.metric import role_of
from judgekit.runs.run import Run


def signature_differences(signatures: dict[str, Signature]) -> dict[str, str]:
    """For each part in which the systems' signatures differ, a clause with two of its values."""
    first = next(iter(signatures), "")
    return {
        part: f"{part} is {signatures[first].get(part, 'unset')} for {first} but "
        f"{signature.get(part, 'unset')} for {system}"
        for system, signature in signatures.items()
        for part in signatures[first].differences(signature)
    }


def signatures_of(sources: Sequence[Run], task: str, metric: str) -> dict[str, Signature]:
    """By system. If a run did not record the metric, it is computed now in the same way for all,
    and only the parts about how the systems were asked can differ."""
    stored = [score for source in sources for score in source.scores if score.task == task]
    own = {s.system: Signature.parse(s.signature) for s in stored if s.metric == metric}
    asked = {s.system: Signature.parse(s.signature).halves()[1] for s in stored}
    role = role_of(metric)
    return own if role == "judge" or (role == "metric" and own.keys() == asked.keys()) else asked


def refusal(task: str, differences: dict[str, str], allowed: Collection[str]) -> str | None:
    refused = {key: clause for key, clause in differences.items() if key not in allowed}
    if not refused:
        return None
    flags = " ".join(f"--allow-difference {key}" for key in refused)
    return (
        f"The scores on {task} are not comparable: {'; '.join(refused.values())}. "
        f"Score them alike, or if that is the point of the comparison, add {flags}."
    )


def check_same_items(task: str, tables: Sequence[tuple[str, Table]]) -> None:
    """Ids that are only row numbers can pair different questions."""
    first_name, first = tables[0]
    for name, table in tables[1:]:
        columns = [c for c in ("gold_label", "references", "input") if c in first and c in table]
        if not columns:
            continue
        ours, theirs = _by_id(first, columns[0]), _by_id(table, columns[0])
        shared = [key for key in ours if key in theirs]
        unlike = [key for key in shared if ours[key] != theirs[key]]
        if len(unlike) > len(shared) / 10:
            raise InputError(
                f"In {task}, {first_name} and {name} have different {columns[0]} for "
                f"{len(unlike):,} of their {len(shared):,} shared ids, such as {unlike[0][0]!r}. "
                "Give each item the same id in both."
            )


def _by_id(table: Table, column: str) -> dict[tuple[str, Any], Any]:
    return dict(
        zip(zip(table["id"], table.get("variant"), strict=True), table[column], strict=True)
    )
