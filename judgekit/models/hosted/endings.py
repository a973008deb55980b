"""Whether a reply is an answer. It is judged from what is stored, so old replies are judged too."""

import math
from typing import Literal

from judgekit.core.final_text import final_text, has_reasoning
from judgekit.models.entries import Json
from judgekit.models.hosted import phrases
from judgekit.models.hosted.prices_and_limits import count_tokens, texts
from judgekit.models.spec import TOKEN_LIMITS

Ending = Literal["finished", "cut_off", "filtered", "broken", "doubtful"]
"""A `doubtful` reply may be a passing fault. It counts as finished if it comes again and again."""

_FEWEST_KEPT = 250
"""No server cuts a prompt to fewer tokens than this."""


def ending(reply: Json) -> Ending:
    reason = str(reply.get("finish_reason") or "")
    native = str(reply.get("native_finish_reason") or reason)
    if any(map(phrases.ENDED_BY_FILTER.search, (reason, native))):
        return "filtered"
    if any(map(phrases.ENDED_BY_LIMIT.search, (reason, native))):
        return "cut_off"
    if any(map(phrases.ENDED_BY_FAULT.search, (reason, native))):
        return "broken"
    if _used_whole_limit(reply):
        return "cut_off"
    if is_blank(reply) and not reply.get("completion_tokens"):
        if not reason or reply.get("prompt_tokens") == 0:
            return "broken"
        # A stop string can end a reply before its first token.
        is_doubtful = not reply.get("sent", {}).get("stop")
    else:
        is_doubtful = bool(native) and not phrases.ENDED_NORMALLY.search(native)
    return "doubtful" if is_doubtful and not reply.get("confirmed") else "finished"


def finish_reason(reply: Json) -> str | None:
    """In the provider's own word."""
    return reply.get("native_finish_reason") or reply.get("finish_reason")


def is_blank(reply: Json) -> bool:
    return not any((reply.get(name) or "").strip() for name in ("text", "reasoning", "refusal"))


def _used_whole_limit(reply: Json) -> bool:
    """Some routes report every reply as finished. The count of tokens still shows the limit."""
    sent, written = reply.get("sent", {}), reply.get("completion_tokens", 0)
    limit = next((sent[name] for name in TOKEN_LIMITS if name in sent), None)
    if limit is None or written < limit:
        return False
    # An answer after more tokens than the limit shows that the limit leaves out reasoning.
    return written == limit or not (final_text(reply.get("text") or "") or "").strip()


def shows_reasoning(reply: Json, request: Json) -> bool:
    text = reply.get("text") or ""
    is_hidden = not text and "messages" in request and ending(reply) == "cut_off"
    is_apart = reply.get("reasoning") or reply.get("reasoning_tokens")
    return bool(is_hidden or is_apart or has_reasoning(text))


def ran_out_while_reasoning(reply: Json, request: Json) -> bool:
    is_unclosed = final_text(reply.get("text") or "") is None
    return is_unclosed or (ending(reply) == "cut_off" and shows_reasoning(reply, request))


def was_prompt_cut(reply: Json, request: Json, model: str) -> bool:
    """Whether the server read fewer tokens than any tokeniser would make of the prompt."""
    read = reply.get("prompt_tokens", 0)
    if read < _FEWEST_KEPT:
        return False
    fewest = sum(max(len(text.split()), len(text) // 8) for text in texts(request))
    if read < 0.8 * fewest:
        return bool(read < 0.8 * count_tokens(request, model))
    # A smaller loss shows when the count is the size of a usual window, give or take its markers.
    window = 2 ** (read + 4).bit_length() // 2
    is_at_window = window >= 1024 and read <= window + 8
    return bool(is_at_window and read < 0.9 * count_tokens(request, model))


def has_lost_probability(reply: Json) -> bool:
    """Whether a written word's probability was replaced by that of a rarer token with its text.

    Alternatives come likeliest first. Where that happened, the first is not the likeliest.
    """
    return any(
        next(iter(alternatives), None) == token
        and token.strip().isalnum()
        and alternatives[token] < max(alternatives.values())
        and sum(map(math.exp, alternatives.values())) < 0.9
        for token, alternatives in reply.get("logprobs", ())
    )
