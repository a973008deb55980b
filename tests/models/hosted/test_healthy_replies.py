"""Good replies with unusual counts or finish reasons are kept, and are paid for once."""

import pytest

from tests.models.hosted.asking import OPENAI, SERVER, ask, in_turn, question
from tests.models.hosted.shapes import chat, every_route
from tests.standin import Error, Raw, StandIn

pytestmark = pytest.mark.usefixtures("short_waits")

FRENCH = "Le chat dort sur le toit de la maison voisine, pendant que les enfants jouent. "


@pytest.mark.parametrize(
    ("read", "more"),
    [
        *((count, {}) for count in (-1, 10, 300, 500, 1000)),
        (1400, {"prompt_tokens_details": {"cached_tokens": 4000}}),
        (1400, {"cache_read_input_tokens": 4000}),
        (1400, {"cache_creation_input_tokens": 4000}),
    ],
)
def test_a_placeholder_count_or_one_without_cached_tokens_is_no_cut(read, more):
    with StandIn(lambda body: chat("Paris", read=read, usage=more)) as server:
        [reply], _ = ask(server.url, [question(FRENCH * 300)], price={SERVER: "1,1"})
    assert (reply.answer, len(server.requests)) == ("Paris", 1)


def test_a_thrifty_tokeniser_that_lands_on_a_windows_size_is_told_from_a_cut():
    """The server counts a token a word and keeps 2,048. The third prompt has 2,049 words."""

    def respond(body):
        words = len(body["messages"][0]["content"].split())
        return chat("Paris", read=words if words < 2056 else 2048)

    prompts = [question("etxeko " * words) for words in (1500, 1900, 2049, 2400)]
    with StandIn(respond) as server:
        (*whole, cut), _ = ask(server.url, prompts)
    assert ([reply.answer for reply in whole], cut.kind) == (["Paris"] * 3, "too_long")


@every_route
def test_an_empty_answer_from_a_server_that_gives_no_counts_is_paid_for_once(route):
    said = Raw({name: value for name, value in chat("").body.items() if name != "usage"})
    with StandIn(lambda body: said) as server:
        answers = [ask(server.url, [question()], **route)[0][0].answer for _ in range(2)]
    assert (answers, len(server.requests)) == (["", ""], 1)


@every_route
def test_an_error_beside_the_text_is_not_an_answer(route):
    broken = chat("Par", None, error={"code": 502, "message": "Upstream error"})
    with StandIn(in_turn(broken, "Paris")) as server:
        [reply], _ = ask(server.url, [question()], **route)
    assert reply.answer == "Paris"


@pytest.mark.parametrize(
    ("message", "stops"),
    [
        ("Rate limit of 150 per 86400s exceeded. Please wait 41000 seconds before retrying.", True),
        ("You are using a Trial key, which is limited to 1000 API calls / month.", True),
        ("Your account is suspended due to insufficient balance.", True),
        ("You may send 20 requests per minute and 1,000 per day.", False),
    ],
)
def test_only_a_limit_that_will_not_pass_stops_the_run(message, stops):
    with StandIn(in_turn(Error(429, message), "Paris")) as server:
        _, session = ask(server.url, [question()])
    assert (bool(session.stopped), len(server.requests)) == (stops, 1 if stops else 2)


@pytest.mark.parametrize("name", [SERVER, OPENAI])
def test_a_gateway_with_no_provider_for_log_probabilities_is_asked_without_them(name):
    refusal = Error(404, "No endpoints found that can handle the requested parameters.")
    with StandIn(lambda body: refusal if body.get("logprobs") else "Paris") as server:
        [reply], session = ask(server.url, [question(top_logprobs=20)], name)
    assert (reply.answer, "no log-probabilities" in str(session.notes)) == ("Paris", True)
