"""Does judgekit work against a real server? It runs the main job, and some faults, on llama.cpp.

    micromamba create -p /tmp/llama -c conda-forge llama.cpp
    hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir /tmp/smol
    pip install gguf && python benchmarks/to_gguf.py /tmp/smol /tmp/smol.gguf
    python -m benchmarks.llama_cpp /tmp/llama/bin/llama-server /tmp/smol.gguf [CHECK ...]

The model is too small to answer French or to judge well. The checks are of the path, not of scores.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

ROUTES = ("server/smol", "openai/smol")
WINDOW = 2048
# The model cannot keep to the verdict's format by itself, so the server holds it to a schema.
FIELDS = {"reason": {"type": "string", "maxLength": 20}, "verdict": {"enum": ["yes", "no"]}}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}
FORMAT = {"type": "json_schema", "json_schema": {"name": "verdict", "schema": SCHEMA}}


class Bench:
    def __init__(self, program, model, folder):
        self.folder, self.runs = folder, 0
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/v1"
        self.command = [program, "-m", model, "--host", "127.0.0.1", "--port", str(port)]
        self.command += ["-t", "1", "-np", "1", "-c", str(WINDOW), "--cache-ram", "0"]

    def status(self):
        try:
            with urlopen(f"{self.url}/health", timeout=5) as response:
                return response.status
        except OSError as error:
            return getattr(error, "code", None)

    @contextmanager
    def server(self, *options, until=(200,)):
        with subprocess.Popen([*self.command, *options], stderr=subprocess.DEVNULL) as process:
            try:
                while self.status() not in until:
                    assert process.poll() is None, "The server did not start."
                    time.sleep(0.005)
                yield process
            finally:
                process.kill()

    def start(self, *arguments, again=False):
        """Each run has a new folder and cache, unless it repeats the one before."""
        self.runs += not again
        self.out = self.folder / f"run-{self.runs}"
        places = ["--out", self.out, "--cache-dir", self.folder / f"cache-{self.runs}"]
        command = [sys.executable, "-m", "judgekit", "score", "--json", *arguments, *places]
        environment = os.environ | {"OPENAI_API_KEY": "none"}
        return subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=environment)

    def finish(self, process, status=0):
        """The run's rows, and the number of requests that it made."""
        printed, _ = process.communicate()
        assert process.returncode == status, f"The status is {process.returncode}."
        rows = list(map(json.loads, (self.out / "rows.jsonl").read_bytes().splitlines()))
        return rows, json.loads(printed)["usage"]["requests"]

    def score(self, *arguments, again=False):
        return self.finish(self.start(*arguments, again=again))

    def model(self, name, task, limit):
        size = ["--limit", limit, "--max-tokens", 16]
        return ["--task", task, *size, "--model", name, "--api-base", self.url]

    def judge(self, name):
        schema = ["--judge-param", f"response_format={json.dumps(FORMAT)}"]
        return ["--judge", name, "--judge-api-base", self.url, *schema]

    def answers(self, predictions):
        path = self.folder / "answers.jsonl"
        rows = ({"input": "Capital?", "prediction": p, "reference": "Paris"} for p in predictions)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return ["--predictions", path, "--language", "en"]


def count(rows, column):
    return sum(row.get(column) is not None for row in rows)


def main_job(bench, name):
    job = [*bench.model(name, "frenchbench-gen", 2), "--sample", "--shots", 1, *bench.judge(name)]
    job += ["--rubric", "correctness"]  # The schema has the verdicts of this rubric.
    with bench.server():
        rows, requests = bench.score(*job)
    assert count(rows, "prediction") == count(rows, "judge") == len(rows) == 10, rows
    assert bench.score(*job, "--offline", again=True) == (rows, 0)
    return f"10 answers and verdicts from {requests} requests; the same offline"


