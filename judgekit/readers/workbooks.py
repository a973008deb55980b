"""xlsx as people save it: choosing the sheet, and reading each cell as it is shown."""

import re
import warnings
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError, alternatives
from judgekit.readers.cells import as_text
from judgekit.readers.grids import ROWS_LOOKED_AT, Cells, filled_rows, header_position, known_names

_ESCAPED = re.compile("_x(00[01][0-9A-F])_")


def workbook_cells(path: Path, sheet: str | None, expected: Collection[str]) -> list[Cells]:
    """The sheet's rows, each as wide as its header: a remark beside the table is left out."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True)
            title = _choose_sheet(path, {s.title: s for s in book.worksheets}, sheet, expected)
            rows = list(_sheet_cells(book[title]))
            if any(cell.startswith("=") for _, cells in rows for cell in cells):
                results = openpyxl.load_workbook(file, read_only=True, data_only=True)[title]
                rows = list(filled_rows(_with_results(dict(rows), results)))
    except (InputError, OSError):
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(
            f"{path} cannot be read as a workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    if not rows:
        return []
    rows = rows[header_position(rows[:ROWS_LOOKED_AT], expected) :]
    width = max(at for at, name in enumerate(rows[0][1], 1) if name.strip())
    return [(number, (cells + [""] * width)[:width]) for number, cells in rows]


def _with_results(written: dict[int, list[str]], results: Any) -> Iterator[Cells]:
    """A formula with no saved result stays text: pandas saves an answer `=2+2` that way."""
    results.reset_dimensions()
    for number, row in enumerate(results.iter_rows(), 1):
        pairs = zip(written.get(number, ()), row, strict=False)
        yield (
            number,
            [
                text if cell.value is None and cell.data_type != "str" else _shown(cell)
                for text, cell in pairs
            ],
        )


def _choose_sheet(
    path: Path, sheets: dict[str, Any], asked: str | None, expected: Collection[str]
) -> str:
    if asked is not None:
        if asked not in sheets:
            raise InputError(f"{path} has no sheet {asked!r}.{alternatives(asked, sheets)}")
        return asked
    tops = {
        title: list(islice(_sheet_cells(page), ROWS_LOOKED_AT))
        for title, page in sheets.items()
        if page.sheet_state == "visible"
    }
    filled = [title for title, rows in tops.items() if rows]
    recognised = [
        title for title in filled if any(known_names(cells, expected) for _, cells in tops[title])
    ]
    candidates = recognised or filled or list(sheets)[:1]
    if len(candidates) > 1:
        raise InputError(
            f"{path} has several sheets with a table: {', '.join(candidates)}. "
            f"Choose one, as in --sheet {candidates[0]!r}."
        )
    return candidates[0]


def _sheet_cells(page: Any) -> Iterator[Cells]:
    # Some writers state a wrong size, which would cut the table short.
    page.reset_dimensions()
    return filled_rows(enumerate(([_shown(cell) for cell in row] for row in page.iter_rows()), 1))


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, str):  # Control characters are saved as _x000D_.
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if cell.data_type == "f":  # An array formula.
        return "="
    return "" if value is None else as_text(value)
