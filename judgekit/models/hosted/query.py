"""Sending the query string of an API base through litellm, which would add its route after it."""

from typing import Any

from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler
from openai import AsyncOpenAI


class QueryClient(AsyncHTTPHandler):  # type: ignore[misc]
    """For some providers litellm uses its own HTTP client, and for others openai's. It is both."""

    def __init__(self, address: str, query: dict[str, str], key: str) -> None:
        async def add_query(request: Any) -> None:
            request.url = request.url.copy_merge_params(query)

        self._sdk = AsyncOpenAI(api_key=key, base_url=address, default_query=query, max_retries=0)
        super().__init__(event_hooks={"request": [add_query]})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sdk, name)

    async def post(self, *arguments: Any, **named: Any) -> Any:
        """Both have this method, and only openai's takes `cast_to`."""
        post: Any = self._sdk.post if "cast_to" in named else super().post
        return await post(*arguments, **named)

    async def close(self) -> None:
        await self._sdk.close()
        await self.client.aclose()
