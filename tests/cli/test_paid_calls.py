"""The promises about paid calls, through the whole `score` command."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from benchmarks import faults
from benchmarks.judged_rows import fair_judge, judge_scores, score_command, true_scores, write_rows
from judgekit.models.hosted import dispatch
from tests.models.hosted.asking import ANTHROPIC, EVERY_CLIENT, OPENAI, SERVER, in_turn
from tests.standin import FAULTS, Error, StandIn

RUN = Path("run")


def arguments(url, *options, judge=SERVER, rows=30):
    return score_command(write_rows(Path(), rows), judge, url, RUN, *options)[3:]


def test_faults_and_kills_change_no_score(tmp_path):
    without_the_wait = (Error(429), *FAULTS[1:])
    outcome = faults.measure(tmp_path, 80, SERVER, 8, seed=1, faults=without_the_wait)
    assert outcome.faults > 15
    assert outcome.holds(concurrency=8), outcome


def test_after_ctrl_c_the_same_command_finishes_and_pays_for_nothing_twice(cli):
    def respond(body):
        if len(server.exchanges) == 10:
            process.send_signal(signal.SIGINT)
        return fair_judge(body)

    with StandIn(respond, latency=0.1) as server:
        command = score_command(write_rows(Path(), 40), SERVER, server.url, RUN, "--concurrency", 4)
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        _, messages = process.communicate()
        assert (process.returncode, b"Traceback" in messages) == (3, False)
        assert len(server.exchanges) < 40
        assert cli(*command[3:]).exit_code == 0
    assert (len(server.exchanges), judge_scores(RUN)) == (40, true_scores(40))


def test_a_finished_run_makes_no_call_and_another_judge_is_refused(cli):
    with StandIn(fair_judge) as server:
        first, again = (cli(*arguments(server.url, "--concurrency", n)) for n in (4, 8))
        other = cli(*arguments(server.url, judge="server/other"))
    assert json.loads(first.stdout)["scores"] == json.loads(again.stdout)["scores"]
    assert (other.exit_code, "server/other" in other.stderr) == (2, True)
    assert len(server.exchanges) == 30


def test_a_cached_run_needs_no_key_and_no_heavy_library(cli, process):
    with StandIn(fair_judge) as server:
        cli(*arguments(server.url, judge=OPENAI))
    shutil.rmtree(RUN)
    done = process(*arguments(server.url, judge=OPENAI), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import")}
    assert json.loads(done.stdout)["usage"]["cached"] == 30
    assert "diskcache" in imported
    assert not imported & {"litellm", "openai", "torch", "tiktoken"}


def test_a_run_folder_reproduces_offline_without_a_cache(cli):
    with StandIn(fair_judge) as server:
        first = cli(*arguments(server.url))
    command = arguments(server.url, "--offline")
    command[command.index("--cache-dir") + 1] = "empty"
    again = cli(*command)
    assert again.exit_code == 0, again.stderr
    assert json.loads(again.stdout)["scores"] == json.loads(first.stdout)["scores"]


def test_a_dry_run_is_exact_and_a_capped_run_resumes(cli):
    price = ("--price", f"{SERVER}=0,1000")
    with StandIn(fair_judge) as server:
        dry = json.loads(cli(*arguments(server.url, "--dry-run")).stdout)
        assert (dry["usage"]["requests"], server.exchanges, RUN.exists()) == (30, [], False)
        capped = cli(*arguments(server.url, "--max-cost", 0.6, *price))
        assert capped.exit_code == 3
        assert 0 < json.loads(capped.stdout)["usage"]["cost_usd"] <= 0.6
        assert cli(*arguments(server.url, "--max-cost", 0.6, *price)).exit_code == 0
    assert len(server.exchanges) == 30


def test_a_batch_judges_the_rows_and_asks_again_for_an_unreadable_verdict(cli):
    first = in_turn("Hm.", None)
    with StandIn(lambda body: first(body) or fair_judge(body)) as server:
        assert cli(*arguments(server.url, "--batch", judge=OPENAI)).exit_code == 0
    assert [exchange.path for exchange in server.exchanges] == ["batch"] * 31
    assert judge_scores(RUN) == true_scores(30)


@pytest.mark.parametrize("judge", EVERY_CLIENT)
def test_no_key_is_in_any_file_or_message(cli, judge, monkeypatch):
    monkeypatch.setattr(dispatch, "FIRST_BACKOFF", 0.001)
    key, password = "k3y-that-must-not-leak", "passw0rd-in-the-url"
    for name in ("OPENAI", "ANTHROPIC", "JUDGEKIT_SERVER"):
        monkeypatch.setenv(f"{name}_API_KEY", key)
    quoting = [Error(status, f"Bad request with {key}") for status in (400, 500, 401)]
    with StandIn(in_turn("Verdict: yes", *quoting)) as server:
        url = server.url if judge == ANTHROPIC else server.url.replace("//", f"//me:{password}@")
        result = cli(*arguments(url, "--concurrency", 1, "--attempts", 1, judge=judge))
    cli("cache", "export", "export.jsonl", "--cache-dir", "run-cache")
    files = [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    written = "".join([result.stdout, result.stderr, *files])
    assert (result.exit_code, "Bad request with [key]" in written) == (3, True)
    assert key not in written
    assert password not in written
