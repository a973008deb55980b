"""The two libraries that send requests, litellm and openai. Their own retries are turned off."""

import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Protocol

from judgekit.core.errors import InputError
from judgekit.models.endpoints import is_loopback, read_key, split_login, split_query
from judgekit.models.entries import Json
from judgekit.models.hosted import original, phrases
from judgekit.models.hosted.faults import CallError

_NO_KEY = "none"
_AZURE_SIGN_IN = (
    *("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"),
    *("AZURE_CLIENT_ID", "AZURE_CREDENTIAL"),
)


class Client(Protocol):
    def missing_keys(self) -> list[str]:
        """The environment variables that a call needs and that are not set."""

    def translate(self, body: Json) -> Json:
        """The body as the provider will get it. Raises CallError for what is sure to be refused."""

    async def send(self, body: Json) -> Json:
        """One request. The response is in OpenAI's format."""

    async def close(self) -> None: ...


@contextmanager
def call_errors() -> Iterator[None]:
    """Turn what either library raises into a CallError. litellm's errors extend openai's."""
    import openai

    try:
        yield
    except (openai.OpenAIError, ValueError) as error:
        raise _describe(error) from None


def _describe(error: Exception) -> CallError:
    """litellm rewrites some statuses and invents others, so look for the response behind it."""
    causes = list(_causes(error))
    for cause in causes:
        response = getattr(cause, "response", None)
        if response is not None and not type(cause).__module__.startswith("litellm"):
            return CallError(response.status_code, response.text, response.headers)
    if (status := getattr(error, "status_code", None)) in (400, 401):
        return CallError(status, str(error))  # litellm refused it before sending.
    if phrases.NO_SIGN_IN.search(str(error)):
        return CallError(401, str(error))  # litellm reports it as a fault of the server.
    # aiohttp's ClientConnectorError covers a refused connection, an unknown host and bad TLS.
    unreachable = any("ClientConnector" in type(cause).__name__ for cause in causes)
    told = [cause for cause in causes if type(cause).__module__.startswith("aiohttp")]
    text = re.sub(r" ssl:(<.*?>|\w+)", "", str((told or causes)[0]))
    return CallError(None, text, unreachable=unreachable)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


class OpenAIClient:
    """For `server/` models and for the Batch API."""

    def __init__(
        self, name: str, address: str | None, timeout: float, key_variable: str | None = None
    ) -> None:
        import openai

        self._openai = openai
        self._is_private = name.startswith("server/")
        self._model, self._address, self._timeout = name.partition("/")[2], address, timeout
        self._key_variable = key_variable

    @cached_property
    def sdk(self) -> Any:
        """Made on the event loop that uses it. A server is told nothing of the OpenAI account."""
        usual = "JUDGEKIT_SERVER_API_KEY" if self._is_private else "OPENAI_API_KEY"
        key = read_key(self._key_variable) if self._key_variable else os.environ.get(usual)
        address, login = split_login(self._address)
        address, query = split_query(address)
        sdk = self._openai.AsyncOpenAI(
            api_key=key or _NO_KEY,
            base_url=address,
            default_query=query,
            default_headers=login,
            timeout=self._timeout,
            max_retries=0,
            http_client=self._openai.DefaultAioHttpClient(),
        )
        if self._is_private:
            sdk.organization = sdk.project = None
        return sdk

    def missing_keys(self) -> list[str]:
        return _if_unset(self._key_variable)

    def translate(self, body: Json) -> Json:
        return {"model": self._model, **body}

    async def send(self, body: Json) -> Json:
        path = "/chat/completions" if "messages" in body else "/completions"
        with call_errors():
            # Plain JSON both ways: the SDK's typed methods cost more CPU than the call itself.
            content = await self.sdk.post(path, body=self.translate(body), cast_to=bytes)
            response: Json = json.loads(content.decode("utf-8", "replace"))
        return response

    async def close(self) -> None:
        if "sdk" in vars(self):
            await self.sdk.close()


