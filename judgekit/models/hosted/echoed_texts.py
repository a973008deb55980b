"""The log-likelihood of whole texts, from a server that echoes the log-probabilities of prompts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from judgekit.core.errors import InputError
from judgekit.models.entries import Json
from judgekit.models.hosted.echo import echoes, probe_request
from judgekit.models.protocol import Failure

_ADDED = 4
"""Room in the window for the tokens before a text, and for the one that the server writes."""
_SMALLEST_WINDOW = 16


@dataclass(frozen=True)
class EchoedTexts:
    name: str
    ask: Callable[[Sequence[Json], str], list[Json | Failure]]
    window: int | None
    is_dry_run: bool
    note: Callable[[str], None]

    def check(self) -> None:
        """Raise InputError if the server is known not to echo. It may send one short probe."""
        if self.window is not None and self.window < _SMALLEST_WINDOW:
            raise InputError(f"Perplexity needs a --window of {_SMALLEST_WINDOW} tokens or more.")
        [probe] = self.ask([probe_request()], "")
        if not isinstance(probe, Failure) and not echoes(probe):
            raise InputError(
                f"{self.name} cannot give perplexity: its server does not return the "
                "log-probabilities of a prompt (`echo` with `logprobs` at /completions). Use a "
                "server that does, such as vLLM, or run the model here as hf/REPO."
            )

    def score(self, texts: Sequence[str], label: str) -> list[float | Failure]:
        start = self._start()
        if isinstance(start, Failure) and not self.is_dry_run:
            return [start] * len(texts)
        opening, unscored = ("", 1) if isinstance(start, Failure) else start
        if opening:
            self.note(
                f"The server of {self.name} puts no start token before a text, so a line break was "
                "put there. The perplexity can differ from that of the same model run locally."
            )
        # The server's tokeniser is not at hand. So a long text is first sent in pieces that are
        # sure to fit, and their counts of tokens show which pieces can share a window.
        room = self.window and self.window - _ADDED
        pieces = [list(_pieces(text, room)) for text in texts]
        long = [own if len(own) > 1 else [] for own in pieces]
        counted = self._echo(long, opening, label and f"{label}, counting tokens")
        windows = [
            _joined(own, replies, room) if replies and room else own
            for own, replies in zip(pieces, counted, strict=True)
        ]
        return [
            self._total([*(one for one in first if isinstance(one, Failure)), *replies], unscored)
            for first, replies in zip(counted, self._echo(windows, opening, label), strict=True)
        ]

    def _start(self) -> tuple[str, int] | Failure:
        """What is put before each text, and how many tokens then come before the text's first.

        A prompt's first token has no log-probability. Unless the server opens each prompt with a
        start token, a line break takes that place, so that every token of the text is scored.
        """
        [probe] = self.ask([probe_request()], "")
        if isinstance(probe, Failure):
            return probe
        first_word = probe_request()["prompt"].partition(",")[0]
        tokens = [token for token, _ in probe["echoed"]]
        for count in range(len(tokens), 0, -1):
            if first_word in "".join(tokens[count:]):
                return "", count
        [[alone]] = self._echo([["\n"]], "", "")
        return alone if isinstance(alone, Failure) else ("\n", max(1, len(alone["echoed"])))

    def _echo(
        self, groups: Sequence[Sequence[str]], opening: str, label: str
    ) -> list[list[Json | Failure]]:
        prompts = [(opening + text).encode("utf-8", "replace") for own in groups for text in own]
        # `echo` is how many tokens to keep: here all, as no text has more tokens than bytes.
        requests = [{"prompt": one.decode(), "echo": len(one) + _ADDED} for one in prompts]
        replies = iter(self.ask(requests, label))
        return [list(islice(replies, len(own))) for own in groups]

    def _total(self, replies: list[Json | Failure], unscored: int) -> float | Failure:
        total = 0.0
        for reply in replies:
            if isinstance(reply, Failure):
                advice = f" Give the server's real limit as --window {self.name}=TOKENS."
                return Failure(reply.kind, reply.message + advice * (reply.kind == "too_long"))
            values = [value for _, value in reply["echoed"][unscored:]]
            if not reply["echoed"] or reply.get("skipped") or None in values:
                return Failure("refused_request", "The server did not score each token of a text.")
            if reply["echoed"][0][0].startswith("\n") and reply["echoed"][0][0].strip():
                self.note(
                    f"{self.name} joins the line break to the first word of a text, so that word "
                    "is not scored, and the perplexity is too low."
                )
            total += sum(values)
        return total


def _pieces(text: str, room: int | None) -> Iterator[str]:
    """Parts of at most `room` bytes. Each is cut before a space, where the text has one."""
    start = 0
    while start < len(text):
        part = text[start : room and start + room].encode("utf-8", "replace")[:room]
        piece = part.decode(errors="ignore")
        if start + len(piece) < len(text) and (words := re.match(r".*\S(?=\s)", piece, re.DOTALL)):
            piece = words[0]
        yield piece
        start += len(piece)


def _joined(pieces: list[str], replies: list[Json | Failure], room: int) -> list[str]:
    """The pieces, joined while their tokens fit. If a count is unknown, they stay as they are."""
    windows: list[str] = []
    used = room
    for piece, reply in zip(pieces, replies, strict=True):
        if isinstance(reply, Failure):
            return pieces
        if not windows or used + len(reply["echoed"]) > room:
            windows.append("")
            used = 0
        windows[-1] += piece
        used += len(reply["echoed"])
    return windows
