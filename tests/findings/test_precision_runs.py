"""`agree`, `compare` and the gates on a run whose judge graded a sample."""

import numpy as np
import pytest

import judgekit
from tests.commands.score.test_judging import answers, fair, judged
from tests.own_tasks import read_rows


@pytest.fixture
def score(judge):
    options = judge(lambda shown: fair(shown.body))
    return lambda rows, **more: judgekit.score(predictions=rows, **options | more)


def test_agree_shows_the_runs_estimates_and_gives_each_system_the_same_weight(score):
    rows = answers(400, [("a", 0.5)]) + answers(400, [("b", 1.0)])
    for row in rows[:400]:  # The proxy says nothing about a, which needs far more verdicts than b.
        row["reference"] = "x" if int(row["id"][1:]) % 2 else "a"
    scores = judged(score(rows, precision=0.06, out="run"))
    assert scores["a"].n > 3 * scores["b"].n
    found = judgekit.agree("run", draws=200)
    assert {e.system: (e.value, e.low, e.high) for e in found.estimates} == {
        system: (s.value, s.low, s.high) for system, s in scores.items()
    }
    assert [system.n for system in found.agreement[0].systems] == [scores["b"].n] * 2
