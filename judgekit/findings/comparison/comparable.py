"""Whether scores from different places measure the same thing."""

from collections.abc import Collection, Sequence
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.runs.run import Run

HARMLESS = ("version", "estimate")
"""`estimate` marks a judge sample, and a comparison uses only the items that were judged."""


def signature_differences(signatures: dict[str, str]) -> dict[str, str]:
    """For each key on which the systems' signatures differ, a clause with two of its values."""
    parts = {system: Signature.parse(signature) for system, signature in signatures.items()}
    differences = {}
    for key in dict.fromkeys(key for own in parts.values() for key in own if key not in HARMLESS):
        holders = {own.get(key, "unset"): system for system, own in parts.items()}
        if len(holders) > 1:
            (one, first), (other, second), *_ = holders.items()
            differences[key] = f"{key} is {one} for {first} but {other} for {second}"
    return differences


def signatures_of(sources: Sequence[Run], task: str, metric: str) -> dict[str, str]:
    """By system. A metric that the runs did not record is computed now, alike for all; then
    another that they all recorded shows how the answers were made."""
    by_metric: dict[str, dict[str, str]] = {}
    for source in sources:
        for score in source.scores:
            if score.task == task:
                by_metric.setdefault(score.metric, {})[score.system] = score.signature
    by_preference = sorted(by_metric, key=lambda name: (name != metric, name.startswith("judge")))
    if metric.startswith("judge"):
        return by_metric.get(metric, {})
    return max(map(by_metric.__getitem__, by_preference), key=len, default={})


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
