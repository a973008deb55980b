"""A grid of cells, from CSV or a workbook: finding its header, and the rows below."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from statistics import median_low

from judgekit.core.errors import InputError
from judgekit.readers.columns import plain_name

Cells = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

ROWS_LOOKED_AT = 50


def under_header(
    rows: Iterable[Cells], expected: Collection[str], where: str, notes: list[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, by column name. `where` is a file's name and "line" or "row"."""
    filled = filled_rows(rows)
    top = list(islice(filled, ROWS_LOOKED_AT))
    if not top:
        return
    position = header_position(top, expected)
    header_number, header = top[position][0], [name.strip() for name in top[position][1]]
    # Unnamed columns are called what `datasets` and pandas call them.
    names = [name or f"Unnamed: {at}" for at, name in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where} {header_number}: two columns are named {name!r}. Rename one.")
    width, heads = len(names), set(header)
    for number, written in chain(top[position + 1 :], filled):
        cells = list(map(str.strip, written))
        if "\r" in "".join(cells):
            cells = [cell.replace("\r\n", "\n") for cell in cells]
        if len(cells) != width:
            cells = _fitted(cells, width, f"{where} {number}", notes)
        # Files that were joined repeat the header, and its byte-order mark.
        first = cells[0].lstrip("\ufeff").strip('"')
        if first not in heads or {first, *cells[1:]} != heads:
            yield number, dict(zip(names, cells, strict=True))
        elif [first, *cells[1:]] != header:
            raise InputError(
                f"{where} {number}: a second header, in another order. Save each table alone."
            )


def _fitted(cells: list[str], width: int, where: str, notes: list[str]) -> list[str]:
    """Spreadsheets drop empty cells at a row's end, but an unquoted line break shortens it too."""
    problem = f"{where}: the header has {width} cells, and this row {len(cells)}."
    advice = "quote any cell that holds a line break or the delimiter."
    if any(cells[width:]) or (len(cells) == 1 and width > 2):
        raise InputError(f"{problem} Keep the file to one table, and {advice}")
    if len(cells) < width and not notes:
        notes.append(f"{problem} The rest are read as empty; if they are not, {advice}")
    return (cells + [""] * width)[:width]


def filled_rows(rows: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in rows if any(map(str.strip, row[1])))


def known_names(cells: list[str], expected: Collection[str]) -> int:
    """How many expected names a row holds. One alone may be chance, and counts as none."""
    count = len({plain_name(cell) for cell in cells if len(cell) < 100}.intersection(expected))
    return count if count > 1 else 0


def header_position(rows: list[Cells], expected: Collection[str]) -> int:
    """The row with the most expected names, or else the first as wide as the table."""
    if any(counts := [known_names(cells, expected) for _, cells in rows]):
        return counts.index(max(counts))
    used = [[at for at, cell in enumerate(cells) if cell.strip()] for _, cells in rows]
    last, count = median_low(row[-1] for row in used), median_low(map(len, used))
    spanning = (at for at, row in enumerate(used) if row[-1] >= last and 2 * len(row) >= count)
    return next(spanning, 0)
