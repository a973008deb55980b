"""A model as the user names it: its alias, endpoint, key, parameters and system prompt."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.core.signature import Signature
from judgekit.models.endpoints import SECRET_NAME
from judgekit.models.protocol import Message, Prompt
from judgekit.options.declare import pairs

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_RESERVED = {
    *("model", "messages", "prompt", "stream", "n", "best_of", "echo", "fallbacks"),
    *("api_base", "base_url", "timeout", "max_retries", "num_retries", "drop_params"),
}


@dataclass(frozen=True)
class ModelSpec:
    name: str
    api_base: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    """Sent to the provider with every request, in place of judgekit's own values."""
    chat: bool | None = None
    """Whether to prompt with a conversation or with one text. None leaves it to the model."""
    alias: str | None = None
    api_key_env: str | None = None
    """The environment variable that holds the key, in place of the provider's usual one."""
    system_prompt: str | None = None
    version: str | None = None
    """The user's own name for the model's state. Replies stored under another are not reused."""

    @property
    def system(self) -> str:
        """What the model is called in rows and scores."""
        return self.alias or self.name

    def with_system_prompt(self, prompt: Prompt) -> Prompt:
        if not self.system_prompt:
            return prompt
        if isinstance(prompt, str):
            return f"{self.system_prompt}\n\n{prompt}"
        return (Message("system", self.system_prompt), *prompt)

    def signature(self) -> Signature:
        """What this model's own settings change in its requests."""
        sent = {name: self.params.get(name) for name in ("temperature", *TOKEN_LIMITS)}
        others = {name: value for name, value in self.params.items() if name not in sent}
        return Signature.of(
            temperature=sent["temperature"],
            max_tokens=sent["max_tokens"] or sent["max_completion_tokens"],
            params=fingerprint(others) if others else None,
            chat=self.chat,
            system_prompt=self.system_prompt and fingerprint(self.system_prompt),
        )


def parse_params(given: Sequence[str] | Mapping[str, Any]) -> dict[str, Any]:
    """A mapping keeps its types. In NAME=VALUE, the value is read as JSON, or else as text."""
    if isinstance(given, Mapping):
        params = dict(given)
    else:
        params = {name: _value(text) for name, text in pairs(given, "A parameter").items()}
    if reserved := sorted(_RESERVED & params.keys()):
        raise InputError(f"judgekit sets the parameter {reserved[0]!r} itself. Leave it out.")
    if any(map(SECRET_NAME.search, re.findall(r'"([\w-]+)": ', json.dumps(params)))):
        raise InputError("Parameters are stored with the run. Put keys in the environment.")
    for name in TOKEN_LIMITS:
        if not (isinstance(limit := params.get(name, 1), int) and limit > 0):
            raise InputError(f"The parameter {name} takes a whole number above 0, not {limit!r}.")
    return params


def _value(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text
