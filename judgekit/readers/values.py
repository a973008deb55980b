"""A whole column as text, names, references or numbers. An error names the row at fault."""

import re
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from judgekit.core.errors import InputError
from judgekit.readers import cells
from judgekit.readers.cells import as_references
from judgekit.readers.columns import plain_name
from judgekit.readers.limits import MAX_CELL
from judgekit.readers.paths import example_option
from judgekit.readers.raw_rows import Origin
from judgekit.readers.replies import reply_text

_SEVERAL_LINES = re.compile(r"\S\s*\n\s*\S")


def texts(origin: Origin, column: str, values: list[Any], role: str) -> list[Any]:
    def read(value: Any) -> str | None:
        if role == "input" and isinstance(value, list):
            return cells.chat_text(value)
        if role == "prediction" and isinstance(value, list | dict):
            value = reply_text(value)
        return None if value is None else cells.as_text(value)

    if set(map(type, values)) != {str}:
        values = origin.convert(column, values, read, _pick_a_part(role, column, values))
    _check_length(origin, column, [len(value or "") for value in values])
    return values


def _pick_a_part(role: str, column: str, values: list[Any]) -> str:
    nested = list(islice((value for value in values if type(value) in (list, dict)), 20))
    return f", as in {example_option({column: nested}, role)}"


def _check_length(origin: Origin, column: str, lengths: list[int]) -> None:
    if (longest := max(lengths, default=0)) > MAX_CELL:
        raise origin.too_long(lengths.index(longest), column)


def names(origin: Origin, column: str, values: list[Any]) -> list[str | None]:
    """Ids, labels and the like. Equal names share one string, which saves memory."""
    if set(map(type, values)) != {str}:
        values = origin.convert(column, values, lambda v: "" if v is None else cells.as_text(v))
    shared = {name: name.strip() or None for name in set(values)}
    return list(map(shared.__getitem__, values))


def references(
    origin: Origin, columns: dict[str, list[Any]], separator: str | None, *, single: bool
) -> list[list[str]]:
    """`single`: the user has said that a text is one reference, whatever it looks like."""
    separator = separator and separator.replace(r"\n", "\n").replace(r"\t", "\t")
    written = (cell for values in columns.values() for cell in values if isinstance(cell, str))
    if separator and not any(separator in cell for cell in written):
        origin.raw.notes.append(
            f"--reference-separator has no effect on {origin.name}, because no text cell of "
            f"references holds {separator!r}."
        )
    each = []
    for name, values in columns.items():
        if not single and not separator and str in set(map(type, values)):
            read = _several if plain_name(name).endswith("s") else _one_each
            values = read(origin, name, values)
        advice = _pick_a_part("references", name, values)
        each.append(origin.convert(name, values, lambda v: as_references(v, separator), advice))
    rows = each[0]
    if len(each) > 1:
        rows = [list(dict.fromkeys(chain(*parts))) for parts in zip(*each, strict=True)]
    _check_length(origin, next(iter(columns)), list(map(len, map("".join, rows))))
    return rows


def _doubt(column: str, mark: str | None) -> str:
    remedy = f"add --reference-separator '{mark}'" if mark else 'write each cell as ["a", "b"]'
    return (
        f"{column!r} may hold several references. If so, {remedy}; "
        f"if each cell is one, add --column reference={column!r}"
    )


def _several(origin: Origin, column: str, values: list[Any]) -> list[Any]:
    """Under a plural header, text that seems to hold several references must be a list."""
    read = [cells.list_or_same(value) for value in values]
    plain = [(at, text.strip()) for at, text in enumerate(read) if isinstance(text, str)]
    for position, text in plain:
        if text[:1] + text[-1:] in ("[]", "{}"):
            raise origin.error(position, _doubt(column, None))
        if "|" in text or _SEVERAL_LINES.search(text):
            raise origin.error(position, _doubt(column, "|" if "|" in text else r"\n"))
    # Ordinary prose holds semicolons too.
    if doubtful := [position for position, text in plain if ";" in text]:
        origin.note(doubtful[0], _doubt(column, ";"))
    return read


def _one_each(origin: Origin, column: str, values: list[Any]) -> list[Any]:
    """Under a singular header, text is a list only if every cell is one."""
    if (lists := cells.printed_lists(values)) is not None:
        return lists
    for position, value in enumerate(values):
        if isinstance(value, str) and ("|" in value or cells.list_or_same(value) is not value):
            origin.note(position, _doubt(column, "|" if "|" in value else None))
            break
    return values


def numbers(origin: Origin, column: str, values: list[Any], advice: str = "") -> list[Any]:
    kinds = set(map(type, values))
    if kinds <= {int, float, type(None)} and max(map(abs, filter(None, values)), default=0) < 1e300:
        return values
    read = cache(
        partial(cells.as_number, mark=cells.decimal_mark(values) or origin.raw.decimal_mark)
    )
    return origin.convert(
        column, values, lambda v: read(v) if type(v) is str else cells.as_number(v), advice
    )


def numbers_or_same(origin: Origin, column: str, values: list[Any]) -> list[Any]:
    """For a column with no role: numbers if it can be, and otherwise as it is."""
    try:
        read = numbers(origin, column, values)
    except InputError as error:
        if not _mostly_numbers(values):
            return values
        # The stray cell stays, so that whatever asks for this column is refused at that row.
        origin.raw.notes.append(f"{error} Until then the column cannot be scored.")
        mark = cells.decimal_mark(values) or origin.raw.decimal_mark
        return [_number_or_stray(value, mark) for value in values]
    return read if any(number is not None for number in read) or not any(values) else values


def _number_or_stray(value: Any, mark: str | None) -> Any:
    try:
        return cells.as_number(value, mark)
    except cells.CellError:
        return str(value)


def _mostly_numbers(values: list[Any]) -> bool:
    # Either mark will do: a number that could be read in two ways is still a number.
    some = values[:: len(values) // 1000 + 1]
    sample = [_number_or_stray(value, "," if "," in str(value) else None) for value in some]
    read = [value for value in sample if value is not None and not isinstance(value, str)]
    # A lone "y" or "no" among other words is a word too, as in a column of languages.
    spelt = (str(cell) for cell, value in zip(some, sample, strict=True) if value in read[:1])
    has_numbers = len(set(read)) > 1 or not all(text.strip().isalpha() for text in spelt)
    return has_numbers and len(read) >= max(len(sample) - sample.count(None) - len(read), 1)
