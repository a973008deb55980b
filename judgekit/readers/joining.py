"""References and inputs that come from another table, joined to the answers by id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.readers import values
from judgekit.readers.columns import assign_roles, has_column, plain_name
from judgekit.readers.paths import Columns, column_advice, column_values
from judgekit.readers.raw_rows import Origin
from judgekit.readers.spellings import composed

Key = tuple[str, ...]

_SHARED_ROLES = ("id", "input", "task", "turn")
"""For these, --column applies to whichever file has the column."""


@dataclass(frozen=True)
class SideTable:
    """A table given with --references or --inputs."""

    role: str
    """`references` or `input`."""
    origin: Origin
    found: Columns


def roles_left_to_answers(
    chosen: Mapping[str, str], names: Sequence[str], sides: Sequence[SideTable]
) -> dict[str, str]:
    """The --column choices without those that name a column of a side table."""
    own = {
        role: name
        for role, name in chosen.items()
        if role not in _SHARED_ROLES
        or has_column(name, names)
        or not any(has_column(name, list(side.found)) for side in sides)
    }
    for side in sides:
        own[side.role] = ""
        if side.role == "references":
            own.pop("reference", None)
    return own


def join_sides(
    table: Table,
    answers: Origin,
    sides: Sequence[SideTable],
    chosen: Mapping[str, str],
    separator: str | None,
) -> None:
    """Add the side tables' references and inputs to the answers."""
    if any(side.role == "references" for side in sides):
        # Labels are found again from the new references.
        for name in {"gold_label", "predicted_label"} & table.columns.keys():
            table.columns[f"original_{name}"] = table.columns.pop(name)
    for side in sides:
        roles = _roles(side, chosen, wants_input=side.role == "input" or "input" not in table)
        keys = _keys(side, roles, table, answers)
        wanted = _key_rows(table.columns, list(keys))
        given = _key_rows(keys, list(keys))
        unanswered = set(given).difference(wanted)
        if len(unanswered) == len(set(given)):
            raise InputError(
                f"No {' and '.join(keys)} in {answers.name} is also in {side.origin.name}: the "
                f"first has {_shown(wanted[0])}, and the second {_shown(given[0])}. Rows are "
                "joined by id, never by position. Name the ids with --column id=NAME."
            )
        taken = []
        for role, cells in _cells(side, roles, separator, single="reference" in chosen):
            by_key = _by_key(side.origin, given, cells, role)
            joined = [by_key.get(key) for key in wanted]
            if role == "references":
                pairs = zip(table.get(role), joined, strict=True)
                joined = [list(dict.fromkeys([*(old or ()), *(new or ())])) for old, new in pairs]
            table.columns[role] = joined
            taken.append(f"{' and '.join(map(repr, roles[role]))} as {role}")
        answers.raw.notes.extend(side.origin.raw.notes)
        side.origin.raw.notes.clear()
        answers.raw.notes.append(
            f"{answers.name}: joined to {side.origin.name} by {' and '.join(keys)}, reading "
            f"{', '.join(taken)}."
            + (f" Items there with no answer: {len(unanswered):,}." if unanswered else "")
        )


def _roles(
    side: SideTable, chosen: Mapping[str, str], *, wants_input: bool
) -> dict[str, list[str]]:
    names, raw = list(side.found), side.origin.raw
    own = {"references", "reference"} if side.role == "references" else {"input"}
    shared = {
        role: name
        for role, name in chosen.items()
        if role in own or (role in _SHARED_ROLES and (not name or has_column(name, names)))
    }
    settled = {"system": ""} | {**raw.roles} | shared | ({} if wants_input else {"input": ""})
    if side.role == "input":
        settled["references"] = ""
    roles = assign_roles(side.found, settled | {"prediction": ""}, side.origin.name, raw.hidden)
    if side.role not in roles:
        # Answers can serve as references, and JSON keyed by id has only this one column.
        answers = assign_roles(side.found, settled, side.origin.name, raw.hidden)
        roles[side.role] = answers.get("prediction", [])
    for role, usual in (("id", "custom_id"), ("turn", "turn")):
        roles.setdefault(role, [name for name in names if plain_name(name) == usual])
    roles = {role: columns for role, columns in roles.items() if columns}
    for role in ("id", side.role):
        if role not in roles:
            used = [name for columns in roles.values() for name in columns]
            raise InputError(
                f"{side.origin.name} has no column of {role.rstrip('s')}s, and it is joined to the "
                f"answers by id, never by position. {column_advice(side.found, role, used)}"
            )
    return roles


def _keys(side: SideTable, roles: dict[str, list[str]], table: Table, answers: Origin) -> Columns:
    """The side table's id, and its task and turn where the answers need them to find an item."""
    keys: Columns = {}
    for role in ("id", "task", "turn"):
        own = values.names(answers, role, table.get(role))
        if role in roles:
            name = roles[role][0]
            given = column_values(side.found, name, side.origin.name)
            cells = values.names(side.origin, name, given)
            if role == "id" and None in cells:
                raise side.origin.error(cells.index(None), f"{name!r} is empty. Fill it in")
            if role == "id" or len(set(own)) > 1 or own[0] in cells:
                keys[role] = cells
    for role in ("task", "turn"):
        if role not in keys and len(set(map(str, table.get(role)))) > 1:
            apart = set(_key_rows(table.columns, [*keys, role]))
            if len(apart) > len({key[:-1] for key in apart}):
                raise InputError(
                    f"In {answers.name} one id stands for several items, which differ by {role}. "
                    f"Add a `{role}` column to {side.origin.name}, so that they can be joined."
                )
    return keys


def _key_rows(columns: Columns, names: list[str]) -> list[Key]:
    spelt = ([composed(str(cell)) for cell in columns[name]] for name in names)
    return list(zip(*spelt, strict=True))


def _cells(
    side: SideTable, roles: dict[str, list[str]], separator: str | None, *, single: bool
) -> Iterator[tuple[str, list[Any]]]:
    origin = side.origin
    for role in ("input", "references"):
        given = {name: column_values(side.found, name, origin.name) for name in roles.get(role, ())}
        if given and role == "input":
            yield role, values.texts(origin, roles[role][0], given[roles[role][0]], role)
        elif given:
            is_answer = list(given) == ["prediction"] and list not in map(type, given["prediction"])
            yield role, values.references(origin, given, separator, single=single or is_answer)


def _by_key(origin: Origin, keys: list[Key], cells: list[Any], role: str) -> dict[Key, Any]:
    """A repeated id is refused unless its rows agree, so that the rows' order never matters."""
    found: dict[Key, Any] = {}
    for position, (key, cell) in enumerate(zip(keys, cells, strict=True)):
        if found.setdefault(key, cell) != cell:
            raise origin.error(
                position,
                f"id {key[0]!r} is also on {origin.place(keys.index(key))}, with different {role}. "
                'Give each item one row, and write several references as ["a", "b"]. If the rows '
                "are different tasks or turns, give both files a `task` or `turn` column",
            )
    return found


def _shown(key: Key) -> str:
    return " and ".join(map(repr, key))
