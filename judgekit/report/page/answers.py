"""The answers that the report lists, as compact data for its script."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

from judgekit.metrics.tokenisers import word_spans
from judgekit.report.page.answer_choice import WELL_APART, TaskAnswers, by_turns
from judgekit.report.page.sections import Section
from judgekit.report.page.shell import embedded
from judgekit.runs.judge_sample import NOT_SAMPLED

MAX_ROWS = 10_000
MAX_BYTES = 8_000_000


class _Listing:
    """Each text is held once, and each written word is tokenised once."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self.texts: dict[str, int] = {}
        self.lexicon: list[list[Any]] = []
        """How ROUGE reads each written word that is not simply a token: word, tokens and spans."""
        self._unweighed: list[Any] = []
        self._words: set[str] = set()
        self._bytes = 0

    def size(self) -> int:
        self._bytes += len(embedded(self._unweighed).encode(errors="backslashreplace"))
        self._unweighed.clear()
        return self._bytes

    def text(self, text: Any, *, highlighted: bool = False) -> int | None:
        if text is None:
            return None
        text = str(text)
        if text not in self.texts:
            self.texts[text] = len(self.texts)
            self._unweighed.append(text)
        if highlighted:
            self._learn(text)
        return self.texts[text]

    def _learn(self, text: str) -> None:
        fresh = set(text.replace("\n", " ").split(" ")) - self._words
        self._words |= fresh
        for word in sorted(fresh):
            if word.isascii() and word.isalpha() and word.islower():
                continue
            spans = word_spans(word)
            if spans != [(word, 0, len(word))]:
                self.lexicon.append([word, *chain(*spans)])
                self._unweighed.append(self.lexicon[-1])

    def add(self, task: int, answers: TaskAnswers, row: int) -> None:
        """report-cards.js reads the parts of a row in this order."""

        def cell(name: str) -> Any:
            return answers.table[name][row] if name in answers.table else None

        free_text = answers.task.info.kind == "generation"
        turn = cell("turn") and f"turn {cell('turn')}"
        failures = {name: cell(f"{name}_failure") for name in answers.scores}
        before = [("conversation", cell("conversation")), ("context", cell("contexts"))]
        after = [(n, cell(f"{n}_reason") or cell(f"{n}_reply")) for n in answers.task.judges]
        after += [("failure", cell("failure") or cell("judge_failure"))]
        after += [(f"{n} failure", why) for n, why in failures.items() if n != "judge"]
        self.rows.append(
            [
                task,
                row,
                self.text(cell("system")),
                self.text(" · ".join(filter(None, (cell("id"), cell("variant"), turn)))),
                int(answers.questions[row]),
                self.text(cell("input")),
                self.text(cell("prediction"), highlighted=free_text),
                [self.text(text, highlighted=free_text) for text in cell("references") or ()],
                self._fields(before),
                self._fields(after),
                int(answers.failed[row]),
                _shown(answers.gaps[row]),
                *(_shown(own[row], failures[name]) for name, own in answers.shown.items()),
            ]
        )
        self._unweighed.append(self.rows[-1])

    def _fields(self, fields: Sequence[tuple[str, Any]]) -> list[list[int | None]]:
        """A name and then its texts, for each field that has any."""
        return [
            [self.text(text) for text in (name, *(cell if isinstance(cell, list) else [cell]))]
            for name, cell in fields
            if cell and cell != NOT_SAMPLED
        ]


def _shown(value: float, failure: str | None = None) -> float | str | None:
    if value == value:
        return round(float(value), 3)
    return NOT_SAMPLED if failure == NOT_SAMPLED else None


def list_answers(sections: Sequence[Section]) -> tuple[dict[str, Any], str]:
    """The data, and a sentence on which rows it holds."""
    tasks = [TaskAnswers(section) for section in sections]
    queues = [zip(repeat(at), own.in_order_of_need(MAX_ROWS)) for at, own in enumerate(tasks)]
    listing = _Listing()
    for task, row in by_turns(queues):
        if len(listing.rows) == MAX_ROWS or listing.size() > MAX_BYTES:
            break
        listing.add(task, tasks[task], row)
    data = {
        "tasks": [
            {
                "name": one.task.name,
                "scores": list(one.scores),
                "lowerIsBetter": [name for name in one.scores if one.sign(name) < 0],
                "compared": list(one.task.values),
                "marks": one.task.info.kind == "generation",
            }
            for one in tasks
        ],
        "wellApart": WELL_APART,
        "texts": list(listing.texts),
        "lexicon": listing.lexicon,
        "rows": sorted(listing.rows, key=lambda row: row[:2]),
    }
    listed, total = len(listing.rows), sum(len(section.table) for section in sections)
    if listed == total:
        return data, f"All {total:,} answers are listed."
    evenly = ", evenly from each task" if len(tasks) > 1 else ""
    return data, (
        f"{listed:,} of the {total:,} answers are listed{evenly}: each system's largest "
        "disagreements, failures, the items where systems differ most, and rows drawn at random. "
        "Scores and charts are not limited to these."
    )
