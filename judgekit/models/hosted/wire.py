"""From a request to what is stored of it, and from OpenAI's response format to a reply."""

from judgekit.core.final_text import extract_answer
from judgekit.models.entries import Json
from judgekit.models.hosted.faults import CallError
from judgekit.models.protocol import Generation, Prompt, Reply, Token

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
    """The reply to store. A response that holds none is an error to retry."""
    try:
        choice = response["choices"][0]
        usage = response.get("usage") or {}
        # litellm reports an aborted reply as a finished one, and keeps the truth aside.
        native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        if {native, choice.get("finish_reason")} & {"error", "abort"}:
            raise CallError(None, "The server gave up in the middle of the reply")
        fields = _read_echo(choice, usage, request["echo"]) if "echo" in request else _read(choice)
        fields |= {
            "model": response.get("model"),
            "prompt_tokens": usage.get("prompt_tokens"),
            "completion_tokens": usage.get("completion_tokens"),
            "reasoning_tokens": (usage.get("completion_tokens_details") or {}).get(
                "reasoning_tokens"
            ),
        }
    except (LookupError, TypeError, AttributeError):
        raise CallError(None, f"The response is no completion: {str(response)[:200]}") from None
    return {name: value for name, value in fields.items() if value is not None}


def _read(choice: Json) -> Json:
    message = choice.get("message") or {"content": choice["text"]}
    message = (message.get("provider_specific_fields") or {}) | {
        name: value for name, value in message.items() if value is not None
    }
    if not isinstance(message.get("content", ""), str):
        raise TypeError
    return {
        "text": message.get("content"),
        "reasoning": message.get("reasoning_content") or message.get("reasoning"),
        "refusal": message.get("refusal"),
        "finish_reason": choice.get("finish_reason"),
        "logprobs": _read_logprobs(choice.get("logprobs") or {}) or None,
    }


def _read_logprobs(logprobs: Json) -> list[tuple[str, dict[str, float]]]:
    if logprobs.get("content"):
        positions = [
            (at["token"], {top["token"]: top["logprob"] for top in at.get("top_logprobs") or [at]})
            for at in logprobs["content"]
        ]
    else:
        tokens, alternatives = logprobs.get("tokens") or [], logprobs.get("top_logprobs") or []
        positions = list(zip(tokens, alternatives, strict=False))
    return [
        (token, {text: max(value, IMPOSSIBLE) for text, value in alternatives.items()})
        for token, alternatives in positions
    ]


def _read_echo(choice: Json, usage: Json, tail: int) -> Json:
    """The last `tail` tokens of the prompt, and how many come before them."""
    logprobs = choice.get("logprobs") or {}
    tokens, values = logprobs.get("tokens") or [], logprobs.get("token_logprobs") or []
    echoed = [
        (token, value and max(value, IMPOSSIBLE))
        for token, value in zip(tokens, values, strict=False)
    ][: max(0, len(tokens) - usage.get("completion_tokens", 1))]
    return {"skipped": max(0, len(echoed) - tail), "echoed": echoed[-tail:]}


def to_reply(stored: Json, stop: tuple[str, ...]) -> Reply:
    text = stored.get("text") or ""
    raw = f"<think>{stored['reasoning']}</think>{text}" if stored.get("reasoning") else text
    if stored.get("refusal"):
        return Reply(raw or stored["refusal"], "")
    met_limit = stored.get("finish_reason") == "length"
    answer = extract_answer(raw, stop, met_limit)
    # Running on past a stop string that was not sent does not cut the answer off.
    is_cut = answer is None or (met_limit and answer == extract_answer(raw, (), met_limit))
    tokens = tuple(Token(*position) for position in stored.get("logprobs", ()))
    return Reply(raw, answer, is_cut, tokens or None)
