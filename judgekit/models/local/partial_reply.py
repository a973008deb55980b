"""A reply as it is being written: how each token is chosen, and when it has ended."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from judgekit.models.local.prompts import END_THINK, THINK, Ids, PromptCoder
from judgekit.models.protocol import Generation


@dataclass(frozen=True)
class Assignment:
    """A request, with its prompt as token ids."""

    request: Generation
    prompt: Ids
    limit: int
    """The most tokens to write, reasoning included."""
    opening: str
    """The reasoning tag if the template has opened it, or else empty."""


class Draft:
    def __init__(self, assignment: Assignment, coder: PromptCoder, ends: Collection[int]) -> None:
        self.assignment = assignment
        self.tokens: list[int] = []
        self.is_done = False
        self._request = request = assignment.request
        self._coder = coder
        self._ends = ends
        self._cut_off = False
        self._reasoning_tokens = 0
        self._alternatives: list[tuple[str, dict[str, float]]] = []
        if request.temperature:
            # It has its own random numbers, so batching, order and resuming change nothing.
            seed = random.Random(repr((request.seed, request.attempt, assignment.prompt)))
            self._random = torch.Generator().manual_seed(seed.getrandbits(63))

    def choose(self, logits: Any, likeliest: int) -> None:
        token = likeliest
        if self._request.temperature:
            chances = (logits.float().cpu() / self._request.temperature).softmax(-1)
            token = int(torch.multinomial(chances, 1, generator=self._random))
        if self._request.top_logprobs and token not in self._ends:
            self._note_alternatives(logits, token)
        self.add(token)

    def add(self, token: int) -> None:
        if token in self._ends:
            self.is_done = True
            return
        self.tokens.append(token)
        answer = self._answer(self.tokens)
        if not answer:
            self._reasoning_tokens = len(self.tokens)
        elif self._stops(answer):
            self.is_done = True
            return
        room = min(self.assignment.limit, self._reasoning_tokens + self._request.max_tokens)
        self.is_done = self._cut_off = len(self.tokens) >= room

    def would_stop(self, tokens: Sequence[int]) -> bool:
        return self._stops(self._answer(tokens) or "")

    def stored(self) -> dict[str, Any]:
        tokens = self._alternatives or None
        return {"raw": self._text(self.tokens), "cut_off": self._cut_off, "tokens": tokens}

    def _text(self, tokens: Sequence[int]) -> str:
        return self.assignment.opening + self._coder.decode(tokens)

    def _answer(self, tokens: Sequence[int]) -> str | None:
        """The part that stop strings apply to; None while the model is reasoning."""
        text = self._text(tokens)
        if END_THINK in text:
            return text.rpartition(END_THINK)[2].lstrip()
        if text.lstrip().startswith(THINK):
            return None
        if self._coder.reasons and THINK.startswith(text.lstrip()):
            return ""  # The tag may still come, after a line break.
        return text if isinstance(self._request.prompt, str) else text.lstrip()

    def _stops(self, answer: str) -> bool:
        return any(stop and stop in answer for stop in self._request.stop)

    def _note_alternatives(self, logits: Any, token: int) -> None:
        best = logits.float().log_softmax(-1).topk(self._request.top_logprobs)
        alternatives: dict[str, float] = {}
        for other, score in zip(best.indices.tolist(), best.values.tolist(), strict=True):
            alternatives.setdefault(self._piece(other), score)
        self._alternatives.append((self._piece(token), alternatives))

    def _piece(self, token: int) -> str:
        """A token's text in context. Some tokenisers drop the leading space of a lone token."""
        before = self.tokens[-1:]
        return self._coder.decode([*before, token]).removeprefix(self._coder.decode(before))


def choose_all(drafts: Sequence[Draft], logits: Any) -> None:
    """Add a token to each unfinished draft, from its row of the logits."""
    for draft, row, likeliest in zip(drafts, logits, logits.argmax(-1).tolist(), strict=True):
        if not draft.is_done:
            draft.choose(row, likeliest)
