"""Wrote this folder's inputs, runs and cache. README.md says how; do not run it here again."""

import csv
import json
import os
import re
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

from aiohttp import web

from tests.standin import Say, StandIn, prompt_text

PORT = 18431
URL = f"http://127.0.0.1:{PORT}/v1"
MODELS = f"--model server/terse --model server/wordy --api-base {URL}"
JUDGE = f"--judge server/judge --judge-api-base {URL}"
SUMS = f"--task sums.yaml {MODELS} {JUDGE}"

COMMANDS = {
    "suite": "--task frenchbench-gen --sample --limit 2 --shots 0 --model server/terse "
    f"--model openai/gpt-4o-mini --api-base {URL} {JUDGE}",
    "saved": f"--predictions answers.csv --language en {JUDGE} --rubric helpful.yaml "
    "--judge-param top_p=0.5 --judge-param user=tester",
    "settings": f"--task parity.yaml {MODELS} --param top_p=0.9 --param max_tokens=5 "
    "--temperature 0.7 --seed 3 --no-chat",
    "stopped": f"{SUMS} --seed 1 --concurrency 1 --price server/terse=1000,1000 "
    "--price server/wordy=1000,1000 --price server/judge=1000,1000",
    "killed": f"{SUMS} --seed 2 --concurrency 1",
    "sampled": f"--predictions many.csv {JUDGE} --judge-sample 10",
    "panel": f"--predictions answers.csv {JUDGE} --judge server/strict",
    "default-task": f"{SUMS} --limit 3",
    "default-saved": f"--predictions answers.csv {JUDGE} --column system=system",
}
"""What follows `judgekit score`. A run named default-* has no --out; the others are in runs/."""

FILES = {
    "sums.yaml": 'data: sums.jsonl\ninstruction: Add up.\ntemplate: "Sum: {question}\\nResult:"\n'
    'input: "{question}"\nreference: answer\nshots: 2\nmax_tokens: 8\nstop: "\\n"\n',
    "parity.yaml": 'kind: choice\ndata: sums.jsonl\ntemplate: "Number: {answer}\\nParity:"\n'
    "label: odd\nlabels: {false: even, true: odd}\nmetrics: [accuracy, mcc]\n",
    "helpful.yaml": "prompt: |\n  Grade this answer. {criterion}\n  {input}\n  {prediction}\n"
    "scale: [1, 5]\ncriteria:\n  tone: 5 is warm; 1 is rude.\n  clarity: 5 is clear; 1 is not.\n",
}
LABELS = {"first": {"terse": "5", "wordy": "1"}, "second": {"terse": "4", "wordy": "2"}}
"""What each rater gives each system's answers, on every criterion."""


class FixedPort(StandIn):
    """A stand-in that also listens at `URL`. Entering raises OSError if the port is taken."""

    def __enter__(self):
        super().__enter__()
        try:
            self._run(web.TCPSite(self._runner, "127.0.0.1", PORT).start())
        except OSError:
            self.__exit__()
            raise
        return self


def respond(body):
    """Each reply depends on its request alone, so a resumed run ends as an unbroken one would."""
    text, model = prompt_text(body), body["model"]
    draw = zlib.crc32(f"{model}{text}".encode())
    if model in ("judge", "strict"):
        is_graded = "Grade this" in text or re.search(r"\b1\b.{1,8}\b5\b", text[-300:])
        verdict = 1 + draw % 5 if is_graded else "yes" if draw % 3 else "no"
        return f"I have read the answer.\nVerdict: {verdict}"
    if "Parity:" in text:
        return "odd" if draw % 2 else "even"
    if numbers := re.findall(r"Sum: (\d+)", text):
        total = int(numbers[-1]) + 1
        return str(total) if model == "terse" else f"It makes {total + draw % 2}"
    return " ".join(text.split()[-12 : -8 if model == "terse" else -2])


def arguments(name, out=None):
    """The command that wrote a run, or the same with another --out."""
    out = out or (None if name.startswith("default-") else f"runs/{name}")
    return ["score", *shlex.split(COMMANDS[name]), *(["--out", out] if out else [])]


def write_inputs():
    for name, text in FILES.items():
        Path(name).write_text(text)
    sums = [{"question": f"{n} + 1", "answer": str(n + 1), "odd": n % 2 == 0} for n in range(6)]
    Path("sums.jsonl").write_text("".join(json.dumps(row) + "\n" for row in sums))
    for name, size in (("answers.csv", 4), ("many.csv", 16)):
        lines = ["id,system,input,prediction,reference"]
        for n in range(size):
            lines.append(f"q{n},terse,Double {n}.,{2 * n + (n % 4 == 3)},{2 * n}")
            lines.append(f"q{n},wordy,Double {n}.,It makes {2 * n + n % 2},{2 * n}")
        Path(name).write_text("\n".join(lines) + "\n")


def label(program, rater):
    command = [program, "label", "runs/saved", "--rater", rater, "--rubric", "helpful.yaml"]
    subprocess.run([*command, "--to-sheet", "sheet.csv"], check=True)
    sheet = Path("sheet.csv")
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines(keepends=True)))
    given = (LABELS[rater]["wordy" if "makes" in row["answer"] else "terse"] for row in rows)
    lines = [f"{row['key']},{grade}\n" for row, grade in zip(rows, given, strict=True)]
    sheet.write_text("key,label\n" + "".join(lines))
    subprocess.run([*command, "--from-sheet", "sheet.csv"], check=True)
    sheet.unlink()


def kill_at_sixth_request(server, command):
    first = len(server.requests)

    def killing(body):
        if len(server.requests) - first < 6:
            return respond(body)
        running.kill()
        return Say("Never received.", delay=1)

    server.respond = killing
    running = subprocess.Popen(command)
    assert running.wait() < 0
    server.respond = respond


def main(program):
    if Path("runs").exists():
        sys.exit("This folder has runs. Start in an empty one.")
    os.environ.pop("PYTHONPATH", None)  # Or the program would import this checkout instead.
    os.environ.update(
        JUDGEKIT_CACHE_DIR="cache",
        OPENAI_API_KEY="stand-in",
        LITELLM_LOCAL_MODEL_COST_MAP="true",
        LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="true",
        LITELLM_OFFLINE_MODE="true",
    )
    write_inputs()
    with FixedPort(respond) as server:
        # The interrupted runs come first, or other runs' cached replies would finish them.
        kill_at_sixth_request(server, [program, *arguments("killed")])
        assert subprocess.run([program, *arguments("stopped"), "--max-cost", "0.5"]).returncode == 3
        for name in COMMANDS:
            if name not in ("killed", "stopped"):
                subprocess.run([program, *arguments(name)], check=True)
    for rater in LABELS:
        label(program, rater)
    for page in Path().rglob("report.html"):
        page.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
