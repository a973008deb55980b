"""Replies that are not answers, or that come in an unusual shape."""

import json
import math
from pathlib import Path

import pytest

from tests.models.hosted import shapes
from tests.models.hosted.asking import ANTHROPIC, OPENAI, SERVER, ask, in_turn, question, questions
from tests.models.hosted.shapes import anthropic, chat, every_route, ollama
from tests.standin import Raw, StandIn

pytestmark = pytest.mark.usefixtures("short_waits", "cloud_keys")

LONG = "The quick brown fox jumps over the lazy dog. " * 800  # 7,200 words and 8,000 tokens


@every_route
@pytest.mark.parametrize(
    "fault",
    [
        chat("Par", "insufficient_system_resource"),
        chat("Par", "a_reason_nobody_has_seen"),
        chat("Par", "stop", native_finish_reason="MALFORMED_RESPONSE"),
        chat("", None, written=0),
        chat("", "stop", written=0),
    ],
    ids=["deepseek", "unknown", "gateway", "warming-up", "no-tokens"],
)
def test_a_reply_that_is_broken_off_or_empty_is_asked_for_again(route, fault):
    with StandIn(in_turn(fault, fault, "Paris")) as server:
        [reply], _ = ask(server.url, [question()], **route)
    assert reply.answer == "Paris"


@pytest.mark.parametrize(
    ("name", "shape", "reason"),
    [
        ("deepseek/deepseek-chat", chat, "aborted"),
        ("openrouter/z-ai/glm-4.6", chat, "network_error"),
        ("gemini/gemini-2.5-flash", shapes.gemini, "MALFORMED_RESPONSE"),
        ("cohere_chat/command-r", shapes.cohere, "ERROR"),
        ("bedrock/qwen.qwen3-coder-next", shapes.bedrock, "malformed_model_output"),
        (ANTHROPIC, anthropic, "schema_enforcement_failed"),
    ],
)
def test_a_reply_that_is_always_broken_off_is_missing_and_not_stored(name, shape, reason):
    with StandIn(in_turn(*[shape("Par", reason)] * 4, shape("Paris"))) as server:
        url = server.url + "/v2/chat" * name.startswith("cohere")
        [failure], session = ask(url, [question()], name, attempts=4)
        [reply], _ = ask(url, [question()], name)
    assert (failure.kind, reason in failure.message, reply.answer) == ("transport", True, "Paris")
    assert session.usage().models[0].completion_tokens == 4 * 3  # They are billed all the same.


@pytest.mark.parametrize("name", [SERVER, "openrouter/meta-llama/llama-3.1-8b-instruct"])
def test_a_provider_that_never_warms_up_gives_a_missing_row(name):
    with StandIn(lambda body: chat("", None, written=0)) as server:
        [failure], _ = ask(server.url, [question()], name, attempts=4)
    assert (failure.kind, failure.message) == ("transport", "The server sent an empty reply")


@pytest.mark.parametrize(("written", "requests"), [(1, 1), (0, 3)])
def test_a_model_that_really_says_nothing_has_an_empty_answer(written, requests):
    with StandIn(lambda body: chat("", written=written)) as server:
        replies = [ask(server.url, [question()])[0][0] for _ in range(2)]
    assert ([reply.answer for reply in replies], len(server.requests)) == (["", ""], requests)


@pytest.mark.parametrize("finish", [None, "eos", "eos_token", "end_turn", "COMPLETE", "normal"])
def test_other_words_for_a_finished_reply_are_accepted(finish):
    with StandIn(lambda body: chat("Paris", finish)) as server:
        [reply], session = ask(server.url, [question()])
    assert (reply.answer, len(server.requests), session.notes) == ("Paris", 1, [])


def test_a_servers_own_word_for_a_finished_reply_is_learnt_and_noted():
    with StandIn(lambda body: chat("Paris", "fin")) as server:
        replies, session = ask(server.url, questions(5))
    assert ({reply.answer for reply in replies}, len(server.requests)) == ({"Paris"}, 3 + 4)
    assert "'fin'" in session.notes[0]


@pytest.mark.parametrize(
    ("route", "said"),
    [
        ({"name": SERVER}, chat(None, "content_filter", written=0)),
        ({"name": SERVER}, chat("Par", "sensitive")),
        ({"name": OPENAI}, chat("", "content_filter")),
        ({"name": OPENAI, "batch": True}, chat(None, "content_filter")),
        ({"name": "gemini/gemini-2.5-flash"}, shapes.gemini("", "RECITATION")),
        ({"name": ANTHROPIC}, anthropic([], "refusal")),
        ({"name": ANTHROPIC}, anthropic("Par", "refusal", stop_details={"explanation": "No."})),
    ],
)
def test_a_filtered_reply_is_missing_and_is_paid_for_once(route, said):
    with StandIn(lambda body: said) as server:
        kinds = [ask(server.url, [question()], **route)[0][0].kind for _ in range(2)]
    assert (kinds, len(server.requests)) == (["filtered", "filtered"], 1)


