"""A label knows its rubric by content, also in what judgekit 0.1.0 wrote."""

import json
from pathlib import Path

import pytest

from tests.labelling.runs import column, make_run, notes, saved, truthful


def write_rubric(highest, name="mine.yaml"):
    Path(name).write_text(f"prompt: 'Good? {{prediction}}'\nscale: [0, {highest}]", "utf-8")


def as_in_0_1_0(rows):
    """No rater, rubric or criterion, and the instructions in the first row alone."""
    kept = ("key", "answer", "label", "choices", "instructions")
    first, *rest = ({name: row[name] for name in kept} for row in rows)
    return [*(row | {"instructions": "as above"} for row in rest), first]


def rewrite_labels(change):
    lines = [json.dumps(change(label)) for label in saved("ana")]
    Path("run/labels/ana.jsonl").write_text("\n".join(lines), encoding="utf-8")


@pytest.mark.parametrize("layout", [list, as_in_0_1_0])
def test_a_sheet_is_saved_under_the_rubric_that_it_was_written_for(layout, sheet, hand_in):
    make_run()
    rows = layout(sheet("--rubric", "equivalence"))
    assert "not for correctness@" in hand_in(rows, truthful, "--rubric", "correctness").stderr
    assert hand_in(rows, truthful).exit_code == 0
    assert {label["rubric"] for label in saved("ana")} == {"equivalence"}


def test_a_sheet_of_0_1_0_needs_the_file_of_its_own_rubric(sheet, hand_in):
    make_run()
    write_rubric(2)
    rows = as_in_0_1_0(sheet("--rubric", "mine.yaml"))
    assert "Give its file with --rubric" in hand_in(rows, lambda row: "1").stderr
    write_rubric(4, "edited.yaml")
    assert hand_in(rows, lambda row: "1", "--rubric", "edited.yaml").exit_code == 2
    assert hand_in(rows, lambda row: "1", "--rubric", "mine.yaml").exit_code == 0
    assert column("human") == [0.5] * 6


def test_the_run_keeps_the_rubric_and_refuses_an_edited_one(sheet, hand_in, cli):
    make_run()
    write_rubric(2)
    rows = sheet("--rubric", "mine.yaml")
    write_rubric(4)
    edited = sheet("--rubric", "mine.yaml")
    hand_in(rows, lambda row: "1")
    assert column("human") == [0.5] * 6
    assert "cannot be averaged" in hand_in(edited, lambda row: "1", rater="ben").stderr
    refused = cli("label", "run", "--to-sheet", "new.csv", "--rubric", "mine.yaml")
    assert "cannot be averaged" in refused.stderr
    Path("mine.yaml").unlink()
    assert sheet()[0]["choices"] == "0 / 1 / 2"
    write_rubric(2, "renamed.yaml")
    assert sheet("--rubric", "renamed.yaml")[0]["choices"] == "0 / 1 / 2"


def test_labels_of_0_1_0_go_on_only_with_their_own_scale(sheet, hand_in, cli):
    make_run()
    write_rubric(2)
    hand_in(sheet("--rubric", "mine.yaml")[:2], lambda row: "1")
    rewrite_labels(lambda label: {k: v for k, v in label.items() if k != "fingerprint"})
    hand_in(sheet("--rubric", "mine.yaml"), lambda row: "1", rater="ben")
    assert (column("human_ana").count(0.5), column("human")) == (2, [0.5] * 6)
    Path("run/labels/ben.jsonl").unlink()
    write_rubric(4)
    assert cli("label", "run", "--to-sheet", "new.csv", "--rubric", "mine.yaml").exit_code == 2
    scores = iter([0.5, 0.25])
    rewrite_labels(lambda label: label | {"score": next(scores)})
    assert "mix two scales" in notes()


def test_a_copied_file_of_labels_by_another_rubric_is_not_averaged_in(sheet, hand_in):
    make_run()
    hand_in(sheet(), truthful, rater="ben")
    hand_in(sheet()[:2], lambda row: "yes")
    rewrite_labels(lambda label: label | {"fingerprint": "other", "score": 0.3})
    assert column("human") == [1, 0] * 3
    assert "left out 2 labels by ana, made with another rubric" in notes()
