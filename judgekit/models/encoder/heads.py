"""The three heads: how an example becomes the network's input, and its output an answer."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, ClassVar

import torch

from judgekit.core.errors import InputError

SPAN_CANDIDATES = 20
LONGEST_SPAN = 30
SHORTEST_CONTEXT = 16
INPUTS = ("input_ids", "token_type_ids")


@dataclass(frozen=True)
class Window:
    """As much of an example as the network reads at once."""

    inputs: dict[str, list[int]]
    places: dict[int, Any]
    """By token position: the word that it opens, or the characters of the context it covers."""

    def __len__(self) -> int:
        return len(self.inputs["input_ids"])


@dataclass(frozen=True)
class Head:
    """A head makes decisions about each window, and each decision picks one class."""

    auto_class: ClassVar[str]
    tokeniser: Any
    limit: int
    labels: Sequence[str]

    def windows(self, texts: tuple[str, ...]) -> list[Window]:
        raise NotImplementedError

    def scores(self, output: Any, row: int, window: Window) -> Any:
        """The window's logits, as [decisions, classes], out of the output for its batch."""
        raise NotImplementedError

    def classes(self, window: Window, target: Any) -> list[int]:
        """The right class for each decision."""
        raise NotImplementedError

    def answer(self, texts: tuple[str, ...], scored: Sequence[tuple[Window, Any]]) -> Any:
        raise NotImplementedError

    def _encode(self, *texts: str, **settings: Any) -> Any:
        return self.tokeniser(*texts, return_offsets_mapping=True, verbose=False, **settings)


class SequenceHead(Head):
    auto_class = "AutoModelForSequenceClassification"

    def windows(self, texts: tuple[str, ...]) -> list[Window]:
        encoded = self._encode(*texts, truncation=True, max_length=self.limit)
        return [Window({name: encoded[name] for name in INPUTS if name in encoded}, {})]

    def scores(self, output: Any, row: int, window: Window) -> Any:
        return output.logits[row, None]

    def classes(self, window: Window, target: str) -> list[int]:
        return [self.labels.index(target)]

    def answer(self, texts: tuple[str, ...], scored: Sequence[tuple[Window, Any]]) -> str:
        return self.labels[int(scored[0][1].argmax())]


class TokenHead(Head):
    """A word's first token stands for it. A long sentence goes on in further windows."""

    auto_class = "AutoModelForTokenClassification"

    def windows(self, texts: tuple[str, ...]) -> list[Window]:
        text = "".join(f" {word}" for word in texts)
        encoded = self._encode(text)
        word_ends = list(accumulate(len(word) + 1 for word in texts))
        body = _positions(encoded, sequence=0)
        first_tokens: dict[int, int] = {}
        for at in body:
            start, end = encoded["offset_mapping"][at]
            if text[start:end].strip():
                first_tokens.setdefault(bisect_right(word_ends, end - 1), at)
        room = self.limit - (len(encoded["input_ids"]) - len(body))
        return _cut(encoded, body, room, 0, {at: word for word, at in first_tokens.items()})

    def scores(self, output: Any, row: int, window: Window) -> Any:
        return output.logits[row, list(window.places)]

    def classes(self, window: Window, target: Sequence[str]) -> list[int]:
        return [self.labels.index(target[word]) for word in window.places.values()]

    def answer(self, texts: tuple[str, ...], scored: Sequence[tuple[Window, Any]]) -> list[str]:
        tags = ["O"] * len(texts)  # A word can have no token at all, as a soft hyphen does.
        for window, scores in scored:
            for word, best in zip(window.places.values(), scores.argmax(-1).tolist(), strict=True):
                tags[word] = self.labels[best]
        return tags


class SpanHead(Head):
    """Two decisions a window: the first token and the last. Position 0 means "not here"."""

    auto_class = "AutoModelForQuestionAnswering"

    def windows(self, texts: tuple[str, ...]) -> list[Window]:
        question, context = texts
        encoded = self._encode(question.strip(), context)
        body = _positions(encoded, sequence=1)
        overlap = self.limit // 4
        room = self.limit - overlap - (len(encoded["input_ids"]) - len(body))
        if room < SHORTEST_CONTEXT:
            raise InputError(
                f"The question {question[:40]!r}... leaves no room for its context in the "
                f"model's {self.limit} tokens. Shorten it or leave it out."
            )
        characters = {at: encoded["offset_mapping"][at] for at in body}
        return _cut(encoded, body, room, min(overlap, room // 2), characters)

    def scores(self, output: Any, row: int, window: Window) -> Any:
        # Without the padding, which would make the loss depend on the batch.
        return torch.stack([output.start_logits[row], output.end_logits[row]])[:, : len(window)]

    def classes(self, window: Window, target: tuple[str, int]) -> list[int]:
        answer, offset = target
        start, end = offset + len(answer) - len(answer.lstrip()), offset + len(answer.rstrip())
        spans = list(window.places.values())
        inside = [at for at, (left, right) in window.places.items() if left < end and right > start]
        is_whole = answer.strip() and inside and spans[0][0] <= start and end <= spans[-1][1]
        return [inside[0], inside[-1]] if is_whole else [0, 0]

    def answer(self, texts: tuple[str, ...], scored: Sequence[tuple[Window, Any]]) -> str:
        """The best span that beats 0 and every "not here" score so far; empty if none does."""
        bar, spans = 0.0, []
        for window, scores in scored:
            starts, ends = scores.tolist()
            bar = max(bar, starts[0] + ends[0])
            firsts, lasts = scores.topk(min(SPAN_CANDIDATES, len(window))).indices.tolist()
            spans += [
                (starts[first] + ends[last], window.places[first][0], window.places[last][1])
                for first in firsts
                for last in lasts
                if first in window.places and last in window.places
                if 0 <= last - first < LONGEST_SPAN and starts[first] + ends[last] > bar
            ]
        _, start, end = max(spans, default=(0.0, 0, 0))
        return texts[1][start:end].strip()


def _positions(encoded: Any, sequence: int) -> list[int]:
    return [at for at, owner in enumerate(encoded.sequence_ids()) if owner == sequence]


def _cut(
    encoded: Any, body: list[int], room: int, overlap: int, places: dict[int, Any]
) -> list[Window]:
    """Windows of `room` tokens of the body, each with all that comes before and after the body."""
    if not body:
        return []
    before, after = range(body[0]), range(body[-1] + 1, len(encoded["input_ids"]))
    windows = []
    for start in range(0, max(1, len(body) - overlap), room - overlap):
        kept = [*before, *body[start : start + room], *after]
        inputs = {name: [encoded[name][at] for at in kept] for name in INPUTS if name in encoded}
        windows.append(Window(inputs, {i: places[at] for i, at in enumerate(kept) if at in places}))
    return windows


HEADS = {"sequence": SequenceHead, "token": TokenHead, "span": SpanHead}
