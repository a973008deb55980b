"""Every built-in task that names a Hub data set, through the real client."""

import json
from pathlib import Path

import pytest

from judgekit.tasks.catalogue import built_in_task, built_in_tasks, find_tasks
from judgekit.tasks.loading import load_splits
from tests.standin import StandIn
from tests.tasks.suites.hub_layouts import UNUSED, publish, splits_of
from tests.tasks.suites.published_rows import ROWS, write_splits

HUB_TASKS = [task for task in built_in_tasks() if task.data.hub]
GENERATION = find_tasks(["frenchbench-gen"])


@pytest.mark.parametrize("task", HUB_TASKS, ids=lambda task: task.name)
def test_the_hub_gives_the_items_that_the_same_rows_give_on_disk(task, hub, cli):
    publish(hub, [task])
    done = cli("tasks", "--check", task.name, "--json")
    [check] = json.loads(done.stdout)["tasks"]
    assert (done.exit_code, check["reason"], list(check["commits"])) == (0, None, [task.data.hub])
    assert not [path for _, path in hub.downloads if UNUSED in path or path.endswith(".py")]

    on_disk = load_splits(task, write_splits(splits_of(task), Path("rows")), upstream=True)
    from_hub = load_splits(task, roles=(), offline=True)
    assert check["items"] == len(on_disk.test)
    assert [item.row for item in from_hub.test] == [item.row for item in on_disk.test]


def test_frenchbench_scores_through_the_hub_and_again_offline(hub, process):
    publish(hub, GENERATION)

    def respond(body):
        return '{"reason": "Right.", "verdict": "yes"}' if body["model"] == "judge" else "en 1901"

    def score(out, *more, **environment):
        models = ["--model", "openai/model", "--judge", "openai/judge", "--rubric", "correctness"]
        bases = ["--api-base", server.url, "--judge-api-base", server.url]
        task = ["--task", "frenchbench-gen", "--limit", 6, "--out", out, "--json"]
        done = process("score", *task, *models, *bases, *more, OPENAI_API_KEY="k", **environment)
        assert done.returncode == 0, done.stderr
        assert not any(text in done.stderr for text in ("examples/s", "B/s", "Please set a token"))
        return json.loads(done.stdout)["scores"]

    with StandIn(respond) as server:
        scores = score("online")
        hub.requests.clear()
        assert score("offline", HF_HUB_OFFLINE="1") == scores
    assert not hub.requests
    counts = {s["task"]: s["n"] for s in scores if s["metric"] == "judge"}
    assert [counts[task.name] for task in GENERATION] == [6] * 5
    folders = {path.rpartition("/")[0] for repo, path in hub.downloads if "orange_sum" in repo}
    assert folders == {"abstract/test", "abstract/validation"}


def test_no_call_is_paid_for_before_all_the_data_is_loaded(hub, cli):
    publish(hub, GENERATION)
    hub.repos[GENERATION[-1].data.hub].gated = True
    with StandIn() as server:
        model = ["--model", "server/model", "--api-base", server.url]
        done = cli("score", "--task", "frenchbench-gen", *model)
    assert (done.exit_code, server.requests) == (2, [])
    assert "gated" in done.stderr


def test_a_check_goes_on_after_a_failure(hub, cli):
    publish(hub, GENERATION)
    del hub.repos["manu/multifquad_test"]
    done = cli("tasks", "--check", "frenchbench-gen")
    *lines, _, total = done.stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "ok", "failed", "ok", "ok"]
    assert f"frenchbench-fquad: {ROWS} items from manu/fquad2_test, commit" in lines[0]
    assert "was not found" in lines[2]
    assert (done.exit_code, total) == (2, "Tasks: 4 ok, 1 failed. No model was called.")


def test_a_check_reads_local_data_and_finds_a_bad_last_row(hub, cli):
    for task in (tasks := find_tasks(["frenchbench-mc"])):
        splits = splits_of(task)
        if task.name == "frenchbench-belebele":
            splits["test"][-1]["correct_answer_num"] = "0"
        write_splits(splits, Path("rows", task.name))
    done = cli("tasks", "--check", "frenchbench-mc", "--data", "rows", "--json")
    checks = json.loads(done.stdout)["tasks"]
    assert [check["name"] for check in checks] == [task.name for task in tasks]
    [reason] = [check["reason"] for check in checks if check["status"] != "ok"]
    assert f"row {ROWS}" in reason
    assert (done.exit_code, hub.requests) == (2, [])


def test_a_task_with_no_source_fails_only_when_it_is_named(hub, cli):
    publish(hub, [built_in_task("scandeval-is-knowledge")])
    done = cli("tasks", "--check", "scandeval-is-[kn]*")
    assert (done.exit_code, "skipped scandeval-is-ner" in done.stdout) == (0, True)
    assert cli("tasks", "--check", "scandeval-is-ner").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        ("frenchbench-gen --shots 0 --download --data x", ["--data", "--download", "--shots"]),
        ("frenchbench-arc --shots 1 --wording lm-eval", ["--shots", "--wording"]),
        ("frenchbench-trivia --shots 1 --upstream", ["--upstream"]),
        ("frenchbench-trivia --check --download", ["--download"]),
        ("frenchbench-trivia", []),
    ],
)
def test_an_option_with_no_effect_says_so(arguments, unused, cli):
    notes = cli("tasks", *arguments.split()).stderr.splitlines()
    assert [note.split()[1] for note in notes if "has no effect" in note] == unused


def test_own_wording_shows_in_the_bare_template(cli):
    Path("frenchbench-arc.yaml").write_text("instruction: Choisis bien.", encoding="utf-8")
    assert "Choisis bien." in cli("tasks", "frenchbench-arc", "--wording", ".").stdout
