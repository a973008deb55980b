import re

import pytest

from tests.standin import StandIn, prompt_text


class Shown(dict):
    """A prompt's blocks by tag, with the whole text and the request's body beside them."""

    def __init__(self, body):
        self.body, self.text = body, prompt_text(body)
        super().__init__(re.findall(r"<(\w+)>\n(.*?)\n</\1>", self.text, re.S))


@pytest.fixture
def judge():
    """A stand-in judge. `judge(decide)` gives the options that reach it; `decide` gets a Shown."""
    with StandIn() as server:

        def use(decide):
            server.respond = lambda body: decide(Shown(body))
            return {"judge": "server/judge", "judge_api_base": server.url}

        use.server = server
        yield use
