"""Any supported file, list or data frame as raw rows, before their columns mean anything."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError
from judgekit.readers import delimited, grids, workbooks
from judgekit.readers.cells import printed_lists
from judgekit.readers.inspect_logs import inspect_rows, is_inspect_log, read_archive
from judgekit.readers.json_documents import rows_within
from judgekit.readers.layouts import known_layout
from judgekit.readers.parquet_files import parquet_rows
from judgekit.readers.raw_rows import Numbered, RawRows
from judgekit.readers.text_files import (
    count_rows,
    format_of,
    parse_json,
    read_json,
    read_json_lines,
    read_lines,
)

WORKBOOKS = (".xlsx", ".xlsm")
BINARY_FORMATS = (*WORKBOOKS, ".parquet", ".eval")
_JSON_FORMATS = (".jsonl", ".ndjson", ".json")


def is_table(path: Path) -> bool:
    return format_of(path) in (*BINARY_FORMATS, *_JSON_FORMATS, ".csv", ".tsv")


def read_records(path: str | Path) -> list[dict[str, Any]]:
    """A file's rows. Cells of CSV, TSV and xlsx are text, except in columns of printed lists."""
    raw = read_raw(Path(path), "utf-8", None, ())
    rows = [row for _, row in raw.rows]
    for name in rows[0] if rows and raw.all_text else ():
        for row, listed in zip(rows, printed_lists(row[name] for row in rows) or (), strict=False):
            row[name] = listed
    return rows


def read_raw(path: Path, encoding: str, sheet: str | None, expected: Collection[str]) -> RawRows:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    extension = format_of(path)
    if extension in _JSON_FORMATS:
        return _json_rows(path, encoding, expected)
    if extension in (".csv", ".tsv", ".txt"):
        count = count_rows(path, encoding, quoted=True)
        dialect = delimited.find_dialect(path, encoding, expected)
        cells = delimited.delimited_cells(path, encoding, dialect)
        notes: list[str] = []
        rows = grids.under_header(cells, expected, f"{path}, line", notes)
        mark = "," if dialect["delimiter"] == ";" else None
        return RawRows(rows, "line", count, all_text=True, decimal_mark=mark, notes=notes)
    if extension in WORKBOOKS:
        sheet_cells = workbooks.workbook_cells(path, sheet, expected)
        return RawRows(grids.under_header(sheet_cells, expected, f"{path}, row", []), all_text=True)
    if extension == ".eval":
        members = read_archive(path)
        return _inspect_log(next(members), members, path)
    if extension == ".parquet":
        return RawRows(enumerate(map(_json_value, parquet_rows(path)), 1))
    raise InputError(
        f"{path}: cannot read {extension or 'extensionless'} files. "
        "Save it as .jsonl, .json, .csv, .tsv, .xlsx or .parquet."
    )


def from_memory(data: Any, name: str, expected: Collection[str]) -> RawRows:
    """A data frame (pandas or Polars), a dictionary of columns or an iterable of dictionaries."""
    if hasattr(data, "to_dicts"):
        data = data.to_dicts()
    elif hasattr(data, "notna") and hasattr(data, "columns"):
        if len(repeated := data.columns[data.columns.duplicated()]):
            raise InputError(f"{name} has two columns named {repeated[0]!r}. Rename one.")
        levels = [level for level in data.index.names if level and level not in data.columns]
        frame = data.reset_index(levels)
        data = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif isinstance(data, Mapping):
        data = rows_within(_json_value(data), name, expected)
    if not isinstance(data, Iterable):
        raise InputError(
            f"Cannot read answers from {type(data).__name__}. "
            "Give a path, a list of dictionaries or a data frame."
        )
    return RawRows(_objects(enumerate(map(_json_value, data), 1), f"{name}, row"))


def _json_rows(path: Path, encoding: str, expected: Collection[str]) -> RawRows:
    """Either layout is accepted under either extension, because tools mix them up."""
    if format_of(path) != ".json":
        one_document = next(first_lines(path, encoding), "").lstrip().startswith("[")
    else:
        one_document = not _holds_json_lines(path, encoding)
    if not one_document:
        count = count_rows(path, encoding)
        return RawRows(_objects(read_json_lines(path, encoding), f"{path}, line"), "line", count)
    document = read_json(path, encoding)
    if is_inspect_log(document):
        return _inspect_log(document, document.get("samples") or (), path)
    rows = rows_within(document, str(path), expected)
    return RawRows(_objects(enumerate(rows, 1), f"{path}, row"), count=len(rows))


def first_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines near the top that are not blank. They show how the file is laid out."""
    return (line for line in islice(read_lines(path, encoding), 10_000) if not line.isspace())


def _inspect_log(header: dict[str, Any], samples: Iterable[Any], path: Path) -> RawRows:
    rows = known_layout(enumerate(inspect_rows(header, samples), 1), str(path))
    raw = RawRows(rows, "sample", tool="Inspect", hidden=["metadata"])
    if header.get("status") != "success":
        raw.notes.append(f"{path}: the evaluation did not finish, so samples may be absent.")
    return raw


def _holds_json_lines(path: Path, encoding: str) -> bool:
    lines = first_lines(path, encoding)
    try:
        first, _ = next(lines), next(lines)
        return isinstance(parse_json(first), dict)
    except (StopIteration, ValueError):
        return False


def _objects(values: Iterable[tuple[int, Any]], where: str) -> Numbered:
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(
                f"{where} {number}: a row must be an object with named fields, "
                f"not {repr(value)[:40]}."
            )
        if value:
            yield number, value


def _json_value(value: Any) -> Any:
    """The value as JSON could hold it: without NumPy's types, NaN, infinity, dates or decimals."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
