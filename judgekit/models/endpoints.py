"""Which address a model is called at, and keeping credentials out of all that is stored."""

import os
import re
from base64 import b64encode
from urllib.parse import unquote, urlsplit

from judgekit.core.errors import InputError

SECRET_NAME = re.compile(
    r"(api|access|subscription).?key|^key$|secret|password|credential|authorization"
    r"|(access|ad|api|auth|hf|session).?token$|^token$|^sig$",
    re.IGNORECASE,
)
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
    return address.rstrip("/")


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


def public_url(url: str) -> str:
    """A URL without its user name, password or key."""
    address, _, query = _LOGIN.sub("", url).partition("?")
    kept = [
        part for part in query.split("&") if part and not SECRET_NAME.search(part.split("=")[0])
    ]
    return f"{address}?{'&'.join(kept)}" if kept else address


def is_loopback(url: str | None) -> bool:
    host = urlsplit(url or "").hostname or ""
    return bool(re.fullmatch(r"localhost|::1|0\.0\.0\.0|127(\.\d+){3}", host))


def scrub(text: str) -> str:
    """A provider's message without keys, which some of them quote back."""
    for name, value in os.environ.items():
        if len(value) >= 8 and SECRET_NAME.search(name):
            text = text.replace(value, "[key]")
    text = re.sub(r"https?://[^\s'\"]+", lambda url: public_url(url[0]), text)
    return re.sub(r"\bsk-[\w*-]{6,}|(?<=Bearer )\S+|(?<=Basic )[\w+/=]{8,}", "[key]", text)
