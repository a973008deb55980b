import pytest

from tests.own_tasks import adds_below_six
from tests.standin import StandIn


@pytest.fixture
def server():
    """`judge` is fair and `strict` fails every answer. Any other model adds up to 5 + 1."""

    def respond(body):
        return "Verdict: no" if body["model"] == "strict" else adds_below_six(body)

    with StandIn(respond) as standin:
        standin.urls = {"api_base": standin.url, "judge_api_base": standin.url}
        standin.asked = lambda: sorted(body["model"] for body in standin.requests)
        yield standin
