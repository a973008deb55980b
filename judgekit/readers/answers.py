"""Raw rows as an answers table: roles assigned, cells typed and every row identified."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.options.reading import ReadOptions
from judgekit.readers import cells, values
from judgekit.readers.columns import (
    ALIASES,
    RATINGS,
    assign_roles,
    chosen_roles,
    column_values,
    describe_roles,
)
from judgekit.readers.formats import RawRows
from judgekit.readers.identity import content_ids, first_repeat, split_ids
from judgekit.readers.values import Origin

MAX_COLUMNS = 1_000
DEFAULT_TASK = "answers"

Columns = dict[str, list[Any]]

# Columns where "no" or "1" is no number.
_NAME_COLUMN = re.compile(r"(?:gold|predicted)_label.*|lang(?:uage)?")
_TEXT_COLUMN = re.compile(r"(?:.+_)?(?:reply|reason|failure)")


def read_answers(
    raw: RawRows, name: str, system: str, options: ReadOptions
) -> tuple[Table, list[str]]:
    """The table, and notes on how it was read. `system` is for rows that name none."""
    origin = Origin(name, raw)
    found = _collect(origin)
    chosen = chosen_roles(options.column)
    roles = assign_roles(list(found), chosen, name)
    if mapping := describe_roles(roles, list(found), chosen):
        raw.notes.insert(0, f"{name}: read {mapping}.")
    columns: Columns = {}
    for role, names in roles.items():
        given = {column: column_values(found, column, name) for column in names}
        if role == "references":
            separator, single = options.reference_separator, "reference" in chosen
            columns[role] = values.references(origin, given, separator, single=single)
        else:
            columns[role] = _typed(origin, names[0], given[names[0]], role)
    used = {column for names in roles.values() for column in names}
    for column in [column for column in found if column not in used]:
        if not column.startswith("Unnamed: "):
            own = _own_name(column, found, {*ALIASES, "reference", *chosen, *columns})
            columns[own] = _typed(origin, column, found[column], own)
    for kind in ("label", "tags"):
        _keep_pair(columns, f"gold_{kind}", f"predicted_{kind}")
    if "predicted_tags" in columns and "prediction" not in columns:
        columns["prediction"] = [tags and " ".join(tags) for tags in columns["predicted_tags"]]
    _require_answers_or_scores(origin, columns, list(found))
    _note_gaps(origin, columns)
    return _identified(origin, columns, system, options.id_pattern), raw.notes


def _collect(origin: Origin) -> Columns:
    def rows() -> Iterable[Mapping[str, Any]]:
        seen: set[str] = set()
        for number, row in origin.raw.rows:
            origin.numbers.append(number)
            seen.update(row)
            if len(seen) > MAX_COLUMNS:
                raise origin.error(-1, f"more than the limit of {MAX_COLUMNS:,} columns")
            yield row

    columns = Table.from_rows(rows()).columns
    if not columns:
        raise InputError(f"{origin.name} has no rows. Give a row per item and system.")
    stripped = {name.strip(): given for name, given in columns.items()}
    return stripped if len(stripped) == len(columns) else columns


def _own_name(column: str, found: Columns, taken: set[str]) -> str:
    """What a column with no role is called in the table."""
    if column in taken:
        return f"original_{column}"
    kind, mark, rater = column.partition("_")
    usual = kind.lower() + mark + rater if kind.lower() in RATINGS else column
    return column if usual in found or usual in taken else usual


def _typed(origin: Origin, column: str, given: list[Any], role: str) -> list[Any]:
    """The file's `column`, as the table holds it under the name `role`."""
    without = f"do without: --column {role}=''"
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
    if _NAME_COLUMN.fullmatch(role) and not {list, dict} & set(map(type, given)):
        return values.names(origin, column, given)
    if _TEXT_COLUMN.fullmatch(role):
        return [cell or None for cell in given] if origin.raw.all_text else given
    if role == "cut_off" and not origin.raw.all_text:
        return given
    return values.numbers_or_same(origin, column, given)


def _keep_pair(columns: Columns, *pair: str) -> None:
    """One without the other would be scored as if every answer were wrong."""
    present = [name for name in pair if name in columns]
    if len(present) == 1:
        columns[f"original_{present[0]}"] = columns.pop(present[0])


def _require_answers_or_scores(origin: Origin, columns: Columns, names: list[str]) -> None:
    scores = (cell for name in columns.keys() - ALIASES for cell in columns[name])
    if "prediction" not in columns and not any(type(cell) in (int, float) for cell in scores):
        raise InputError(
            f"{origin.name} has no column of answers. Name it with --column prediction=NAME. "
            f"Its columns are: {', '.join(names)}."
        )


def _note_gaps(origin: Origin, columns: Columns) -> None:
    """Merged cells, totals and failed calls all leave rows that no metric scores."""
    for name, gap, what in (("prediction", None, "answer"), ("references", [], "reference")):
        if count := columns.get(name, []).count(gap):
            origin.note(
                columns[name].index(gap),
                f"no {what}. Such rows ({count:,} of {len(origin.numbers):,}) are left out of "
                "the metrics, not scored 0",
            )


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
    _note_unpaired(origin, table, named="system" in columns)
    return table


def _note_unpaired(origin: Origin, table: Table, *, named: bool) -> None:
    """Ids that number the rows, or a system column under another name, leave nothing to pair."""
    inputs = set(table.get("input")) - {None, ""}
    if not inputs or 2 * len(inputs) > len(table) or "variant" in table:
        return
    if len(set(zip(table["task"], table["id"], strict=True))) == len(table):
        advice = (
            "If the ids only number the rows, add --column id='' or --id-pattern"
            if named
            else "If the rows are several systems', add --column system=NAME or --id-pattern"
        )
        origin.raw.notes.append(
            f"{origin.name}: inputs repeat, but each row is read as an item of its own. {advice}."
        )
