"""The keys of `--json` that scripts rely on."""

import json

import pytest

from tests.own_tasks import write_rows
from tests.standin import StandIn

SCORE = {"task", "system", "metric", "primary", "value", "low", "high", "n", "missing", "signature"}
AGREEMENT = {"task", "metric", "target", "verdict", "reason", "checks", "item", "system"}


@pytest.fixture
def answers():
    """System a has 3 right of 4, and system b has 1."""
    rows = [
        {"id": n, "system": system, "input": f"q{n}", "reference": "gold"}
        | {"prediction": "gold" if n < right else "lead", "judge": int(n < right)}
        for system, right in (("a", 3), ("b", 1))
        for n in range(4)
    ]
    return write_rows("answers.jsonl", rows)


@pytest.mark.parametrize("command", [("score", "--predictions"), ("agree",)])
def test_score_and_agree_print_the_same_keys(command, answers, cli):
    printed = json.loads(cli(*command, answers, "--json").stdout)
    assert all(score.keys() >= SCORE for score in printed["scores"])
    values = {(score["system"], score["metric"]): score["value"] for score in printed["scores"]}
    assert (values["a", "rouge1"], values["b", "judge"]) == (0.75, 0.25)
    assert printed["usage"].items() >= {"requests": 0, "cached": 0, "cost_usd": 0}.items()
    [found] = printed["agreement"]
    assert found.keys() >= AGREEMENT
    for level in ("item", "system"):
        for name in ("pearson", "spearman", "kendall"):
            assert found[level][name].keys() == {"value", "low", "high"}


def test_a_judge_sample_is_counted_apart_and_agree_repeats_the_runs_scores(answers, cli):
    with StandIn(lambda body: "Verdict: yes") as server:
        judge = ("--judge", "server/j", "--judge-api-base", server.url, "--judge-sample", 3)
        shown = cli("score", "--predictions", answers, *judge, "--out", "run").stdout.splitlines()
        stored = json.loads(
            cli("score", "--predictions", answers, *judge, "--out", "run", "--json").stdout
        )
    assert (shown[1].split()[-2:], shown[3].split()[-2:]) == (["n", "judged"], ["4", "3"])
    repeated = json.loads(cli("agree", "run", "--json").stdout)["scores"]
    assert repeated == [
        score for score in stored["scores"] if score["metric"] in ("rouge1", "judge")
    ]
