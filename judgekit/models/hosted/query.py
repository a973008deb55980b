"""Sending the query string of an API base through litellm, which would add its route after it."""

import os
from typing import Any

from judgekit.models.endpoints import split_query
from judgekit.models.entries import Json


def query_settings(provider: str, settings: Json) -> Json:
    """Changes to litellm's settings: the bare address, and a `client` that adds the query."""
    address, query = split_query(settings["api_base"])
    if address is None or not query or provider == "azure":  # litellm reads Azure's query itself.
        return {}
    if provider in ("openai", "litellm_proxy"):
        from openai import AsyncOpenAI

        key = settings.get("api_key") or os.environ.get(f"{provider.upper()}_API_KEY") or "none"
        sdk = AsyncOpenAI(api_key=key, base_url=address, default_query=query, max_retries=0)
        return {"api_base": address, "client": sdk}

    from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

    async def add_query(request: Any) -> None:
        request.url = request.url.copy_merge_params(query)

    if provider == "anthropic":
        address = address.removesuffix("/v1")
    return {"api_base": address, "client": AsyncHTTPHandler(event_hooks={"request": [add_query]})}
