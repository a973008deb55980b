"""The work that the benchmarks of hosted calls share: numbered answers, and a judge for them."""

import json
import re
import sys

from judgekit.judge.prompts import written_prompt
from judgekit.judge.rubric import load_rubric
from tests.standin import prompt_text


def make_rows(count):
    return [
        {
            "id": str(number),
            "input": f"Which station comes last on line {number}, and in which town is it?",
            "prediction": f"The last one is station-{number}, in the town by the lake.",
            "reference": f"It is number {number % 7} in the town{' by the lake' * (number % 2)}.",
        }
        for number in range(count)
    ]


def make_prompts(count):
    """What judgekit asks the judge about those rows."""
    rubric, rows = load_rubric("correctness"), make_rows(count)
    return [written_prompt(rubric, row | {"references": [row["reference"]]}) for row in rows]


def write_rows(folder, count):
    path = folder / f"answers-{count}.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in make_rows(count)), encoding="utf-8")
    return path


def row_number(body):
    return int(re.search(r"station-(\d+)", prompt_text(body))[1])


def true_scores(count):
    return [float(number % 3 > 0) for number in range(count)]


def fair_judge(body):
    return f"I compared the two.\nVerdict: {'yes' if row_number(body) % 3 else 'no'}"


def score_command(answers, judge, url, out, *options, cache=None):
    """Each run folder has its own cache, unless one is named."""
    return [
        *(sys.executable, "-m", "judgekit", "score", "--predictions", str(answers), "--json"),
        *("--judge", judge, "--judge-api-base", url, "--out", str(out)),
        *("--cache-dir", str(cache or f"{out}-cache"), *map(str, options)),
    ]


def judge_scores(out):
    with (out / "rows.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line)["judge"] for line in lines]


def served_rate(exchanges, calls, latency):
    """Calls a second as the server saw them, which leaves the client's start-up out."""
    return calls / (exchanges[-1].time - exchanges[0].time + latency)
