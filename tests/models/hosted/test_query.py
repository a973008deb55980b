from pathlib import Path

import pytest

from tests.models.hosted.asking import EVERY_CLIENT, ask, questions
from tests.standin import Error, StandIn

KEY = "Zq81+Lm02/fT77=="


class Gateway(StandIn):
    async def _complete(self, request):
        self.query = dict(request.query)
        return await super()._complete(request)


@pytest.mark.parametrize("name", [*EVERY_CLIENT, "hosted_vllm/mine", "cerebras/mine"])
def test_the_query_is_sent_and_its_key_is_stored_nowhere(name):
    def respond(body):
        return Error(400, f"Bad code {KEY}") if "Question 1" in str(body) else "ok"

    with Gateway(respond) as server:
        url = f"{server.url}/?api-version=1&code={KEY}"
        (reply, failure), _ = ask(url, questions(2), name, journal=Path("replies.jsonl"))
    assert (reply.answer, server.query) == ("ok", {"api-version": "1", "code": KEY})
    assert "Bad code [key]" in failure.message
    assert not any(b"Lm02" in path.read_bytes() for path in Path().rglob("*.*"))