def test_ollama_cut_off_in_its_reasoning_gets_room_though_it_is_marked_finished():
    def respond(body):
        limit = body["options"]["num_predict"]
        return ollama("Paris") if limit > 100 else ollama("", "length", 9, limit, "Hm")

    with StandIn(respond) as server:
        [reply], _ = ask(server.url, [question(max_tokens=16)], "ollama/qwen3:8b")
    assert reply.answer == "Paris"


@pytest.mark.parametrize(("written", "cut_off"), [(15, False), (16, True), (600, False)])
def test_a_reply_that_used_its_whole_limit_is_cut_off(written, cut_off):
    with StandIn(lambda body: ollama("It is", written=written)) as server:
        [reply], _ = ask(server.url, [question(max_tokens=16)], "ollama/llama3.1")
    assert reply.cut_off is cut_off


@pytest.mark.parametrize("reason", ["max_tokens", "model_context_window_exceeded", "pause_turn"])
def test_each_way_in_which_claude_is_cut_off(reason):
    with StandIn(lambda body: anthropic("It is", reason)) as server:
        [reply], _ = ask(server.url, [question()], ANTHROPIC)
    assert (reply.answer, reply.cut_off) == ("It is", True)


def test_claudes_hidden_reasoning_gets_room_and_its_text_blocks_are_joined():
    hidden = [{"type": "redacted_thinking", "data": "c2ln"}]
    texts = [{"type": "text", "text": "Par"}, {"type": "text", "text": "is"}]
    with StandIn(in_turn(anthropic(hidden, "max_tokens"), anthropic(hidden + texts))) as server:
        [reply], _ = ask(server.url, [question(max_tokens=16)], ANTHROPIC)
    assert (reply.answer, server.requests[1]["max_tokens"]) == ("Paris", 16_400)


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(
    "route",
    [
        *({"name": name} for name in (SERVER, OPENAI, "mistral/magistral-medium-latest")),
        {"name": OPENAI, "batch": True},
    ],
)
def test_content_given_as_parts(route):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Lyon?"}]}
    parts = [thinking, {"type": "text", "text": "Par"}, {"type": "text", "text": "is"}]
    with StandIn(lambda body: chat(parts)) as server:
        [reply], _ = ask(server.url, [question()], attempts=1, **route)
    assert (reply.answer, reply.raw) == ("Paris", "<think>Lyon?</think>Paris")


@pytest.mark.parametrize("opening", ["[THINK]Hm", "<|channel|>analysis<|message|>Hm"])
def test_other_forms_of_reasoning_get_room_too(opening):
    with StandIn(in_turn(chat(opening, "length"), "Paris")) as server:
        [reply], _ = ask(server.url, [question()])
    assert reply.answer == "Paris"


@every_route
def test_tokens_with_the_same_text_add_their_probabilities(route):
    shares = [("yes", 0.7), ("no", 0.2), ("yes", 0.1)]
    top = [{"token": text, "logprob": math.log(share), "bytes": None} for text, share in shares]
    said = chat("yes", logprobs={"content": [top[0] | {"top_logprobs": top}]})
    with StandIn(lambda body: said) as server:
        [reply], _ = ask(server.url, [question(top_logprobs=3)], **route)
    expected = {"yes": math.log(0.8), "no": math.log(0.2)}
    assert reply.tokens[0].alternatives == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "shape", "prompt", "read"),
    [
        ("ollama_chat/llama3.1", ollama, LONG, 2050),
        (SERVER, chat, LONG, 3000),
        (SERVER, chat, LONG[:22_000], 4096),
        (SERVER, chat, "今天天气很好，我们去公园散步。" * 500, 2050),
    ],
    ids=["ollama", "any-window", "small-loss", "chinese"],
)
def test_a_prompt_cut_in_silence_is_missing_until_the_server_reads_it_all(
    name, shape, prompt, read
):
    with StandIn(in_turn(shape("Lyon", read=read), shape("Paris", read=8100))) as server:
        [failure], session = ask(server.url, [question(prompt)], name)
        assert (failure.kind, len(server.requests)) == ("too_long", 1)
        assert "larger window" in session.notes[0]
        replies = [ask(server.url, [question(prompt)], name)[0][0] for _ in range(2)]
    assert ([reply.answer for reply in replies], len(server.requests)) == (["Paris"] * 2, 2)


