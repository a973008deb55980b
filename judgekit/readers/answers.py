"""Raw rows as an answers table: roles assigned, cells typed and every row identified."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.options.reading import ReadOptions
from judgekit.readers import cells, values
from judgekit.readers.columns import ALIASES, RATINGS, assign_roles, chosen_roles, describe_roles
from judgekit.readers.identity import content_ids, first_repeat, split_ids
from judgekit.readers.joining import SideTable, join_sides, roles_left_to_answers
from judgekit.readers.paths import Columns, column_advice, column_values
from judgekit.readers.raw_rows import Origin
from judgekit.readers.reading_notes import note_doubts
from judgekit.readers.replies import remove_reasoning
from judgekit.readers.spellings import merge_normal_forms

DEFAULT_TASK = "answers"

# In these columns, "no" and "1" are text and not numbers.
_NAME_COLUMN = re.compile(r"(?:gold|predicted)_label.*|lang(?:uage)?")
_TEXT_COLUMN = re.compile(r"(?:.+_)?(?:reply|reason|failure)|failure_detail")


def read_answers(
    origin: Origin, system: str, options: ReadOptions, sides: Sequence[SideTable] = ()
) -> Table:
    """The table. Notes on how it was read go to `origin`. `system` is for rows that name none."""
    asked, raw = chosen_roles(options.column), origin.raw
    found = origin.collect(asked)
    chosen = roles_left_to_answers(asked, list(found), sides)
    implied = {role: name for role, name in raw.roles.items() if role != "references"}
    chosen = {**(implied if "reference" in chosen else raw.roles), **chosen}
    roles = assign_roles(found, chosen, origin.name, raw.hidden)
    if mapping := describe_roles(roles, [n for n in found if n not in raw.hidden], chosen):
        raw.notes.insert(0, f"{origin.name}: read {mapping}.")
    columns = _typed_columns(origin, found, roles, chosen, options.reference_separator)
    used = [column for names in roles.values() for column in names]
    scores = (cell for name in columns.keys() - ALIASES for cell in columns[name])
    if "prediction" not in columns and not any(type(cell) in (int, float) for cell in scores):
        advice = column_advice(found, "prediction", used)
        raise InputError(f"{origin.name} has no column of answers. {advice}")
    if sides and "id" not in columns:
        raise InputError(
            f"{origin.name} has no column of ids, and {sides[0].origin.name} is joined to it by "
            f"id, never by position. {column_advice(found, 'id', used)}"
        )
    remove_reasoning(origin, columns)
    table = _identified(origin, columns, system, options.id_pattern)
    join_sides(table, origin, sides, asked, options.reference_separator)
    note_doubts(origin, table, has_systems="system" in columns)
    return table


def _typed_columns(
    origin: Origin,
    found: Columns,
    roles: Mapping[str, list[str]],
    chosen: Mapping[str, str],
    separator: str | None,
) -> Columns:
    columns: Columns = {}
    for role, names in roles.items():
        given = {column: column_values(found, column, origin.name) for column in names}
        if role == "references":
            single = "reference" in chosen
            columns[role] = values.references(origin, given, separator, single=single)
        else:
            columns[role] = _typed(origin, names[0], given[names[0]], role)
    used = {column for names in roles.values() for column in names}.union(origin.raw.hidden)
    for column in [column for column in found if column not in used]:
        if not column.startswith("Unnamed: "):
            own = _own_name(column, found, {*ALIASES, "reference", *chosen, *columns})
            columns[own] = _typed(origin, column, found[column], own)
    for kind in ("label", "tags"):
        _keep_pair(columns, f"gold_{kind}", f"predicted_{kind}")
    if "predicted_tags" in columns and "prediction" not in columns:
        columns["prediction"] = [tags and " ".join(tags) for tags in columns["predicted_tags"]]
    return columns


def _own_name(column: str, found: Columns, taken: set[str]) -> str:
    """What a column with no role is called in the table."""
    if column in taken:
        return f"original_{column}"
    kind, mark, rater = column.partition("_")
    has_meaning = kind.lower() in RATINGS or column.lower() in ("turn", "contexts")
    usual = kind.lower() + mark + rater if has_meaning else column
    return column if usual in found or usual in taken else usual


def _typed(origin: Origin, column: str, given: list[Any], role: str) -> list[Any]:
    """The file's `column`, as the table holds it under the name `role`."""
    without = f"ignore the column with --column {role}=''"
    if role in ("input", "prediction"):
        return values.texts(origin, column, given, role)
    if role in ALIASES:
        names = values.names(origin, column, given)
        if role != "variant" and None in names:
            problem = f"{column!r} is empty. Fill it in, delete the row, or {without}"
            raise origin.error(names.index(None), problem)
        return names
    if role in RATINGS:
        return values.numbers(origin, column, given, f"; or {without}")
    if role in ("gold_tags", "predicted_tags"):
        return origin.convert(column, given, cells.as_tags)
    if role == "contexts" and origin.raw.all_text:
        given = list(map(cells.json_list_or_same, given))
        if list in set(map(type, given)):
            return given
    if _NAME_COLUMN.fullmatch(role) and not {list, dict} & set(map(type, given)):
        return values.names(origin, column, given)
    if _TEXT_COLUMN.fullmatch(role):
        return [cell or None for cell in given] if origin.raw.all_text else given
    if role == "cut_off" and not origin.raw.all_text:
        return given
    return values.numbers_or_same(origin, column, given)


def _keep_pair(columns: Columns, *pair: str) -> None:
    """One column without the other would be scored as if every answer were wrong."""
    present = [name for name in pair if name in columns]
    if len(present) == 1:
        columns[f"original_{present[0]}"] = columns.pop(present[0])


def _identified(origin: Origin, columns: Columns, system: str, pattern: str | None) -> Table:
    if pattern is not None:
        if "id" not in columns:
            raise InputError("--id-pattern needs ids. Name them with --column id=NAME.")
        try:
            columns |= split_ids(columns["id"], pattern)
        except cells.CellError as error:
            raise origin.error(columns["id"].index(error.value), f"the id {error}") from None
    count = len(origin.numbers)
    table = Table({"id": [""] * count, "system": [system] * count, "task": [DEFAULT_TASK] * count})
    table.columns |= columns
    merge_normal_forms([table])
    if "id" not in columns:
        table.columns["id"] = content_ids(table)
    elif repeat := first_repeat(table):
        earlier, later = repeat
        raise origin.error(
            later,
            f"id {table['id'][later]!r} of system {table['system'][later]!r} is also on "
            f"{origin.place(earlier)}. Delete one, name the column that tells them apart "
            "(--column system=NAME, task=NAME or variant=NAME), or ignore the ids: --column id=''",
        )
    return table
