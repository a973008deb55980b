"""Small tasks of a user's own, and a server that answers and judges them."""

import json
import re
from pathlib import Path

from tests.standin import prompt_text

SUMS = """\
data: sums.jsonl
instruction: Add up.
template: "Sum: {question}\\nResult:"
input: "{question}"
reference: answer
shots: 2
stop: "\\n"
"""

PARITY = """\
kind: choice
data: sums.jsonl
template: "Number: {answer}\\nParity:"
label: odd
labels: {false: even, true: odd}
metrics: [accuracy, accuracy_norm, mcc]
"""


def write_rows(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(folder):
    lines = (Path(folder) / "rows.jsonl").read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def write_task(definition=SUMS, size=10, name="task.yaml"):
    rows = [{"question": f"{n} + 1", "answer": str(n + 1), "odd": n % 2 == 0} for n in range(size)]
    write_rows("sums.jsonl", rows)
    Path(name).write_text(definition, encoding="utf-8")
    return name


def last_number(body):
    return int(re.findall(r"(?:Sum|Number): (\d+)", prompt_text(body))[-1])


def adds_below_six(body):
    """As model: right up to 5 + 1, and wrong from there on. As judge: fair."""
    if body["model"] == "judge":
        return "Verdict: no" if "many" in prompt_text(body) else "Verdict: yes"
    return f"{last_number(body) + 1}\nSum: 0" if last_number(body) < 6 else "many"


def by_metric(result, system=None):
    return {score.metric: score for score in result.scores if system in (None, score.system)}
