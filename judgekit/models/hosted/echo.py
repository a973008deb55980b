"""Option likelihoods from a server that echoes the log-probabilities of a prompt."""

from judgekit.models.entries import Json
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.wire import as_text
from judgekit.models.protocol import Failure, Ranking

_MARGIN = 16
"""Tokens kept from before the option, in case its start merges with the end of the prompt."""


def probe_request() -> Json:
    return {"prompt": "One, two, three, four", "echo": _MARGIN, "probe": True}


def is_no_echo(error: CallError) -> bool:
    """Whether the error means that there is no echo. That is stored, so a wrong name must not."""
    if error.status == 404:
        return "model" not in error.text.lower()
    return error.status in (400, 405, 422, 501) or "echo" in error.text


def echoes(reply: Json) -> bool:
    return sum(value is not None for _, value in reply["echoed"]) >= 2


def echo_requests(ranking: Ranking) -> list[Json]:
    """The prompt alone, then with each option. `echo` says how many tokens to keep.

    The prompt alone shows where the options start. The servers' character offsets do not: they
    count special tokens, and miscount a character that is split between tokens.
    """
    text = as_text(ranking.prompt)
    context = text.rstrip(" ")  # A trailing space belongs to the option's first token.
    size = len(text) - len(context)
    return [{"prompt": context, "echo": _MARGIN}] + [
        {
            "prompt": text + option,
            "echo": 2 * _MARGIN + size + len(option.encode("utf-8", "replace")),
        }
        for option in ranking.options
    ]


def read_likelihoods(replies: list[Json | Failure]) -> tuple[float, ...] | Failure:
    """Where an option merges with the prompt's last token, every option is scored from there."""
    echoed = []
    for reply in replies:
        if isinstance(reply, Failure):
            return reply
        echoed.append(dict(enumerate(reply["echoed"], start=reply.get("skipped", 0))))
    context, *options = echoed
    differing = [
        position
        for position, (token, _) in context.items()
        if any(
            position + 1 not in option or option.get(position, [token])[0] != token
            for option in options
        )
    ]
    start = min(differing, default=max(context, default=-1) + 1)
    scored = [[value for at, (_, value) in option.items() if at >= start] for option in options]
    if not all(values and None not in values for values in scored):
        return Failure("refused_request", "The server gave no log-probability for an option.")
    return tuple(map(sum, scored))
