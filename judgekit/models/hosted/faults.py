"""Telling apart the errors to retry, those of one item, and those that must stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

from judgekit.models.endpoints import scrub
from judgekit.models.protocol import Failure

Kind = Literal["transport", "too_long", "filtered", "refused_request", "fatal"]

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|usage.limit|spend.limit|billing_(hard|not|error)", re.I
)
_TOO_LONG = re.compile(
    r"context.?(length|window|size)|prompt is too long|request.too.large|max(imum)?.model.len"
    r"|exceeds the maximum number of tokens|input is too long",
    re.I,
)
_FILTERED = re.compile(
    r"content.?(policy|filter|management)|safety system|flagged|moderation", re.I
)
_ADVICE = {
    401: "Check its key",
    402: "Add credit",
    403: "Check that the key may use this model",
    404: "Check the model's name and its API base, which usually ends in /v1",
    405: "Check its API base, which usually ends in /v1",
}
LONGEST_WAIT = 600
"""Seconds. A provider that asks for more has run out for the hour or the day."""


class CallError(Exception):
    """A call that brought no reply. `status` is None when no HTTP answer came."""

    def __init__(
        self,
        status: int | None,
        text: str,
        headers: Mapping[str, str] | None = None,
        *,
        unreachable: bool = False,
    ) -> None:
        self.status = status
        self.text = " ".join(scrub(text).split())
        self.retry_after = _retry_after(headers or {})
        self.unreachable = unreachable
        """No connection was made, so nothing can have been billed."""
        super().__init__(f"HTTP {status}: {self._message()}" if status else self._message())

    @property
    def kind(self) -> Kind:
        status = self.status
        if status is None or status in (408, 409) or status >= 500:
            return "transport"
        if status == 429 and "request too large" in self.text.lower():
            return "too_long"  # One request holds more tokens than a whole minute allows.
        if status in (400, 403) and _FILTERED.search(self.text):
            return "filtered"
        if status in _ADVICE or _NO_CREDIT.search(self.text) or self.retry_after > LONGEST_WAIT:
            return "fatal"
        if status == 429:
            return "transport"
        return "too_long" if status == 413 or _TOO_LONG.search(self.text) else "refused_request"

    @property
    def advice(self) -> str:
        if self.retry_after > LONGEST_WAIT:
            return f"Wait {self.retry_after / 60:.0f} minutes"
        return _ADVICE.get(self.status or 0, "Add credit or raise the account's limit")

    def failure(self) -> Failure:
        kind = self.kind
        return Failure("not_called" if kind == "fatal" else kind, str(self))

    def _message(self) -> str:
        """The provider's own sentence, without the wrapping that clients put round it."""
        quoted = re.search(r"""["']message["']: ?(["'])((?:\\.|(?!\1).)*)\1""", self.text)
        bare = re.sub(r"^(litellm\.\w+: |\w+(Error|Exception)(:| -) )+", "", self.text)
        return (quoted[2] if quoted else bare)[:400].rstrip(".")


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds, from either header and from a number or a date; 0 if none is given."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0.0
