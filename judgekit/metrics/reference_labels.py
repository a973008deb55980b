"""Labels for saved answers that have no task: each distinct reference is a label."""

from functools import cache
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.metrics.labels import match_label

MAX_LABELS = 200


def labels_from_references(table: Table) -> dict[str, list[Any]]:
    """With no task to declare them, the labels are the distinct references."""
    for item, references in zip(table["id"], table["references"], strict=True):
        if references and len(references) > 1:
            raise InputError(
                f"Id {item!r} has several references, but a label metric needs one right label. "
                "Use exact_match, which takes the best reference."
            )
    spelling: dict[str, str] = {}
    firsts = (references[0].strip() if references else None for references in table["references"])
    gold = [label and spelling.setdefault(label.casefold(), label) for label in firsts]
    if len(spelling) > MAX_LABELS:
        raise InputError(
            f"The references hold {len(spelling)} different texts, and a label metric takes at "
            f"most {MAX_LABELS} labels. For free text use exact_match."
        )
    choices = {label: label for label in spelling.values()}
    read = cache(lambda answer: match_label(answer, choices) if answer and choices else None)
    return {"gold_label": gold, "predicted_label": list(map(read, table["prediction"]))}
