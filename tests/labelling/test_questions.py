from collections import Counter
from pathlib import Path

from judgekit.core.table import Table
from judgekit.judge.rubric import Rubric
from judgekit.labelling.questions import draw_questions
from judgekit.runs.labels import answer_keys
from tests.labelling.runs import make_run


def test_the_sample_is_blind_random_and_grows_by_whole_inputs(sheet):
    make_run(inputs=40)
    few, more = sheet("--items", 5), sheet("--items", 20)
    assert "secret" not in Path("out.csv").read_text(encoding="utf-8")
    assert all(row in more for row in few)
    assert list(Counter(row["input"] for row in few).values()) == [2] * 5
    assert {row["input"] for row in sheet("--items", 5, "--seed", 1)} != {r["input"] for r in few}


def test_the_first_answers_are_spread_over_inputs_and_systems(sheet):
    make_run([f"answer {n}" for n in range(12)], inputs=30)
    rows = sheet()
    assert len({row["input"] for row in rows[:10]}) == 10
    assert len({row["answer"] for row in rows[:10]}) == 10
    assert list(Counter(row["input"] for row in rows[:120]).values()) == [12] * 10


def test_the_count_tells_answers_from_criteria(cli):
    make_run()
    done = cli("label", "run", "--to-sheet", "out.csv", "--rubric", "summary-criteria")
    assert "Wrote 6 answers (18 labels, one for each criterion)" in done.stderr


def test_the_turns_of_one_input_are_asked_apart_with_what_the_rubric_names():
    same = {"task": "t", "id": "1", "system": "a", "input": "Go on.", "prediction": "Fine."}
    same |= {"contexts": ["first", "second"], "system_prompt": "Be brief.", "human": 1}
    table = Table.from_rows(same | {"turn": n, "conversation": "Hi. " * (n - 1)} for n in (1, 2))
    rubric = Rubric(prompt="{system}{human}{system_prompt}{conversation}{contexts}{prediction}")
    first, second = draw_questions(table, {"t": rubric}, 1, 0)
    shown = {"system_prompt": ["Be brief."], "contexts": ["first", "second"]}
    assert first.context == shown | {"turn": ["1"]}
    assert second.context == shown | {"turn": ["2"], "conversation": ["Hi. "]}
    assert first.key != second.key


def test_empty_turns_and_contexts_leave_a_key_as_it_was():
    row = {"task": "t", "id": "1", "prediction": "x"}
    table = Table.from_rows([row, row | {"contexts": []}, row | {"contexts": ["a"]}])
    [plain] = answer_keys(Table.from_rows([row]), [0])
    assert [key == plain for key in answer_keys(table, range(3))] == [True, True, False]
