"""The response as the provider sent it, for what litellm loses when it translates one."""

import json
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from judgekit.models.entries import Json

_REASON_FIELDS = ("stop_reason", "stopReason", "finish_reason", "done_reason")
_current: ContextVar["Original"] = ContextVar("original")


class Original:
    """Make one for each call, in the task that makes the call."""

    def __init__(self) -> None:
        self._text: object = None
        _current.set(self)

    def keep(self, details: Json) -> None:
        """litellm's `logger_fn`, which it calls before and after the request."""
        if isinstance(text := details.get("original_response"), str):
            self._text = text

    def in_openai_format(self) -> Json | None:
        """litellm fails on some responses that are valid, such as content given as parts."""
        response = self._parsed()
        return response if response.keys() & {"choices", "error"} else None

    def correct(self, translated: Json) -> Json:
        """Put back the provider's own finish reason, error and content, and its lack of counts."""
        response = self._parsed()
        with suppress(LookupError, TypeError, AttributeError):
            choice = translated["choices"][0]
            if "choices" not in response:
                if reason := next(filter(None, map(response.get, _REASON_FIELDS)), None):
                    choice["native_finish_reason"] = reason
                return translated
            sent = response["choices"][0]
            choice["error"] = sent.get("error")
            if (response.get("usage") or {}).get("completion_tokens") is None:
                translated["usage"] = response.get("usage")
            if not sent.get("finish_reason"):
                choice["finish_reason"] = None
            if isinstance(sent["message"].get("content"), list):
                choice["message"] = sent["message"]
        return translated

    def _parsed(self) -> Json:
        with suppress(ValueError):
            if isinstance(self._text, str) and isinstance(found := json.loads(self._text), dict):
                return found
        return {}


@cache
def listen_to_cohere() -> None:
    """litellm logs no response of Cohere's, so take the finish reason where it is translated."""
    with suppress(ImportError, AttributeError):
        module: Any = import_module("litellm.llms.cohere.chat.v2_transformation")
        translate = module.map_finish_reason

        def keep_and_translate(reason: str) -> Any:
            if call := _current.get(None):
                call.keep({"original_response": json.dumps({"finish_reason": reason})})
            return translate(reason)

        module.map_finish_reason = keep_and_translate
