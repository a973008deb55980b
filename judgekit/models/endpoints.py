"""Which address a model is called at, and keeping credentials out of all that is stored."""

import hashlib
import os
import re
from base64 import b64encode
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlsplit

from judgekit.core.errors import InputError

SECRET_NAME = re.compile(
    r"(api|access|subscription).?key|^key$|secret|password|credential|authorization"
    r"|(access|ad|api|auth|hf|session).?token$|^token$|^sig$",
    re.IGNORECASE,
)
_KEY_PARAMETER = re.compile(
    r"(key|token|auth|signature|passwd|pwd|jwt|bearer)$|^(x-)?code$", re.IGNORECASE
)
_HARMLESS_PARAMETER = re.compile(r"(api[-_]?)?version=[\w.-]*", re.IGNORECASE)
_HIDDEN = re.compile(r"([^=]*=)?hidden-[\da-f]{10}")
_SHORTEST_KEY = 8
_keys_in_use: set[str] = set()
"""Keys from an address or from a variable that the user named, for `scrub` to hide."""

_LOGIN = re.compile(r"(?<=://)([^/]*)@")
_URL = re.compile(r"https?://([^/]*@)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?([/?]\S*)?", re.IGNORECASE)


def find_endpoint(provider: str, api_base: str | None) -> str | None:
    """The address given, or else the one in the environment; None for the provider's own.

    It is handed to the client explicitly, so the cache key names the address really used.
    """
    address = api_base or next(filter(None, map(os.environ.get, _variables(provider))), None)
    if address is None:
        return None
    if not _URL.fullmatch(address):
        # Not quoted, as a password in a malformed URL cannot be told from the rest.
        raise InputError("The API base is not a URL. It looks like http://localhost:8000/v1.")
    for part in address.partition("?")[2].split("&"):
        value = part.split("=", 1)[-1]
        if len(value) >= _SHORTEST_KEY and not _HARMLESS_PARAMETER.fullmatch(part):
            _keys_in_use.update(
                (value, unquote(value), unquote_plus(value), quote(unquote(value), safe=""))
            )
    return address.rstrip("/")


def read_key(variable: str) -> str | None:
    """The key in a variable that the user named. `scrub` hides it, whatever the name is."""
    key = os.environ.get(variable) or None
    if key and len(key) >= 4:
        _keys_in_use.add(key)
    return key


def _variables(provider: str) -> list[str]:
    """litellm's names for a provider's address, in its order of precedence."""
    stem = re.sub(r"^TEXT-COMPLETION-|_(CHAT|TEXT)$", "", provider.upper())
    if stem == "OPENAI":
        return ["OPENAI_BASE_URL", "OPENAI_API_BASE"]
    alias = {"HUGGINGFACE": "HF", "FIREWORKS_AI": "FIREWORKS", "VERTEX_AI": "VERTEXAI"}
    stems = (alias.get(stem, stem), stem)
    return [f"{name}_{suffix}" for name in stems for suffix in ("API_BASE", "BASE_URL")]


def split_login(url: str | None) -> tuple[str | None, dict[str, str]]:
    """A URL without its user:password@, and the header that carries them instead."""
    login = _LOGIN.search(url or "")
    if url is None or login is None:
        return url, {}
    encoded = b64encode(unquote(login[1]).encode()).decode()
    return _LOGIN.sub("", url, count=1), {"Authorization": f"Basic {encoded}"}


def split_query(url: str | None) -> tuple[str | None, dict[str, str]]:
    """A URL without its query string, and the query. A client adds its route between the two."""
    if url is None or "?" not in url:
        return url, {}
    address, _, query = url.partition("?")
    # A "+" in a pasted key is a plus sign, not a space.
    return address.rstrip("/"), dict(parse_qsl(query.replace("+", "%2B"), keep_blank_values=True))


@lru_cache(maxsize=256)
def public_url(url: str) -> str:
    """A URL that is safe to store and show: it has no user name, password or key."""
    address, _, query = _LOGIN.sub("", url).partition("?")
    kept = list(filter(None, map(_public_parameter, query.split("&"))))
    return f"{address}?{'&'.join(kept)}" if kept else address


def _public_parameter(part: str) -> str | None:
    """A key is left out, so that a new key finds the same replies.

    Any other parameter may be a key too, or may choose the model. A digest hides its value and
    still keeps the replies of two values apart.
    """
    name, equals, value = part.partition("=")
    if not part or _HARMLESS_PARAMETER.fullmatch(part) or _HIDDEN.fullmatch(part):
        return part
    if SECRET_NAME.search(name) or (_KEY_PARAMETER.search(name) and len(value) >= _SHORTEST_KEY):
        return None
    digest = hashlib.pbkdf2_hmac("sha256", part.encode(errors="replace"), b"judgekit", 20_000)
    # A key can also stand alone, with no name, and end in "=".
    return f"{name + equals if value.strip('=') else ''}hidden-{digest.hex()[:10]}"


def redact(stored: Any) -> Any:
    """Stored JSON in which each `endpoint` and API base is public, as older files' may not be."""
    if isinstance(stored, str):
        return public_url(stored) if _URL.fullmatch(stored) else stored
    if isinstance(stored, list):
        return [item if isinstance(item, str) else redact(item) for item in stored]
    if isinstance(stored, dict):
        return {
            name: redact(value)
            if name.endswith(("endpoint", "api_base")) or not isinstance(value, str)
            else value
            for name, value in stored.items()
        }
    return stored


def is_loopback(url: str | None) -> bool:
    host = urlsplit(url or "").hostname or ""
    return bool(re.fullmatch(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}", host))


def scrub(text: str) -> str:
    """A provider's message without keys, which some of them quote back."""
    text = re.sub(r"https?://[^\s'\"]+", lambda url: public_url(url[0]), text)
    in_environment = (
        value
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_KEY and SECRET_NAME.search(name)
    )
    for key in sorted({*_keys_in_use, *in_environment}, key=len, reverse=True):
        text = text.replace(key, "[key]")
    return re.sub(r"\bsk-[\w*-]{6,}|(?<=Bearer )\S+|(?<=Basic )[\w+/=]{8,}", "[key]", text)
