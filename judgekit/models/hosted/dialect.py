"""Fitting a request to what one model accepts, from litellm's table and from its own refusals."""

import re
from typing import Any

from judgekit.core.errors import InputError
from judgekit.models.entries import Json
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.prices_and_limits import count_tokens, most_tokens
from judgekit.models.spec import TOKEN_LIMITS

REASONING_ROOM = 16_384

_OPTIONAL = ("temperature", "seed", "stop", "logprobs", "top_logprobs")
_REFUSAL = re.compile(
    r"support|deprecated|only|not (allowed|permitted|enabled)|unrecogni|unknown|unexpected|cannot",
    re.IGNORECASE,
)


def output_limit(body: Json) -> int:
    return int(next(body[name] for name in TOKEN_LIMITS if name in body))


class Dialect:
    """`body` changes as it learns. A request is sent again exactly when its body has changed."""

    def __init__(self, name: str, params: Json, listed: Json, window: int | None) -> None:
        self._name, self._params, self._listed = name, params, listed
        self._window = window
        self._refused: set[str] = set()
        self._limit_name = "max_tokens"
        self._reasons = _reasons(name, params, listed)

    def body(self, request: Json) -> Json:
        if "echo" in request:
            scoring = {"prompt": request["prompt"], "echo": True, "logprobs": 1, "max_tokens": 1}
            return self._params | scoring
        body: Json = {name: request[name] for name in ("messages", "prompt") if name in request}
        body |= {name: value for name, value in self._asked(request) if name not in self._refused}
        if not any(name in self._params for name in TOKEN_LIMITS):
            body[self._limit_name] = request["max_tokens"] + self._room(request)
        return body | self._params

    def record(self, request: Json, body: Json) -> Json:
        """What a stored reply says of how it was asked for."""
        sent = {name: value for name, value in body.items() if name not in ("messages", "prompt")}
        if "echo" in request:
            return {"sent": sent}
        # Stop strings are applied to the reply in any case.
        left_out = [name for name, _ in self._asked(request) if name not in (*body, "stop")]
        has_room = (
            self._params.keys().isdisjoint(TOKEN_LIMITS)
            and output_limit(body) > request["max_tokens"]
        )
        return {"sent": sent, "left_out": left_out, "reasoning_room": has_room}

    def learn_from_error(self, error: CallError, body: Json) -> None:
        """Raises InputError if the user's own parameter is refused, as every call would be."""
        if error.kind == "too_long":
            found = re.search(r"maximum context length is (\d+)", error.text)
            self._window = self._window or (int(found[1]) if found else None)
        if error.kind != "refused_request":
            return
        named = {name for name in body if re.search(rf"\b{re.escape(name)}\b", error.text)}
        is_refusal = bool(_REFUSAL.search(error.text))
        ours = named - self._params.keys()
        if "max_tokens" in ours and "max_completion_tokens" in error.text:
            self._limit_name = "max_completion_tokens"
        elif is_refusal and (optional := ours.intersection(_OPTIONAL)):
            pair = {"logprobs", "top_logprobs"}
            self._refused |= optional | (pair if optional & pair else set())
        elif theirs := sorted(named & self._params.keys()):
            raise InputError(
                f"{self._name} refuses the parameter {theirs[0]!r} ({error}). "
                "Change it or leave it out."
            )

    def learn_from_reply(self, reply: Json, request: Json) -> bool:
        """Whether reasoning took the room of the answer."""
        text = reply.get("text") or ""
        met_limit = reply.get("finish_reason") == "length"
        is_unclosed = text.lstrip().startswith("<think>") and "</think>" not in text
        is_hidden = met_limit and not text and "messages" in request
        shows = reply.get("reasoning") or reply.get("reasoning_tokens") or "</think>" in text
        if has_reasoned := bool(is_unclosed or is_hidden or shows):
            self._reasons = True
        return has_reasoned and (met_limit or is_unclosed)

    def _asked(self, request: Json) -> list[tuple[str, Any]]:
        asked: Json = {"temperature": request["temperature"]}
        if "seed" in request:
            asked["seed"] = request["seed"] + request.get("attempt", 0)
        if top := request.get("top_logprobs"):
            is_chat = "messages" in request
            asked |= {"logprobs": True, "top_logprobs": top} if is_chat else {"logprobs": top}
        if stop := self._stop_strings(request):
            asked["stop"] = stop
        return list(asked.items())

    def _stop_strings(self, request: Json) -> list[str]:
        """A stop string would end the reasoning too, so an unknown chat model gets none."""
        is_plain = "prompt" in request or (
            self._listed and not self._listed.get("supports_reasoning")
        )
        if self._reasons or not is_plain:
            return []
        # A chat reply may open with a blank line, and Anthropic refuses blank stop strings.
        usable = [stop for stop in request.get("stop", ()) if stop.strip() or "prompt" in request]
        return usable[:4]

    def _room(self, request: Json) -> int:
        if not self._reasons:
            return 0
        thinking = self._params.get("thinking")
        budget = thinking.get("budget_tokens", 0) if isinstance(thinking, dict) else 0
        answer = request["max_tokens"]
        limit = answer + max(REASONING_ROOM, budget)
        limit = min(limit, self._listed.get("max_output_tokens") or limit)
        if self._window and most_tokens(request) + limit > self._window:
            # The count is by another tokeniser than the server's, hence the margin.
            limit = min(limit, self._window - count_tokens(request, self._name) * 3 // 2 - 64)
        return int(max(0, limit - answer))


def _reasons(name: str, params: Json, listed: Json) -> bool:
    """Whether it is known beforehand that the model will reason."""
    effort = params.get("reasoning_effort", listed.get("default_reasoning_effort"))
    if "thinking" in params:
        return bool(params["thinking"] != {"type": "disabled"})
    if effort is not None:
        return bool(effort != "none")
    if "claude" in name:
        return bool(listed.get("thinking_on_by_default") or listed.get("thinking_always_on"))
    return bool(listed.get("supports_reasoning"))
