import gzip
import json
import shutil
from pathlib import Path

import pytest

import judgekit
from tests.own_tasks import read_rows
from tests.standin import StandIn

FASTCHAT = dict.fromkeys(("extraction", "math", "coding", "reasoning"), 0) | {
    **dict.fromkeys(("writing", "roleplay"), 0.7),
    **dict.fromkeys(("stem", "humanities"), 0.1),
}


def lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


@pytest.fixture
def english(data):
    with StandIn(lambda body: f"Answer {len(body['messages'])}") as server:
        model = {"model": "server/m", "api_base": server.url, "chat": True}
        server.options = {"task": "mt-bench-en", "data": data / "mt-bench" / "en", **model}
        yield server


def test_ten_conversations_give_twenty_judged_rows_and_a_rerun_makes_no_call(english, judge):
    options = english.options | judge(lambda shown: "Score: 7") | {"limit": 10}
    [score] = judgekit.score(**options).scores
    assert (score.metric, score.n, score.value) == ("judge", 20, pytest.approx(6 / 9))
    assert "temperature:by-category@" in score.signature
    assert judgekit.score(**options).usage.requests == 0
    assert (len(english.requests), len(judge.server.requests)) == (20, 20)


def test_each_category_has_its_temperature_unless_one_is_given(english, data):
    questions = lines(data / "mt-bench" / "en" / "question.jsonl")
    category = {row["turns"][0].rstrip(" "): row["category"] for row in questions}
    first = judgekit.score(**english.options)
    sent = {(category[b["messages"][0]["content"]], b["temperature"]) for b in english.requests}
    assert sent == set(FASTCHAT.items())
    greedy = judgekit.score(**english.options, temperature=0, limit=2)
    assert [body["temperature"] for body in english.requests[160:]] == [0] * 4
    assert greedy.folder != first.folder


def test_references_come_from_their_own_file_or_else_from_the_questions(data):
    def references(folder):
        result = judgekit.score(task="mt-bench-en", data=folder, model=lambda item: "x")
        return {(row["id"], row["turn"]): row["references"] for row in read_rows(result.folder)}

    Path("alone").mkdir()
    shutil.copy(data / "mt-bench" / "en" / "question.jsonl", "alone/test.jsonl")
    alone, joined = references("alone"), references(data / "mt-bench" / "en")
    assert (alone["111", 2], alone["81", 1]) == (["5pi"], [])
    for row in lines(data / "mt-bench" / "en" / "reference_answer.jsonl"):
        both = [joined[str(row["question_id"]), turn][0] for turn in (1, 2)]
        assert both == row["choices"][0]["turns"]
