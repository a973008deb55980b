"""CSV and TSV as people save them: finding the delimiter and the quoting."""

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError
from judgekit.readers.grids import ROWS_LOOKED_AT, Cells, filled_rows, header_position, known_names
from judgekit.readers.limits import MAX_CELL
from judgekit.readers.text_files import read_lines

_DELIMITERS = ",\t;|"


def find_dialect(path: Path, encoding: str, expected: Collection[str]) -> dict[str, Any]:
    """The `csv` settings under which the first rows make the most regular table."""
    csv.field_size_limit(MAX_CELL)
    lines = list(islice(read_lines(path, encoding, newline=""), 20 * ROWS_LOOKED_AT))

    def first_rows(delimiter: str) -> list[Cells]:
        rows = filled_rows(enumerate(csv.reader(lines, delimiter=delimiter)))
        try:
            return list(islice(rows, ROWS_LOOKED_AT))
        except csv.Error:
            return []

    def fit(delimiter: str) -> tuple[int, int, int]:
        rows = first_rows(delimiter)
        header = rows[header_position(rows, expected)][1] if rows else []
        regular = sum(len(cells) == len(header) > 1 for _, cells in rows)
        return known_names(header, expected), regular, len(header)

    delimiter = max(_DELIMITERS, key=fit)
    rows = first_rows(delimiter)
    later_names = rows[header_position(rows, expected)][1][1:] if rows else []
    spaced = bool(later_names) and all(name.startswith(" ") for name in later_names)
    dialect = {"delimiter": delimiter, "skipinitialspace": spaced, "strict": True}
    if delimiter == "\t" and not _parses(path, encoding, dialect):
        # Tab-separated files are often written with no quoting, so a quotation mark is just text.
        return dialect | {"quoting": csv.QUOTE_NONE}
    return dialect


def _parses(path: Path, encoding: str, dialect: dict[str, Any]) -> bool:
    """Whether quotes pair up, other than by swallowing the rows between two stray ones."""
    rows = csv.reader(read_lines(path, encoding, newline=""), **dialect)
    try:
        return not any(
            "\n" in cell and cell.count("\t") >= len(cells) - 1 > 0
            for cells in rows
            for cell in cells
        )
    except csv.Error:
        return False


def delimited_cells(path: Path, encoding: str, dialect: dict[str, Any]) -> Iterator[Cells]:
    reader = csv.reader(read_lines(path, encoding, newline=""), **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quotation mark is left open or stands alone"
        if "field limit" in str(error):
            cause = f"a cell is longer than the limit of {MAX_CELL:,} characters, or {cause}"
        raise InputError(
            f'{path}, line {line}: {cause}. Within a quoted cell, write " as "".'
        ) from None
