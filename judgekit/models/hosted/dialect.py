"""Fitting a request to what one model accepts, from litellm's table and from its own refusals."""

import re
from dataclasses import dataclass, replace
from typing import Any

from judgekit.core.errors import InputError
from judgekit.models.entries import Json
from judgekit.models.hosted import endings, phrases
from judgekit.models.hosted.faults import CallError
from judgekit.models.hosted.prices_and_limits import count_tokens, most_tokens, texts
from judgekit.models.spec import TOKEN_LIMITS

REASONING_ROOM = 16_384

_SMALL_LIMIT = 2048
"""An output limit that nearly every service accepts."""
_FEW_ALTERNATIVES = 5
"""The number of log-probabilities a token that nearly every service accepts."""


def output_limit(body: Json) -> int:
    return int(next(body[name] for name in TOKEN_LIMITS if name in body))


@dataclass(frozen=True)
class _Concessions:
    """What judgekit gives up so that a request is accepted."""

    left_out: frozenset[str] = frozenset()
    most_alternatives: int | None = None
    most_output: int | None = None


class Dialect:
    """`body` changes as it learns. A request is sent again exactly when its body has changed.

    After a refusal, a simpler form is tried for that prompt alone. Other prompts get the form
    only once it has been accepted, so one odd item cannot change how the rest are asked.
    """

    def __init__(self, name: str, params: Json, listed: Json, window: int | None) -> None:
        self._name, self._params, self._listed = name, params, listed
        self._window = window
        self.sets_limit = params.keys().isdisjoint(TOKEN_LIMITS)
        self._limit_name = "max_tokens"
        self._reasons = _reasons(name, params, listed)
        self._settled = _Concessions()
        self._trials: dict[tuple[str, ...], _Concessions] = {}
        self._largest_total = 0
        """Of prompt and output limit together, among requests whose limit had to be lowered."""
        self._accepted_names: set[str] = set()
        self._accepted_limit = 0

    def body(self, request: Json) -> Json:
        if "echo" in request:
            scoring = {"prompt": request["prompt"], "echo": True, "logprobs": 1, "max_tokens": 1}
            return self._params | scoring
        trial = self._trials.get(tuple(texts(request)), _Concessions())
        left_out = self._settled.left_out | trial.left_out
        most = trial.most_alternatives or self._settled.most_alternatives
        body: Json = {name: request[name] for name in ("messages", "prompt") if name in request}
        body |= {
            name: value
            for name, value in self._asked(request, most).items()
            if name.removeprefix("top_") not in left_out
        }
        if self.sets_limit:
            body[self._limit_name] = self._limit(request, trial.most_output)
        return body | self._params

    def record(self, request: Json, body: Json) -> Json:
        """What a stored reply says of how it was asked for."""
        sent = {name: value for name, value in body.items() if name not in ("messages", "prompt")}
        if "echo" in request:
            return {"sent": sent}
        # Stop strings are applied to the reply in any case.
        left_out = [name for name in self._asked(request) if name not in (*body, "stop")]
        has_room = self.sets_limit and output_limit(body) > request["max_tokens"]
        return {"sent": sent, "left_out": left_out, "reasoning_room": has_room}

    def learn_from_error(self, error: CallError, body: Json) -> None:
        """Raises InputError if the user's own parameter is refused, as every call would be."""
        if error.status in (None, 401, 402, 429) or error.kind == "filtered":
            return
        if found := phrases.WINDOW.search(error.text):
            self._window = min(self._window or int(found[1]), int(found[1]))
            if not self.sets_limit and output_limit(body) >= self._window:
                raise self._refusal(next(name for name in TOKEN_LIMITS if name in body), error)
        if error.kind == "too_long":
            return
        ours = [name for name in self._optional(body) if _is_named(name, error.text)]
        if ours:
            self._give_up(ours[0], body, error)
        elif error.kind != "refused_request":
            return
        elif "max_tokens" in body.keys() - self._params and "max_completion_tokens" in error.text:
            self._limit_name = "max_completion_tokens"
        elif not self._accepted_names:
            for name in sorted(self._params):
                if _is_named(name, error.text):
                    raise self._refusal(name, error)

    def try_simpler(self, error: CallError, request: Json, body: Json) -> None:
        """For a refusal that names no cause: give up something that judgekit itself added."""
        if "echo" in request or error.kind not in ("refused_request", "too_long"):
            return
        limit = output_limit(body)
        has_room = self.sets_limit and limit > request["max_tokens"]
        # Temperature and seed change the answer, so they stay unless the error names them.
        suspects = {"stop", "logprobs"} - self._accepted_names
        harmless = [name for name in self._optional(body) if name in suspects]
        if has_room and (error.kind == "too_long" or phrases.ABOUT_SIZE.search(error.message)):
            self._try(body, most_output=2 ** ((limit - 1).bit_length() - 1))
        elif error.kind == "too_long":
            return
        elif harmless:
            self._give_up(harmless[0], body, error)
        elif has_room and limit > max(_SMALL_LIMIT, self._accepted_limit):
            self._try(body, most_output=_SMALL_LIMIT)

    def learn_from_reply(self, reply: Json, request: Json) -> bool:
        """Whether reasoning used up the tokens that were meant for the answer."""
        self._reasons = self._reasons or endings.shows_reasoning(reply, request)
        return endings.ran_out_while_reasoning(reply, request)

    def gives_more_room(self, request: Json, sent: Json) -> bool:
        """Whether the request would get further now than it did as `sent`."""
        body = self.body(request)
        return output_limit(body) > output_limit(sent) or "stop" in sent.keys() - body.keys()

    def accepted(self, body: Json) -> None:
        """Whatever was given up to have this body accepted holds for other prompts too."""
        self._accepted_names |= body.keys()
        self._accepted_limit = max(self._accepted_limit, output_limit(body))
        if (trial := self._trials.get(tuple(texts(body)))) is None:
            return
        settled = self._settled
        if trial.most_output:
            total = count_tokens(body, self._name) + trial.most_output
            self._largest_total = max(self._largest_total, total)
        self._settled = _Concessions(
            settled.left_out | trial.left_out,
            trial.most_alternatives or settled.most_alternatives,
            max(settled.most_output or 0, trial.most_output or 0) or None,
        )

    def _refusal(self, parameter: str, error: CallError) -> InputError:
        return InputError(
            f"{self._name} refuses the parameter {parameter!r} ({error}). "
            "Change it or leave it out."
        )

    def _optional(self, body: Json) -> list[str]:
        ours = set() if "echo" in body else body.keys() - self._params
        return [name for name in phrases.OPTIONAL_PARAMETERS if name in ours]

    def _give_up(self, name: str, body: Json, error: CallError) -> None:
        count = int(body.get("top_logprobs") or body["logprobs"]) if name == "logprobs" else 0
        named = [int(number) for number in re.findall(r"(?<![\w.-])\d+\b", error.message)]
        fewer = [number for number in named or [_FEW_ALTERNATIVES] if 2 <= number < count]
        if fewer or count > _FEW_ALTERNATIVES:
            self._try(body, most_alternatives=max(fewer, default=_FEW_ALTERNATIVES))
        else:
            trial = self._trials.get(tuple(texts(body)), _Concessions())
            self._try(body, left_out=trial.left_out | {name})

    def _try(self, body: Json, **concessions: Any) -> None:
        prompt = tuple(texts(body))
        self._trials[prompt] = replace(self._trials.get(prompt, _Concessions()), **concessions)

    def _asked(self, request: Json, most_alternatives: int | None = None) -> Json:
        asked: Json = {"temperature": request["temperature"]}
        if "seed" in request:
            asked["seed"] = request["seed"] + request.get("attempt", 0)
        if top := request.get("top_logprobs"):
            top, is_chat = min(top, most_alternatives or top), "messages" in request
            asked |= {"logprobs": True, "top_logprobs": top} if is_chat else {"logprobs": top}
        if stop := self._stop_strings(request):
            asked["stop"] = stop
        return asked

    def _stop_strings(self, request: Json) -> list[str]:
        """A stop string would end the reasoning too, so an unknown chat model gets none."""
        is_plain = self._listed and not self._listed.get("supports_reasoning")
        if self._reasons or not (is_plain or "prompt" in request):
            return []
        # A chat reply may open with a blank line, and Anthropic refuses blank stop strings.
        usable = [stop for stop in request.get("stop", ()) if stop.strip() or "prompt" in request]
        return usable[:4]

    def _limit(self, request: Json, most: int | None) -> int:
        """The tokens for the answer, plus room for reasoning if the model needs it."""
        answer: int = request["max_tokens"]
        if not self._reasons:
            return answer
        thinking = self._params.get("thinking")
        budget = thinking.get("budget_tokens", 0) if isinstance(thinking, dict) else 0
        limit = answer + max(REASONING_ROOM, budget)
        limit = min(limit, self._listed.get("max_output_tokens") or limit)
        if most is None and (most := self._settled.most_output):
            # The limit may have been lowered for a much longer prompt than this one.
            left = self._largest_total - count_tokens(request, self._name)
            most = left if left >= 2 * most else most
        if self._window and most_tokens(request) + limit > self._window:
            # The server counts with another tokeniser, so leave a margin.
            limit = min(limit, self._window - count_tokens(request, self._name) * 3 // 2 - 64)
        return max(answer, min(limit, most or limit))


def _is_named(parameter: str, text: str) -> bool:
    """litellm renames parameters for the provider, whose error then uses the other name."""
    spellings = rf"\b{re.escape(parameter).replace('_', '_?')}\b"
    pattern = phrases.OPTIONAL_PARAMETERS.get(parameter) or re.compile(spellings, re.IGNORECASE)
    return bool(pattern.search(text))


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
