"""What all the commands on a run have cost. Each payment is written down as it happens."""

import json
from pathlib import Path

from judgekit.core.records import Spent
from judgekit.core.writing import LineFile, whole_lines
from judgekit.models.entries import Json

SPENT = "spent.jsonl"
LOWER_BOUND = (
    "Some earlier commands on this run left no record of their cost, so the run may have cost "
    "more than its total says."
)


class SpendingLog:
    """A file beside the run's journal. Each line holds `requests` and `cost_usd`."""

    def __init__(self, journal: Path) -> None:
        self._file = LineFile(journal.with_name(SPENT))
        self._has_file = self._file.path.exists()
        lines = list(map(_read, whole_lines(self._file.path))) or _before_the_log(journal)
        self._opening = [] if self._has_file else lines
        costs = [line["cost_usd"] for line in lines]
        self.earlier = Spent(
            requests=sum(line["requests"] for line in lines),
            cost_usd=None if None in costs else sum(costs),
        )
        """What the commands before this one spent."""
        self.is_lower_bound = any(line.get("lower_bound") for line in lines)

    def begin(self) -> None:
        """Save what the summary says of earlier commands, before this command replaces it."""
        for line in self._opening:
            self._write(line)

    def add(self, requests: int, cost: float | None) -> None:
        """The first line is written even if nothing was paid, to show that the log is kept."""
        if requests or cost != 0 or not self._has_file:
            self._write({"requests": requests, "cost_usd": cost})

    def close(self) -> None:
        self._file.close()

    def _write(self, line: Json) -> None:
        self._has_file = True
        self._file.append(json.dumps(line).encode() + b"\n")


def _read(text: bytes, *parts: str) -> Json:
    """The figures in a line, or in the first of these parts that a JSON object has."""
    try:
        found = json.loads(text)
        found = next(filter(None, map(found.get, parts)), found)
        spent = Spent(requests=found["requests"], cost_usd=found["cost_usd"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return {"requests": 0, "cost_usd": 0.0, "lower_bound": True}
    return spent.model_dump() | {"lower_bound": bool(found.get("lower_bound"))}


def _before_the_log(journal: Path) -> list[Json]:
    """Without a log, the summary is all that is known, and its `usage` covers one command."""
    replies = sum(1 for _ in whole_lines(journal))
    if not replies:
        return []
    summary = journal.with_name("summary.json")
    line = _read(summary.read_bytes() if summary.exists() else b"", "spent", "usage")
    return [line | {"lower_bound": line["requests"] < replies}]
