import json
from pathlib import Path

import openpyxl
import pytest

from judgekit.runs.opening import read_source
from tests.labelling.runs import make_run, read_csv, saved, write_csv
from tests.report.page.pages import report


@pytest.fixture
def sheet(cli):
    def write(*options):
        Path("out.csv").unlink(missing_ok=True)
        assert cli("label", "run", "--to-sheet", "out.csv", *options).exit_code == 0
        return read_csv("out.csv")

    return write


@pytest.fixture
def hand_in(cli):
    def read(rows, label, *options, **dialect):
        name = write_csv("in.csv", [row | {"label": label(row)} for row in rows], **dialect)
        return cli("label", "run", "--from-sheet", name, *options)

    return read


def truthful(row):
    return "yes" if row["answer"] == "right" else "no"


def column(name):
    return read_source("run").table[name]


def test_labels_become_the_human_column_for_agree_and_the_report(sheet, hand_in, cli):
    make_run(["right", "wrong", "right"])
    rows = sheet()
    assert len(rows) == 6  # Equal answers are asked once.
    assert hand_in(rows[::-1], truthful, "--rater", "Ana", delimiter=";").exit_code == 0
    assert column("human") == column("human_ana") == [1, 0, 1] * 3
    result = json.loads(cli("agree", "run", "--target", "human", "--json").stdout)
    assert result["agreement"][0]["item"]["pearson"]["value"] == pytest.approx(1)
    page = report(cli, "run")
    assert [row[-2][:5] for row in page.tables("scores")[0][1:]] == ["1.000", "1.000", "0.000"]
    assert "agrees with people on 67% of 9 labelled answers" in page.text("p")


def test_raters_are_kept_apart_and_averaged(sheet, hand_in):
    make_run(inputs=2)
    hand_in(sheet(), truthful, "--rater", "ana")
    rows = sheet("--rater", "ana")
    assert {row["label"] for row in rows} == {""}
    hand_in(rows, lambda row: "TRUE" if row["input"] == "Question 0?" else "", "--rater", "ben")
    assert column("human_ana") == [1, 0, 1, 0]
    assert column("human_ben") == [1, 1, None, None]
    assert column("human") == [1, 0.5, 1, 0]


def test_the_sample_is_blind_random_and_grows_by_whole_inputs(sheet):
    make_run(inputs=40)
    few, more = sheet("--items", 5), sheet("--items", 20)
    assert "secret" not in Path("out.csv").read_text(encoding="utf-8")
    assert (len(few), more[:10]) == (10, few)
    assert len({row["input"] for row in few}) == 5
    assert {row["answer"] for row in more[::2]} == {"right", "wrong"}
    assert {row["input"] for row in sheet("--items", 5, "--seed", 1)} != {r["input"] for r in few}


def test_a_workbook_holds_formulas_as_text_and_comes_back(cli, sheet):
    make_run(["=1+1", "bell\x07"], inputs=1)
    assert {row["answer"] for row in sheet()} == {"'=1+1", r"bell\x07"}
    cli("label", "run", "--to-sheet", "out.xlsx", "--rubric", "summary")
    book = openpyxl.load_workbook("out.xlsx")
    header, *rows = book.active.rows
    answer, label = ([cell.value for cell in header].index(name) for name in ("answer", "label"))
    for row in rows:
        assert row[answer].data_type == "s"
        row[label].value = 4 if row[answer].value == "=1+1" else 1
    book.save("out.xlsx")
    assert cli("label", "run", "--from-sheet", "out.xlsx", "--rubric", "summary").exit_code == 0
    assert column("human") == [0.75, 0]


def test_an_answer_counts_once_every_criterion_is_graded(sheet, hand_in):
    make_run(inputs=1)
    grades = {"faithfulness": "5", "coverage": "2.0", "fluency": "2"}
    rows = sheet("--rubric", "summary-criteria")
    rows.remove(next(row for row in rows if row["answer"] == "wrong"))
    hand_in(rows, lambda row: grades[row["key"].partition("-")[2]], "--rubric", "summary-criteria")
    assert column("human") == [(1 + 0.25 + 0.25) / 3, None]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [*rows, rows[0] | {"answer": "maybe"}], "line 8: the label 'maybe' is not"),
        (lambda rows: [*rows, rows[0] | {"key": "k0"}], "no answer with the key 'k0'"),
        (lambda rows: [*rows, rows[0] | {"answer": "no"}], "gives this key another label"),
        (lambda rows: [row | {"answer": ""} for row in rows], "has no labels"),
        (lambda rows: [{"answer": "yes", "id": "1"}], "needs the key and label columns"),
    ],
)
def test_a_faulty_sheet_saves_nothing(change, message, sheet, hand_in):
    make_run()
    rows = change([{"key": row["key"], "answer": "yes"} for row in sheet()])
    done = hand_in(rows, lambda row: row["answer"])
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert not Path("run/labels").exists()


def test_labels_change_only_under_a_named_rater(sheet, hand_in, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ana")
    make_run(inputs=1)
    hand_in(sheet(), truthful)
    assert "would change 1 of ana's labels" in hand_in(sheet(), lambda row: "y").stderr
    assert column("human") == [1, 0]
    path = Path("run/labels/ana.jsonl")
    path.write_bytes(path.read_bytes().rstrip())  # As an editor may leave it.
    hand_in(sheet(), lambda row: "y", "--rater", "ana")
    assert (column("human"), len(saved("ana"))) == ([1, 1], 3)


def test_a_changed_answer_loses_its_label(sheet, hand_in):
    make_run(inputs=1)
    hand_in(sheet(), truthful)
    rows = Path("run/rows.jsonl")
    rows.write_bytes(rows.read_bytes().replace(b'"wrong"', b'"other"'))
    assert column("human") == [1, None]
    assert "no longer in the run" in read_source("run").notes[-1]


def test_the_files_own_labels_are_not_averaged_in(sheet, hand_in, cli):
    make_run(inputs=1, human=5)
    hand_in(sheet(), truthful)
    assert (column("human"), column("original_human")) == ([1, 0], [5, 5])
    assert [row[-2][:5] for row in report(cli, "run").tables("scores")[0][1:]] == ["1.000", "0.000"]


def test_a_run_keeps_to_one_rubric(sheet, hand_in, cli):
    make_run()
    Path("mine.yaml").write_text("prompt: '{prediction}'\nscale: [0, 2]", encoding="utf-8")
    hand_in(sheet("--rubric", "mine.yaml"), lambda row: "1", "--rubric", "mine.yaml")
    assert column("human") == [0.5] * 6
    for options, message in ([], "Give its file"), (["--rubric", "summary"], "cannot be averaged"):
        assert message in cli("label", "run", "--to-sheet", "new.csv", *options).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run/rows.jsonl"], "not a run folder"),
        (["run", "--rater", "../ana"], "cannot name a file"),
        (["run", "--rater", "reason"], "taken for a criterion"),
        (["run", "--task", "other"], "has no task 'other'"),
        (["run", "--rubric", "pairwise"], "compares two answers"),
        (["run", "--from-sheet", "x.csv"], "not both"),
        (["run"], "exists and may hold labels"),
    ],
)
def test_bad_usage_is_named(arguments, message, cli):
    make_run(inputs=1)
    Path("taken.csv").touch()
    done = cli("label", *arguments, "--to-sheet", "taken.csv")
    assert (done.exit_code, message in done.stderr) == (2, True)
