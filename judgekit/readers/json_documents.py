"""Where the rows are in one JSON value: in a list, in columns, or under their ids."""

from collections.abc import Collection, Iterable
from typing import Any

from judgekit.core.errors import InputError
from judgekit.readers.columns import ID_NAMES, plain_name

_WRAPPERS = ("data", "results", "predictions", "outputs", "responses", "answers", "references")
_ABOUT_THE_FILE = ("model", "model_name", "system", "task")
_MOST_FIELDS = 100
"""An object with more keys than this is not one row, even if a key is a column's usual name."""


def rows_within(document: Any, name: str, expected: Collection[str]) -> list[Any]:
    """`expected` holds the columns' usual names, which tell a column's name from an id."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{name} holds no rows. Give a list of objects, one for each row.")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "data" in lists:
        return lists["data"]
    match document.get("results"):  # promptfoo's layout.
        case {"results": list(rows)} | {"outputs": list(rows)}:
            return rows
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if expected and not tables and (keyed := _keyed_rows(_unwrapped(document, expected), expected)):
        return keyed
    if lists and len(lists) == len(document) > 1 and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of rows: {', '.join(tables)}. Save one of them alone."
        )
    return lists[tables[0]] if tables else [document]


def _unwrapped(document: dict[str, Any], expected: Collection[str]) -> dict[str, Any]:
    """The object under a key such as `predictions`, if the other keys only describe the file."""
    keys = [key for key in document if key in _WRAPPERS or plain_name(key) in expected]
    keys = [key for key in keys if plain_name(key) not in _ABOUT_THE_FILE]
    is_wrapped = len(keys) == 1 and keys[0] in _WRAPPERS and isinstance(document[keys[0]], dict)
    return document[keys[0]] if is_wrapped else document


def _keyed_rows(document: dict[str, Any], expected: Collection[str]) -> list[Any] | None:
    def has_column_names(keys: Iterable[str]) -> bool:
        return any(plain_name(key) in expected for key in keys)

    named = len(document) <= _MOST_FIELDS and has_column_names(document)
    filled = [value for value in document.values() if value is not None]
    if filled and all(isinstance(value, dict) for value in filled):
        if not named or has_column_names(filled[0]):
            return [_with_id(key, row or {}) for key, row in document.items()]
        if all(column.keys() == filled[0].keys() for column in filled):
            return _rows_of_columns(document, list(filled[0]))
    elif not named and all(map(_is_answer, filled)):
        return [{"id": key, "prediction": answer} for key, answer in document.items()]
    return None


def _with_id(key: str, row: dict[str, Any]) -> dict[str, Any]:
    has_id = any(plain_name(name) in ID_NAMES for name in row)
    return {"key" if has_id else "id": key} | row


def _rows_of_columns(columns: dict[str, Any], index: list[str]) -> list[Any]:
    """What pandas writes by default. An index that only counts the rows is no id."""
    rows = [{name: cells and cells[key] for name, cells in columns.items()} for key in index]
    counts = index == list(map(str, range(len(index))))
    return rows if counts else list(map(_with_id, index, rows))


def _is_answer(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(text, str) for text in value)
    return not isinstance(value, dict)