def weighted_judge(bench, name):
    with bench.server():
        answers = bench.answers(["Paris", "Lyon"])
        rows, _ = bench.score(*answers, *bench.judge(name), "--judge-weighted")
    assert all(0 < row["judge"] < 1 for row in rows), rows
    return f"scores {[round(row['judge'], 3) for row in rows]}"


def choices(bench, name):
    (bench.folder / "reviews.csv").write_text("text,liked\nI loved it.,1\nIt was awful.,0\n")
    task = {"kind": "choice", "data": "reviews.csv", "template": "Review: {text}\nSentiment:"}
    task |= {"instruction": "Say positive or negative.", "label": "liked"}
    task |= {"labels": {0: "negative", 1: "positive"}}
    (bench.folder / "reviews.yaml").write_text(json.dumps(task))
    with bench.server():
        rows, _ = bench.score(*bench.model(name, bench.folder / "reviews.yaml", 2))
    assert (count(rows, "prediction"), count(rows, "log_likelihoods")) == (2, 0), rows
    return f"generated {[row['prediction'] for row in rows]}"


def base_model(bench, name):
    job = [*bench.model(name, "frenchbench-trivia", 3), "--sample", "--no-chat"]
    with bench.server():
        rows, _ = bench.score(*job)
    assert count(rows, "prediction") == 3, rows
    return f"answers {[row['prediction'] for row in rows]}"


def over_long_item(bench, name):
    answers = bench.answers(["It is Paris. " * WINDOW, "Paris"])
    for options in ([], ["--context-shift"]):
        with bench.server(*options):
            rows, _ = bench.score(*answers, *bench.judge(name))
        assert (rows[0]["judge_failure"], count(rows, "judge")) == ("too long", 1), rows
    return "that row is missing as too long, and the other is judged"


def still_loading(bench, name):
    """The model loads in a moment, so the server is paused while it does."""

    def judged(attempts, status):
        with bench.server(until=(503,)) as server:
            server.send_signal(signal.SIGSTOP)
            job = [*bench.answers(["Paris"]), *bench.judge(name), "--attempts", attempts]
            run = bench.start(*job)
            with suppress(subprocess.TimeoutExpired):
                run.wait(25)  # By then, the request is waiting for the server.
            server.send_signal(signal.SIGCONT)
            return bench.finish(run, status)[0]

    judged(1, status=3)  # This shows that the first request does meet a loading server.
    assert count(judged(8, status=0), "judge") == 1
    return "the first attempt is refused, and a later one gets the verdict"


def killed(bench, name):
    job = [*bench.answers([f"City {number}" for number in range(8)]), *bench.judge(name)]
    with bench.server():
        run, journal = bench.start(*job), bench.out / "replies.jsonl"
        while run.poll() is None and not (journal.exists() and journal.read_text().count("\n") > 1):
            time.sleep(0.02)
    before = count(bench.finish(run, status=3)[0], "judge")
    with bench.server():
        rows, requests = bench.score(*job, again=True)
    assert (count(rows, "judge"), before + requests) == (8, 8), (before, requests)
    return f"status 3 with {before} verdicts; the same command asked for the other {requests}"


CHECKS = (main_job, weighted_judge, choices, base_model, over_long_item, still_loading, killed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("server")
    parser.add_argument("model")
    parser.add_argument("checks", nargs="*", help=", ".join(check.__name__ for check in CHECKS))
    given, outcomes = parser.parse_args(), Counter()
    with TemporaryDirectory() as folder:
        bench = Bench(given.server, given.model, Path(folder))
        for check in (each for each in CHECKS if not given.checks or each.__name__ in given.checks):
            for name in ROUTES:
                try:
                    outcome, detail = "passed", check(bench, name)
                except AssertionError as error:
                    outcome, detail = "FAILED", str(error)[:2000]
                outcomes[outcome] += 1
                print(f"{outcome} {check.__name__}, {name}: {detail}", flush=True)
    sys.exit(1 if outcomes["FAILED"] or not outcomes else 0)


if __name__ == "__main__":
    main()
