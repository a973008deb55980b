"""The answers that the report lists, as compact data for its script."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from judgekit.agreement.intervals import Floats
from judgekit.metrics.tokenisers import word_spans
from judgekit.report.page.sections import Section
from judgekit.report.page.shell import embedded

MAX_ROWS = 5_000
MAX_BYTES = 8_000_000
MAX_TEXT = 4_000
MAX_REFERENCES = 20


class _Listing:
    """Each text is held once, and each written word is tokenised once."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self.texts: dict[str, int] = {}
        self.lexicon: list[list[Any]] = []
        """How ROUGE reads each written word that is not simply a token: word, tokens and spans."""
        self.clipped = False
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
        if len(text) > MAX_TEXT:
            self.clipped = True
            text = f"{text[:MAX_TEXT]} […]"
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

    def add(self, task: int, section: Section, row: int, gap: float) -> None:
        def cell(name: str) -> Any:
            return section.table[name][row] if name in section.table else None

        references = cell("references") or []
        self.clipped |= len(references) > MAX_REFERENCES
        free_text = section.info.kind == "generation"
        scores = [column[row] for column in section.listed_values.values()]
        self.rows.append(
            [
                task,
                row,
                self.text(cell("system")),
                self.text(" · ".join(filter(None, (cell("id"), cell("variant"))))),
                self.text(cell("input")),
                self.text(cell("prediction"), highlighted=free_text),
                [self.text(text, highlighted=free_text) for text in references[:MAX_REFERENCES]],
                self.text(cell("judge_reason") or cell("judge_reply")),
                self.text(cell("failure") or cell("judge_failure")),
                *(None if value != value else round(float(value), 3) for value in (gap, *scores)),
            ]
        )
        self._unweighed.append(self.rows[-1])


def list_answers(sections: Sequence[Section]) -> tuple[dict[str, Any], str]:
    """The data, and a sentence on which rows it holds."""
    gaps = [_disagreement(section) for section in sections]
    queues = [[(task, row) for row in _by_priority(own)] for task, own in enumerate(gaps)]
    listing = _Listing()
    for task, row in filter(None, chain.from_iterable(zip_longest(*queues))):
        if len(listing.rows) == MAX_ROWS or listing.size() > MAX_BYTES:
            break
        listing.add(task, sections[task], row, gaps[task][row])
    data = {
        "tasks": [
            {
                "name": one.name,
                "scores": list(one.listed_values),
                "marks": one.info.kind == "generation",
            }
            for one in sections
        ],
        "texts": list(listing.texts),
        "lexicon": listing.lexicon,
        "rows": sorted(listing.rows, key=lambda row: row[:2]),
    }
    return data, _which_rows(listing, gaps)


def _disagreement(section: Section) -> Floats:
    """Metric less target, each in standard deviations from its mean; NaN where undefined."""
    gap = np.full(len(section.table), np.nan)
    if len(section.values) == 2:
        metric, target = section.values.values()
        both = ~np.isnan(metric + target)
        if both.any() and np.ptp(metric[both]) > 0 and np.ptp(target[both]) > 0:
            standard = [(v[both] - v[both].mean()) / v[both].std() for v in (metric, target)]
            gap[both] = standard[0] - standard[1]
    return gap


def _by_priority(gaps: Floats) -> Iterator[int]:
    """By turns, the largest disagreement left and a row at random."""
    largest = np.argsort(-np.abs(gaps), kind="stable")[: min(MAX_ROWS, np.isfinite(gaps).sum())]
    drawn = np.random.default_rng(0).permutation(len(gaps))[:MAX_ROWS]
    turns = chain.from_iterable(zip_longest(largest.tolist(), drawn.tolist()))
    return (row for row in dict.fromkeys(turns) if row is not None)


def _which_rows(listing: _Listing, gaps: list[Floats]) -> str:
    listed, total = len(listing.rows), sum(map(len, gaps))
    sentence = f"All {total:,} answers are listed."
    if listed < total:
        ranked = any(np.isfinite(own).any() for own in gaps)
        how = (
            "half the largest disagreements, half drawn at random" if ranked else "drawn at random"
        )
        each = ", evenly from each task" if len(gaps) > 1 else ""
        sentence = (
            f"{listed:,} of the {total:,} answers are listed: {how}{each}. "
            "Scores and charts are not limited to these."
        )
    if listing.clipped:
        sentence += (
            f" Up to {MAX_TEXT:,} characters of a text and {MAX_REFERENCES} references are shown."
        )
    return sentence