@pytest.mark.parametrize(
    "prompt", ["Gaur eguraldi ederra dago mendietan. " * 300, "ዛሬ አየሩ በጣም ጥሩ ነው። " * 300]
)
def test_a_tokeniser_that_needs_one_token_a_word_is_not_taken_for_a_cut(prompt):
    with StandIn() as server:
        [reply], _ = ask(server.url, [question(prompt)])
    assert reply.answer == "ok"


def test_a_given_window_guards_every_request_but_keeps_stored_replies():
    requests = [question(LONG), question(LONG + "More."), question()]
    with StandIn() as server:
        ask(server.url, requests[:1])
        (stored, failure, short), _ = ask(server.url, requests, window={SERVER: 4096})
    assert (stored.answer, failure.kind, short.answer) == ("ok", "too_long", "ok")
    assert len(server.requests) == 2


def old_journal(url, prompt, reply):
    """A journal as ad0dde6 wrote it."""
    request = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 256}
    usual = {"finish_reason": "stop", "prompt_tokens": 9, "completion_tokens": 3}
    usual |= {"sent": {"temperature": 0.0, "max_tokens": 256}, "reasoning_room": False}
    entry = {
        "format": 1,
        "identity": {"model": SERVER, "endpoint": url, "params": {}},
        "request": request | {"temperature": 0.0},
        "reply": usual | reply,
    }
    Path("replies.jsonl").write_text(json.dumps(entry) + "\n")
    return Path("replies.jsonl")


@pytest.mark.parametrize(
    ("prompt", "old"),
    [
        ("Hello", {"text": "Par", "finish_reason": "insufficient_system_resource"}),
        ("Hello", {"text": "", "prompt_tokens": 0, "completion_tokens": 0}),
        ("Hello", {"text": "", "reasoning": "Hm", "completion_tokens": 256}),
        ("Hello", {"text": "yes", "logprobs": [["yes", {"yes": -9.0, "no": -3.1}]]}),
        (LONG, {"text": "Lyon", "prompt_tokens": 2050}),
    ],
    ids=["broken", "empty", "cut-in-reasoning", "lost-probability", "cut-prompt"],
)
def test_an_old_reply_that_is_no_answer_is_asked_for_once_more_and_kept(prompt, old):
    with StandIn(lambda body: "Paris") as server:
        journal = old_journal(server.url, prompt, old)
        before = journal.read_text()

        def run(**options):
            return ask(server.url, [question(prompt)], journal=journal, **options)

        [failure], offline = run(offline=True)
        assert failure.kind in ("not_called", "too_long")
        assert "--offline cannot ask again" in str(offline.notes)
        assert (run(dry_run=True)[1].usage().requests, server.requests) == (1, [])
        [reply], session = run()
        assert (reply.answer, "asked for again" in str(session.notes)) == ("Paris", True)
        assert run(offline=True)[0] == run()[0] == [reply]
    [sent] = server.requests
    assert sent.keys() == {"model", "messages", "temperature", "max_tokens"}
    assert journal.read_text().startswith(before)


@pytest.mark.parametrize(
    "old",
    [
        {"text": "Paris", "finish_reason": "fin"},
        {"text": "Paris", "completion_tokens": 256},
        {"text": "Paris", "logprobs": [["Paris", {"Paris": -1.2, "Lyon": -0.4}]]},
    ],
)
def test_an_old_reply_that_may_be_an_answer_is_not_paid_for_again(old):
    with StandIn() as server:
        [reply], _ = ask(server.url, [question()], journal=old_journal(server.url, "Hello", old))
    assert (reply.answer, server.requests) == ("Paris", [])


def test_an_old_filtered_reply_is_missing_and_is_not_paid_for_again():
    with StandIn() as server:
        journal = old_journal(server.url, "Hello", {"finish_reason": "content_filter"})
        [failure], _ = ask(server.url, [question()], journal=journal)
    assert (failure.kind, server.requests) == ("filtered", [])


@pytest.mark.parametrize("name", [SERVER, "openrouter/meta-llama/llama-3.1-8b-instruct"])
def test_an_error_inside_a_200_is_read_as_that_error(name):
    with StandIn(lambda body: Raw({"error": {"code": 402, "message": "No credit."}})) as server:
        _, session = ask(server.url, questions(5), name)
    assert ("Add credit" in session.stopped, len(server.requests)) == (True, 1)
