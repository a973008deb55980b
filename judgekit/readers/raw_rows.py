"""Rows as a file gives them, before their columns mean anything, and where each came from."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.readers import limits
from judgekit.readers.cells import CellError
from judgekit.readers.columns import text_columns
from judgekit.readers.paths import Columns

Row = dict[str, Any]
Numbered = Iterable[tuple[int, Row]]


@dataclass(frozen=True)
class RawRows:
    rows: Numbered
    """Each row, with the number by which its author would find it."""
    unit: str = "row"
    """What that number counts."""
    count: int = 0
    """About how many rows there are, if that is known before they are read."""
    all_text: bool = False
    """Whether the format has only text cells, so that lists and numbers are written as text."""
    decimal_mark: str | None = None
    """The likely decimal mark, for a column that does not show its own."""
    tool: str | None = None
    """The evaluation tool whose log the rows were made from."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The column for a role, where the file's layout settles it. --column overrides this."""
    hidden: Collection[str] = ()
    """Fields that --column can name, but that are otherwise left out of the table."""
    notes: list[str] = field(default_factory=list)
    """Notes for the user. More are added while the rows are read."""


@dataclass(frozen=True)
class Origin:
    """Where the rows came from, so that a message can name the file and the row."""

    name: str
    raw: RawRows
    numbers: "array[int]" = field(default_factory=lambda: array("Q"))

    def place(self, position: int) -> str:
        return f"{self.raw.unit} {self.numbers[position]}"

    def error(self, position: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.place(position)}: {problem}.")

    def note(self, position: int, remark: str) -> None:
        self.raw.notes.append(str(self.error(position, remark)))

    def too_long(self, position: int, column: str) -> InputError:
        limit = f"the limit of {limits.MAX_CELL:,} characters"
        return self.error(position, f"{column!r} is longer than {limit}. Shorten it")

    def convert(
        self, column: str, values: list[Any], read: Callable[[Any], Any], advice: str = ""
    ) -> list[Any]:
        converted: list[Any] = []
        try:
            converted.extend(map(read, values))
        except CellError as error:
            raise self.error(len(converted), f"in {column!r}, {error}{advice}") from None
        return converted

    def collect(self, chosen: Mapping[str, str]) -> Columns:
        """Read the rows into columns, and stop at the first row that is over a limit."""
        columns = Table.from_rows(self._within_limits(chosen)).columns
        if not columns:
            raise InputError(f"{self.name} has no rows. Give one row for each item and system.")
        stripped = {name.strip(): given for name, given in columns.items()}
        return stripped if len(stripped) == len(columns) else columns

    def _within_limits(self, chosen: Mapping[str, str]) -> Iterator[Row]:
        seen: set[str] = set()
        watched: list[str] = []
        for count, (number, row) in enumerate(self.raw.rows, 1):
            self.numbers.append(number)
            if (is_wider := not seen.issuperset(row)) or count % 1000 == 1:
                seen.update(row)
                where = f"{self.name}, {self.place(-1)}"
                limits.check_shape(where, max(count, self.raw.count), len(seen))
            if is_wider:
                watched = text_columns(seen.difference(self.raw.hidden), chosen)
            for name in watched:
                if type(cell := row.get(name)) is str and len(cell) > limits.MAX_CELL:
                    raise self.too_long(-1, name)
            yield row
