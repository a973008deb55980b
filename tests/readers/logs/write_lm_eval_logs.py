"""Has lm-eval write the logs in `lm_eval/`, with its dummy model. Run it in an empty folder."""

import json
import subprocess
import sys
from pathlib import Path

ROWS = [
    {"q": "Largest planet?", "options": ["Mars", "Jupiter"], "right": 1, "names": ["lol", "Zeus"]},
    {"q": "Smallest prime?", "options": ["2", "1", "0"], "right": 0, "names": ["two", "2"]},
    {"q": "One minus one?", "options": ["1", "2", "0"], "right": 2, "names": ["zero", "nil"]},
    {"q": "Colour of snow?", "options": ["white", "red"], "right": 0, "names": ["white", "lol"]},
    {"q": "Two minus one?", "options": ["1", "0"], "right": 0, "names": ["one"]},
]
CHOICE = {"output_type": "multiple_choice", "doc_to_text": "q", "doc_to_choice": "options"}
GENERATION = {"output_type": "generate_until", "doc_to_text": "q", "doc_to_target": "names"}
FIRST = {"function": "take_first"}
UPPER = [{"function": "uppercase"}, FIRST]
TASKS = {
    "by_position": CHOICE | {"doc_to_target": "right", "metrics": ["acc", "acc_mutual_info"]},
    "by_letter": CHOICE
    | {"doc_to_choice": ["A", "B", "C"], "doc_to_target": "{{'ABC'[right]}}", "metrics": ["acc"]},
    "winograd": CHOICE | {"doc_to_text": "right", "doc_to_target": "q", "metrics": ["acc"]},
    "filtered": GENERATION
    | {
        "metrics": ["exact_match"],
        "filter_list": [{"name": "plain", "filter": [FIRST]}, {"name": "upper", "filter": UPPER}],
    },
    "unfiltered": GENERATION | {"metrics": ["exact_match"], "repeats": 2},
}

Path("rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)), encoding="utf-8")
for name, task in TASKS.items():
    task["metric_list"] = [{"metric": metric} for metric in task.pop("metrics")]
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": "rows.jsonl"}}}
    definition = {"task": name, "test_split": "test"} | data | task
    Path(f"{name}.yaml").write_text(json.dumps(definition), encoding="utf-8")
command = "lm_eval --model dummy --model_args model=org/dummy --include_path . --log_samples"
arguments = [*command.split(), "--output_path", "lm_eval", "--tasks", ",".join(TASKS)]
subprocess.run([sys.executable, "-m", *arguments], check=True)