class LitellmClient:
    def __init__(
        self,
        name: str,
        address: str | None,
        timeout: float,
        vouched: list[str],
        key_variable: str | None = None,
    ) -> None:
        """`vouched` names parameters to send although litellm does not list them for the model."""
        self._litellm = litellm = _import_litellm()
        try:
            self._model, self.provider, key, _ = litellm.get_llm_provider(name, api_base=address)
        except litellm.BadRequestError:
            raise InputError(
                f"Unknown model {name!r}. Name it with its provider (openai/gpt-4o-mini), or as "
                "server/NAME for your own server, or as hf/REPO_OR_PATH to run it here."
            ) from None
        self._name, self._vouched, self._key_variable = name, vouched, key_variable
        address, login = split_login(address)
        # litellm reads Azure's query itself.
        address, query = (address, {}) if self.provider == "azure" else split_query(address)
        if address and self.provider == "anthropic":
            address = address.removesuffix("/v1")  # litellm adds /v1/messages.
        self._settings: Json = {"api_base": address, "timeout": timeout, "max_retries": 0}
        if login:
            self._settings["extra_headers"] = login
        if vouched:
            self._settings["allowed_openai_params"] = vouched
        if key_variable:
            # Without a key of its own, litellm would send the provider's usual one.
            self._settings["api_key"] = read_key(key_variable) or _NO_KEY
        elif (login or (is_loopback(address) and self.provider != "azure")) and self.missing_keys():
            self._settings["api_key"] = _NO_KEY
        if address and query:
            from judgekit.models.hosted.query import QueryClient

            key = (
                self._settings.get("api_key")
                or key
                or os.getenv(f"{self.provider.upper()}_API_KEY")
            )
            self._settings["client"] = QueryClient(address, query, key or _NO_KEY)
        if self.provider.startswith("cohere"):
            original.listen_to_cohere()

    def missing_keys(self) -> list[str]:
        if self._key_variable:
            return _if_unset(self._key_variable)
        if "api_key" in self._settings:
            return []
        if self.provider == "azure":
            in_python = ("api_key", "azure_key", "enable_azure_ad_token_refresh")
            ways = (*map(vars(self._litellm).get, in_python), *map(os.getenv, _AZURE_SIGN_IN))
            return [] if any(ways) else ["AZURE_API_KEY"]
        # Cloud providers have ways to sign in that litellm's check does not know.
        if self.provider.startswith(("bedrock", "vertex", "sagemaker", "azure")):
            return []
        found = self._litellm.validate_environment(self._name)
        missing = [] if found["keys_in_environment"] else found["missing_keys"]
        return [name for name in missing if not name.endswith(("_BASE", "_VERSION"))]

    def translate(self, body: Json) -> Json:
        with call_errors():
            params = self._litellm.get_optional_params(
                model=self._model,
                custom_llm_provider=self.provider,
                allowed_openai_params=self._vouched,
                **body,
            )
        extra = params.pop("extra_body", None) or {}
        params.pop("stream", None)
        return {"model": self._model, "messages": body["messages"], **params, **extra}

    async def send(self, body: Json) -> Json:
        # litellm edits the messages that it is given, and these are part of the cache key.
        body = body | {"messages": [dict(message) for message in body["messages"]]}
        received = original.Original()
        try:
            with call_errors():
                response = await self._litellm.acompletion(
                    self._name, **body, **self._settings, logger_fn=received.keep
                )
        except CallError as error:
            if error.status is None and (readable := received.in_openai_format()):
                return readable
            raise
        return received.correct(response.model_dump(warnings=False))

    async def close(self) -> None:
        """litellm keeps its connections in a global, tied to an event loop that is about to end."""
        if "client" in self._settings:
            await self._settings["client"].close()
        await self._litellm.close_litellm_async_clients()
        self._litellm.in_memory_llm_clients_cache.flush_cache()


def _if_unset(variable: str | None) -> list[str]:
    return [variable] if variable and not os.environ.get(variable) else []


def _import_litellm() -> Any:
    # It would download tables on import, and read a .env file that can move the endpoint.
    for name in ("LOCAL_MODEL_COST_MAP", "LOCAL_ANTHROPIC_BETA_HEADERS", "OFFLINE_MODE"):
        os.environ.setdefault(f"LITELLM_{name}", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    os.environ.setdefault("LITELLM_LOG", "ERROR")
    import litellm

    litellm.suppress_debug_info = True
    # The openai SDK warns when content comes as parts, which judgekit reads itself.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")
    return litellm
