"""Which column of a user's file holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.options.declare import pairs

ALIASES = {
    "id": "idx item_id question_id qid doc_id example_id sample_id uid",
    "system": "model model_name model_id system_name",
    "task": "task_name",
    "variant": "",
    "input": "question prompt query instruction source article document",
    "prediction": "predictions pred answer output response completion generation hypothesis "
    "candidate model_answer model_output model_response generated_text generated_answer "
    "predicted_answer actual_output",
    "references": "ref refs gold target targets gold_answer gold_answers ground_truth "
    "reference_answer correct_answer correct_answers expected expected_answer expected_output",
}
RATINGS = ("judge", "human")
_LAST_RESORTS = {
    "prediction": ("predicted_label",),
    "references": ("answers", "answer", "gold_label", "label"),
}
_REFERENCE = re.compile(r"references?|(?:reference|ref|gold)_?\d+")

KNOWN_NAMES = frozenset(
    [*ALIASES, *" ".join(ALIASES.values()).split(), *RATINGS, "reference"]
    + [name for names in _LAST_RESORTS.values() for name in names]
)


def plain_name(name: str) -> str:
    """A header without regard to case, spaces or hyphens."""
    return "_".join(name.lower().replace("-", " ").split())


def chosen_roles(given: Iterable[str]) -> dict[str, str]:
    """The --column pairs. Any name renames a column, unless it seems to be meant as a role."""
    roles = [*ALIASES, "reference"]
    chosen: dict[str, str] = {}
    for pair in given:
        [(role, name)] = pairs([pair], "--column").items()
        role = role.lower() if role.lower() in (*roles, *RATINGS) else role
        meant = [known for known, aliases in ALIASES.items() if role.lower() in aliases.split()]
        meant += get_close_matches(role, roles, n=1, cutoff=0.85)
        if role not in roles and meant:
            raise InputError(f"--column {pair}: {role!r} is no role. Write {meant[0]}={name}.")
        if role in chosen or {"reference", "references"} <= {role, *chosen}:
            raise InputError(
                f"--column names {role} twice. Name one column, or for references several with "
                "commas: --column references=A,B."
            )
        chosen[role] = name
    return chosen


def assign_roles(
    names: Sequence[str], chosen: Mapping[str, str], source: str
) -> dict[str, list[str]]:
    """The columns for each role: several only for references. A role chosen as "" gets none."""
    roles = {
        "references" if role == "reference" else role: chosen_columns(role, name, names, source)
        for role, name in chosen.items()
    }
    taken = {name for columns in roles.values() for name in columns}
    free = {name: plain_name(name) for name in names if name not in taken}

    def assign(role: str, *tiers: Sequence[str]) -> None:
        for tier in tiers:
            found = [name for name, plain in free.items() if plain in tier]
            if role in roles or not found:
                continue
            if len(found) > 1:
                raise InputError(
                    f"{source}: {' and '.join(map(repr, found))} could each be the {role}. "
                    f"Choose one, as in --column {role}={found[0]!r}."
                )
            roles[role] = found
            del free[found[0]]

    if "references" not in roles and (
        own := [name for name, plain in free.items() if _REFERENCE.fullmatch(plain)]
    ):
        roles["references"] = own
    for role in (*ALIASES, *RATINGS):
        assign(role, [role])
    assign("input", ["question"])
    for role, aliases in ALIASES.items():
        assign(role, aliases.split())
    for role, last_resorts in _LAST_RESORTS.items():
        assign(role, *([name] for name in last_resorts))
    return {role: columns for role, columns in roles.items() if columns}


def describe_roles(
    roles: Mapping[str, list[str]], names: Sequence[str], chosen: Mapping[str, str]
) -> str:
    """Each choice that was made; empty where every column is simply named for its role."""
    used = {name for columns in roles.values() for name in columns}
    choices = []
    for role, columns in roles.items():
        aliases = [] if role in chosen else ALIASES.get(role, "").split()
        rivals = [name for name in names if name not in used and plain_name(name) in aliases]
        if rivals or len(columns) > 1 or plain_name(columns[0]) not in (role, role.rstrip("s")):
            passed_over = f" (not {' or '.join(map(repr, rivals))})" if rivals else ""
            choices.append(f"{' and '.join(map(repr, columns))}{passed_over} as {role}")
    return ", ".join(choices)


def chosen_columns(role: str, name: str, names: Sequence[str], source: str) -> list[str]:
    if not name.strip():
        return []
    for matches in (
        [known for known in names if known == name],
        [known for known in names if plain_name(known) == plain_name(name)],
        [name for known in names if name.startswith(f"{known}.")],
    ):
        if matches:
            return matches[:1]
    if role == "references" and "," in name:
        return [
            column
            for part in name.split(",")
            for column in chosen_columns(role, part, names, source)
        ]
    raise InputError(
        f"--column {role}={name}: {source} has no column {name!r}.{suggestion(name, names)} "
        f"Its columns are: {', '.join(names)}."
    )


def column_values(columns: Mapping[str, list[Any]], name: str, source: str) -> list[Any]:
    """A column, or with a dotted name such as `doc.question` a field within its cells."""
    if name in columns:
        return columns[name]
    outer = next(known for known in columns if name.startswith(f"{known}."))
    values = [_within(cell, name[len(outer) + 1 :]) for cell in columns[outer]]
    if all(value is None for value in values):
        raise InputError(f"{source}: no row has {name!r}. Check the name given to --column.")
    return values


def _within(value: Any, path: str) -> Any:
    fields = dict(enumerate(value)) if isinstance(value, list) else value
    if isinstance(fields, dict):
        for key, inner in fields.items():
            if path == str(key):
                return inner
            if path.startswith(f"{key}."):
                return _within(inner, path[len(str(key)) + 1 :])
    return None
