"""From a request to what is stored of it, and from OpenAI's response format to a reply."""

import json
import math
from collections.abc import Iterable

from judgekit.core.final_text import join_parts
from judgekit.models.entries import Json
from judgekit.models.hosted import endings
from judgekit.models.hosted.faults import CallError
from judgekit.models.protocol import Generation, Prompt

IMPOSSIBLE = -9999.0
"""OpenAI's stand-in for a log-probability of minus infinity, which JSON cannot hold."""


def as_text(prompt: Prompt) -> str:
    return prompt if isinstance(prompt, str) else "\n\n".join(turn.content for turn in prompt)


def prompt_fields(prompt: Prompt, *, as_chat: bool) -> Json:
    if not as_chat:
        return {"prompt": _sendable(as_text(prompt))}
    turns = [("user", prompt)] if isinstance(prompt, str) else prompt
    return {"messages": [{"role": role, "content": _sendable(text)} for role, text in turns]}


def _sendable(text: str) -> str:
    """An answer cut in the middle of an emoji holds a lone surrogate, which UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def request_fields(generation: Generation, *, as_chat: bool) -> Json:
    """What was asked for, before any provider's limits apply. It is the cache key."""
    optional = {
        "stop": list(generation.stop),
        "top_logprobs": generation.top_logprobs,
        "attempt": generation.attempt,
    }
    return {
        **prompt_fields(generation.prompt, as_chat=as_chat),
        "max_tokens": generation.max_tokens,
        "temperature": float(generation.temperature),
        **({"seed": generation.seed} if generation.temperature else {}),
        **{name: value for name, value in optional.items() if value},
    }


def read_response(response: Json, request: Json) -> Json:
    """The reply to store. Raises CallError if the response holds no answer."""
    try:
        _raise_error_inside(response)
        choice, usage = response["choices"][0], response.get("usage") or {}
        _raise_error_inside(choice)
        fields = _read_echo(choice, usage, request["echo"]) if "echo" in request else _read(choice)
        fields |= {"model": response.get("model"), **_read_usage(usage)}
    except (LookupError, TypeError, AttributeError):
        raise CallError(None, f"The response is not a completion: {str(response)[:200]}") from None
    reply = {name: value for name, value in fields.items() if value is not None}
    # Of an echo only the prompt matters, so its one new token may be empty.
    ended = _read_ending(choice) | {"text": "echo"} if "echo" in request else reply
    if endings.ending(ended) == "broken":
        reason = endings.finish_reason(ended)
        is_empty = endings.is_blank(ended) and reason in (None, "stop")
        problem = "sent an empty reply" if is_empty else f"broke off the reply ({reason})"
        raise CallError(None, f"The server {problem}", reply=reply)
    return reply


def _raise_error_inside(part: Json) -> None:
    """A gateway that has already answered 200 puts the provider's error in the body."""
    error = part.get("error")
    if isinstance(error, dict) and isinstance(code := error.get("code"), int) and 400 <= code < 600:
        raise CallError(code, json.dumps(error, ensure_ascii=False))


def _read(choice: Json) -> Json:
    message = choice.get("message") or {"content": choice.get("text")}
    message = (message.get("provider_specific_fields") or {}) | {
        name: value for name, value in message.items() if value is not None
    }
    content = message.get("content")
    if not isinstance(content, str | list | None):
        raise TypeError
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return {
        "text": join_parts(content) if isinstance(content, list) else content,
        "reasoning": reasoning and join_parts(reasoning),
        "refusal": message.get("refusal") and join_parts(message["refusal"]),
        **_read_ending(choice),
        "logprobs": _read_logprobs(choice.get("logprobs") or {}) or None,
    }


def _read_ending(choice: Json) -> Json:
    """litellm and OpenRouter report many endings as "stop", and keep the true one apart."""
    reason = choice.get("finish_reason")
    native = ((choice.get("provider_specific_fields") or {}) | choice).get("native_finish_reason")
    stated = endings.stated_ending
    says_more = native and stated(str(native)) != stated(str(reason or ""))
    return {"finish_reason": reason, "native_finish_reason": native if says_more else None}


def _read_usage(usage: Json) -> Json:
    details = (usage.get(f"{part}_tokens_details") or {} for part in ("prompt", "completion"))
    counts = {
        name: int(count)
        for part in (*details, usage)
        for name, count in part.items()
        if isinstance(count, int | float) and count >= 0
    }
    read, written = counts.get("prompt_tokens"), counts.get("completion_tokens")
    writes = counts.get("cache_write_tokens") or counts.get("cache_creation_input_tokens", 0)
    reads = counts.get("cached_tokens") or counts.get("cache_read_input_tokens", 0)
    reasoning = counts.get("reasoning_tokens", 0)
    if read and written is not None:
        # A part that is larger than its whole was counted apart, and is billed all the same.
        read += reads + writes if reads + writes > read else 0
        written += reasoning if reasoning > written else 0
        written = max(written, counts.get("total_tokens", 0) - read)
    return {
        "prompt_tokens": read,
        "completion_tokens": written,
        "reasoning_tokens": counts.get("reasoning_tokens"),
        "cache_write_tokens": writes or None,
    }


def _read_logprobs(logprobs: Json) -> list[tuple[str, dict[str, float]]]:
    if logprobs.get("content"):
        return [
            (
                at["token"],
                _summed((top["token"], top["logprob"]) for top in at.get("top_logprobs") or [at]),
            )
            for at in logprobs["content"]
        ]
    tokens, alternatives = logprobs.get("tokens") or [], logprobs.get("top_logprobs") or []
    return [(token, _summed(top.items())) for token, top in zip(tokens, alternatives, strict=False)]


def _summed(alternatives: Iterable[tuple[str, float | None]]) -> dict[str, float]:
    """Likeliest first. Different tokens can have the same text, and their probabilities add up."""
    totals: dict[str, float] = {}
    for text, given in alternatives:
        value = IMPOSSIBLE if given is None else max(given, IMPOSSIBLE)
        if text in totals:
            low, high = sorted((value, totals[text]))
            value = min(0.0, high + math.log1p(math.exp(low - high)))
        totals[text] = value
    return dict(sorted(totals.items(), key=lambda pair: -pair[1]))


def _read_echo(choice: Json, usage: Json, tail: int) -> Json:
    """The last `tail` tokens of the prompt, and how many come before them."""
    logprobs = choice.get("logprobs") or {}
    tokens, values = logprobs.get("tokens") or [], logprobs.get("token_logprobs") or []
    echoed = [
        (token, value and max(value, IMPOSSIBLE))
        for token, value in zip(tokens, values, strict=False)
    ][: max(0, len(tokens) - usage.get("completion_tokens", 1))]
    return {"skipped": max(0, len(echoed) - tail), "echoed": echoed[-tail:]}
