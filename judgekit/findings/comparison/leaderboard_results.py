"""What a leaderboard holds."""

from judgekit.core.records import Record


class Column(Record):
    task: str
    metric: str
    task_type: str
    dataset: str
    counts: bool
    """False for a data set outside the suite where the table has the suite's own of that type."""


class Cell(Record):
    value: float
    iteration_half_width: float | None
    rank_score: float | None
    """None for a single iteration, which cannot be tested against another system's."""


class Entry(Record):
    system: str
    method: str
    """`fine-tuned`, `few-shot` or `zero-shot`."""
    official: bool
    """Whether its scores are ScandEval's own, on the private splits."""
    commercial: bool | None
    rank_score: float | None
    """1 is best. None if the system lacks a data set that counts."""
    shared_rank_score: float | None
    """The same over only the data sets that every system has."""
    cells: list[Cell | None]
    """In the order of the columns."""


class Leaderboard(Record):
    language: str
    """`no` covers Bokmål and Nynorsk."""
    group: str
    columns: list[Column]
    shared: list[str]
    """The data sets behind `shared_rank_score`."""
    entries: list[Entry]
    notes: list[str]
