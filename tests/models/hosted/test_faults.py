import socket
import time
from email.utils import formatdate

import pytest

from judgekit.models.hosted import dispatch
from judgekit.models.hosted.faults import CallError
from judgekit.models.protocol import Reply
from tests.models.hosted.asking import EVERY_CLIENT, ask, in_turn, question, questions
from tests.standin import DROP, Error, Say, StandIn, prompt_text

every_client = pytest.mark.parametrize("name", EVERY_CLIENT)
pytestmark = pytest.mark.usefixtures("short_waits")


@every_client
def test_retry_after_is_obeyed(name, monkeypatch):
    waits = []

    async def sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(dispatch.Dispatcher, "sleep", sleep)
    with StandIn(in_turn(Error(429, headers={"retry-after": "7"}), "Nice")) as server:
        [reply], _ = ask(server.url, [question()], name)
    assert reply.answer == "Nice"
    assert max(waits) >= 7


def test_retry_after_in_each_spelling():
    def wait(**headers):
        return CallError(429, "", {k.replace("_", "-"): v for k, v in headers.items()}).retry_after

    assert wait(retry_after_ms="250", retry_after="1") == 0.25
    assert wait(retry_after=formatdate(time.time() + 100, usegmt=True)) == pytest.approx(
        100, abs=10
    )
    assert wait(retry_after="soon") == wait(retry_after="-1") == wait() == 0


@every_client
@pytest.mark.parametrize("fault", [*map(Error, (408, 409, 429, 500, 503, 529, 200)), DROP], ids=str)
def test_three_attempts_are_three_requests_and_the_error_is_not_cached(name, fault):
    with StandIn(in_turn(fault, fault, fault, "Nice")) as server:
        [failure], session = ask(server.url, [question()], name, attempts=3)
        assert (failure.kind, len(server.requests), session.stopped) == ("transport", 3, None)
        [reply], _ = ask(server.url, [question()], name)
    assert reply.answer == "Nice"


@every_client
@pytest.mark.parametrize(
    "fault",
    [
        *map(Error, (401, 402, 403, 404)),
        Error(429, fields={"type": "insufficient_quota"}),
        Error(429, fields={"code": "credit_balance_exhausted"}),
        Error(429, fields={"code": "organization_usage_limit_exceeded"}),
        Error(429, fields={"code": "project_spend_limit_exceeded"}),
        Error(429, fields={"details": {"error_code": "enforced_spend_limit_reached"}}),
        Error(429, headers={"retry-after": "86400"}),
        Error(400, "You have reached your specified API usage limits."),
        Error(400, "Your credit balance is too low to access the API."),
    ],
    ids=str,
)
def test_a_bad_key_or_no_credit_stops_the_run_at_once(name, fault):
    with StandIn(in_turn("Nice", fault)) as server:
        replies, session = ask(server.url, questions(20), name, concurrency=1)
    assert len(server.requests) == 2
    assert f"HTTP {fault.status}" in session.stopped
    assert replies[0].answer == "Nice"
    assert all(failure.is_temporary for failure in replies[1:])


@every_client
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (Error(400, "Too many.", {"code": "context_length_exceeded"}), "too_long"),
        (Error(400, "prompt is too long: 200001 tokens > 200000 maximum"), "too_long"),
        (Error(400, "request (9000 tokens) exceeds the available context size"), "too_long"),
        (Error(413), "too_long"),
        (Error(429, "Request too large for gpt-4o on tokens per min (TPM)."), "too_long"),
        (Error(400, "Rejected.", {"code": "content_policy_violation"}), "filtered"),
        (Error(400, "Invalid text."), "refused_request"),
    ],
    ids=str,
)
def test_one_bad_item_fails_alone(name, fault, kind):
    with StandIn(lambda body: fault if prompt_text(body).endswith("1") else "Nice") as server:
        (first, second, third), session = ask(server.url, questions(3), name)
    assert (first.answer, second.kind, third.answer) == ("Nice", kind, "Nice")
    assert fault.message.rstrip(".") in second.message
    assert (len(server.requests), session.stopped) == (3, None)


@pytest.mark.parametrize("name", EVERY_CLIENT[:2])
def test_a_refusal_is_the_models_empty_answer(name):
    with StandIn(lambda body: Say(None, refusal="I cannot help.")) as server:
        [reply], _ = ask(server.url, [question()], name)
    assert (reply.answer, reply.cut_off) == ("", False)


@pytest.mark.parametrize("name", EVERY_CLIENT[:2])
@pytest.mark.parametrize("finish", ["abort", "error"])
def test_an_aborted_reply_is_not_an_answer(name, finish):
    with StandIn(in_turn(Say("Ni", finish), "Nice")) as server:
        [reply], _ = ask(server.url, [question()], name)
    assert reply.answer == "Nice"


@every_client
def test_a_call_that_hangs_times_out(name):
    with StandIn(lambda body: Say("Late", delay=60)) as server:
        [failure], _ = ask(server.url, [question()], name, timeout=0.05, attempts=2)
    assert failure.kind == "transport"


@every_client
def test_an_address_where_nothing_listens_stops_the_run(name):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        replies, session = ask(url, questions(1000), name, concurrency=2)
    assert "does not answer" in session.stopped
    assert "ssl:" not in session.stopped
    assert sum(failure.kind == "not_called" for failure in replies) >= 998


def test_a_server_that_only_fails_is_not_tried_for_every_item():
    with StandIn(lambda body: Error(503)) as server:
        _, session = ask(server.url, questions(1000), attempts=2, concurrency=4)
    assert "HTTP 503" in session.stopped
    assert len(server.requests) < 30


def test_a_few_items_that_always_fail_do_not_stop_the_others():
    with StandIn(lambda body: Error(500) if prompt_text(body).endswith("0") else "ok") as server:
        replies, session = ask(server.url, questions(50), attempts=2)
    assert sum(isinstance(reply, Reply) for reply in replies) == 45
    assert session.stopped is None
