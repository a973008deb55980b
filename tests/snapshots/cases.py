"""The commands that are snapshotted, and the real data that they read."""

import gzip
import json
import shutil
import zlib
from pathlib import Path

from typer.testing import CliRunner

from judgekit.cli import build_app
from tests.own_tasks import write_rows
from tests.standin import StandIn, prompt_text

JUDGE = "--judge server/judge --judge-api-base {url}"
CASES = {
    "score-saved": "score --predictions nq.jsonl --out run",
    "score-metrics": "score --predictions basse.jsonl --language es --metric rougeL "
    "--metric rouge1@ascii --metric chrf --metric bleu --metric token_f1 --out run",
    "score-judged": f"score --predictions plain.jsonl {JUDGE} --out run",
    "score-judge-sample": f"score --predictions plain.jsonl {JUDGE} --judge-sample 20 --out run",
    "score-dry-run": f"score --predictions plain.jsonl {JUDGE} --price server/judge=1,2 --dry-run",
    "score-choices": "score --task basqueglue-bec --data bec --limit 30 --model server/model "
    "--api-base {url} --choice-method generate --out run",
    "agree-judge": "agree nq.jsonl",
    "agree-several": "agree trivia.jsonl --metric rouge1 --metric rouge1_recall --target human",
    "agree-people": "agree nq.jsonl --metric judge --target human",
    "agree-graded": "agree basse.jsonl --resample both",
    "compare-judge": "compare nq.jsonl --details",
    "compare-graded": "compare basse.jsonl --metric human --format markdown",
    "compare-metric": "compare trivia.jsonl --metric rouge1 --format latex",
    "compare-scandeval": "compare scandeval.jsonl",
    "pairwise": f"pairwise plain.jsonl {JUDGE}",
    "audit-probes": f"audit plain.jsonl {JUDGE} --limit 30",
    "audit-stored": "audit basse.jsonl",
    "report": "report nq.jsonl --out page.html",
    "tasks": "tasks",
    "tasks-prompt": "tasks frenchbench-trivia",
    "cache": "cache --cache-dir stored",
    "cache-export": "cache export export.jsonl --cache-dir stored --model server/terse",
    "cache-import": "cache import replies.jsonl",
    "cache-clear": "cache clear --cache-dir stored --model server/judge",
}
"""None of them prints text from the data, which may not be stored here."""

STORED = Path(__file__).parent.parent / "format_1"
TEXTS = ("id", "system", "input", "prediction", "references")
# The name, the data set, how many inputs and systems are kept, and the columns.
SAMPLES = [
    ("nq", "nq301", 150, 5, (*TEXTS, "judge", "human")),
    ("plain", "nq301", 40, 3, TEXTS),
    ("trivia", "evouna-tq", 150, 5, (*TEXTS, "human")),
    ("basse", "basse-es", 32, 5, (*TEXTS, "judge", "human")),
]


def write_inputs(data, folder):
    for name, source, inputs, systems, columns in SAMPLES:
        lines = gzip.decompress((data / source / "rows.jsonl.gz").read_bytes()).splitlines()
        rows = [json.loads(line) for line in lines]
        for column, most in (("id", inputs), ("system", systems)):
            kept = sorted({row[column] for row in rows})[:most]
            rows = [row for row in rows if row[column] in kept]
        write_rows(folder / f"{name}.jsonl", [{key: row[key] for key in columns} for row in rows])
    results = (data / "scandeval-results" / "results_2023-07-19_subset.jsonl").read_bytes()
    records = [json.loads(line) for line in results.splitlines() if line.strip()]
    models = sorted({record["model"] for record in records})[:3]
    write_rows(folder / "scandeval.jsonl", [one for one in records if one["model"] in models])
    shutil.copytree(data / "basqueglue" / "bec", folder / "bec", copy_function=shutil.copyfile)
    (folder / "bec").chmod(0o755)
    shutil.copytree(STORED / "cache", folder / "stored")
    shutil.copy(STORED / "run" / "replies.jsonl", folder)


def respond(body):
    """An arbitrary reply, which is the same whenever the prompt is the same."""
    text = prompt_text(body)
    draw = zlib.crc32(text.encode())
    if body["model"] == "model":
        return ("positiboa", "negatiboa", "neutrala", "Ez dakit.")[draw % 4]
    verdicts = ("A", "A", "B", "tie") if "<answer_a>" in text else ("yes", "yes", "no")
    return f"Verdict: {verdicts[draw % len(verdicts)]}"


def run(name, *more):
    """What a case prints. The working folder must hold the inputs and nothing else."""
    with StandIn(respond) as server:
        arguments = [*CASES[name].format(url=server.url).split(), *more]
        environment = {"COLUMNS": "80", "JUDGEKIT_CACHE_DIR": "cache"}
        app = build_app(arguments[:1])
        result = CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout.replace(server.url, "URL").replace(f"{Path.cwd()}/", "")
