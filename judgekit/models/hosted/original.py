"""The response as the provider sent it, for what litellm loses when it translates one."""

import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from judgekit.models.entries import Json

UNLOGGED = ("cohere", "cohere_chat")
"""For these providers, litellm does not show the response to a logging function."""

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
        """Put back the provider's own finish reason, and content that came as parts."""
        response = self._parsed()
        with suppress(LookupError, TypeError, AttributeError):
            choice = translated["choices"][0]
            if "choices" not in response:
                if reason := next(filter(None, map(response.get, _REASON_FIELDS)), None):
                    choice["native_finish_reason"] = reason
                return translated
            sent = response["choices"][0]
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


def listening_client() -> Any:
    """An HTTP client for litellm that gives each response to the call's `Original`."""
    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    async def keep(response: Any) -> None:
        await response.aread()
        _current.get().keep({"original_response": response.text})

    return AsyncHTTPHandler(event_hooks={"response": [keep]})
