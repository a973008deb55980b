"""Any supported file, list or data frame as raw rows, before their columns mean anything."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError
from judgekit.readers import delimited, grids, workbooks
from judgekit.readers.cells import printed_lists
from judgekit.readers.inspect_logs import inspect_rows, is_inspect_log, read_archive
from judgekit.readers.lm_eval_logs import is_lm_eval_sample, lm_eval_rows
from judgekit.readers.text_files import (
    format_of,
    parse_json,
    read_json,
    read_json_lines,
    read_lines,
)

Numbered = Iterable[tuple[int, dict[str, Any]]]

TABLE_FORMATS = (
    ".jsonl",
    ".ndjson",
    ".json",
    ".csv",
    ".tsv",
    ".xlsx",
    ".xlsm",
    ".parquet",
    ".eval",
)


@dataclass(frozen=True)
class RawRows:
    rows: Numbered
    """Each with the number by which its author would find it."""
    unit: str = "row"
    """What that number counts."""
    all_text: bool = False
    """Whether the format has only text cells, so that lists and numbers are spelt out."""
    decimal_mark: str | None = None
    """The likely one, for a column that does not show its own."""
    tool: str | None = None
    """The tool whose log the rows were made from."""
    notes: list[str] = field(default_factory=list)
    """For the user. It grows while the rows are read."""


def read_records(path: str | Path) -> list[dict[str, Any]]:
    """A file's rows. Cells of CSV, TSV and xlsx are text, but for columns of printed lists."""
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
    if extension in (".jsonl", ".ndjson", ".json"):
        return _json_rows(path, encoding)
    if extension in (".csv", ".tsv", ".txt"):
        dialect = delimited.find_dialect(path, encoding, expected)
        cells = delimited.delimited_cells(path, encoding, dialect)
        notes: list[str] = []
        rows = grids.under_header(cells, expected, f"{path}, line", notes)
        mark = "," if dialect["delimiter"] == ";" else None
        return RawRows(rows, "line", all_text=True, decimal_mark=mark, notes=notes)
    if extension in (".xlsx", ".xlsm"):
        sheet_cells = workbooks.workbook_cells(path, sheet, expected)
        return RawRows(grids.under_header(sheet_cells, expected, f"{path}, row", []), all_text=True)
    if extension == ".eval":
        members = read_archive(path)
        return _inspect_log(next(members), members, path)
    if extension == ".parquet":
        return RawRows(enumerate(_parquet_rows(path), 1))
    raise InputError(
        f"{path}: cannot read {extension or 'extensionless'} files. "
        "Save it as .jsonl, .json, .csv, .tsv, .xlsx or .parquet."
    )


def from_memory(data: Any, name: str) -> RawRows:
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
        data = _rows_within(_json_value(data), name)
    if not isinstance(data, Iterable):
        raise InputError(
            f"Cannot read answers from {type(data).__name__}. "
            "Give a path, a list of dictionaries or a data frame."
        )
    return RawRows(_objects(enumerate(map(_json_value, data), 1), f"{name}, row"))


def _json_rows(path: Path, encoding: str) -> RawRows:
    """Either layout is accepted under either extension, as tools mix them up."""
    lines = (line for line in read_lines(path, encoding) if not line.isspace())
    if format_of(path) != ".json":
        one_document = next(lines, "").lstrip().startswith("[")
    else:
        one_document = not _holds_json_lines(path, encoding)
    if one_document:
        document = read_json(path, encoding)
        if is_inspect_log(document):
            return _inspect_log(document, document.get("samples") or (), path)
        return RawRows(_objects(enumerate(_rows_within(document, str(path)), 1), f"{path}, row"))
    rows = iter(_objects(read_json_lines(path, encoding), f"{path}, line"))
    first = list(islice(rows, 1))
    if first and is_lm_eval_sample(first[0][1]):
        answers = lm_eval_rows(chain(first, rows), path)
        return RawRows(_known_layout(answers, path), "line", tool="lm-eval")
    return RawRows(chain(first, rows), "line")


def _inspect_log(header: dict[str, Any], samples: Iterable[Any], path: Path) -> RawRows:
    rows = _known_layout(enumerate(inspect_rows(header, samples), 1), path)
    raw = RawRows(rows, "sample", tool="Inspect")
    if header.get("status") != "success":
        raw.notes.append(f"{path}: the evaluation did not finish, so samples may be absent.")
    return raw


def _known_layout(rows: Numbered, path: Path) -> Numbered:
    """A log from a version of its tool that lays it out differently is bad input, not a crash."""
    try:
        yield from rows
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{path} is a log in a layout that judgekit does not know ({error!r}). "
            "Save its answers as JSONL, with the fields id, prediction and references."
        ) from None


def _holds_json_lines(path: Path, encoding: str) -> bool:
    lines = (line for line in read_lines(path, encoding) if not line.isspace())
    try:
        first, _ = next(lines), next(lines)
        return isinstance(parse_json(first), dict)
    except (StopIteration, ValueError):
        return False


def _rows_within(document: Any, name: str) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{name} holds no rows. Give a list of objects, one a row.")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if "data" in lists:
        return lists["data"]
    if lists and len(lists) == len(document) > 1 and len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError(
            f"{name} holds several lists of rows: {', '.join(tables)}. Save one of them alone."
        )
    return lists[tables[0]] if tables else [document]


def _objects(values: Iterable[tuple[int, Any]], where: str) -> Numbered:
    for number, value in values:
        if not isinstance(value, dict):
            raise InputError(
                f"{where} {number}: a row must be an object with named fields, "
                f"not {repr(value)[:40]}."
            )
        if value:
            yield number, value


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=10_000):
                yield from map(_json_value, batch.to_pylist())
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}). Write it again.") from None


def _json_value(value: Any) -> Any:
    """Without NumPy's types, NaN, infinity, dates or decimals."""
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
