"""`--ray` on two nodes that share no files, one of which is lost in mid-run, against one process.

python -m benchmarks.two_nodes

Both nodes run on this machine, on loopback. The driver and each node have their own working folder,
judgekit cache and Hugging Face home. Only the driver has the tasks and their data.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.peers import JOBS, QUIET
from judgekit.answering.cluster import LOCAL_ENVIRONMENT
from judgekit.models.cache import ReplyCache
from tests import tiny_models

PLACES = ("alone", "driver", "head", "second")
COMMIT = "0" * 40
TASKS = {
    "choice": "kind: choice\ntemplate: '{text}'\nlabel: odd\nlabels: [even, odd]\nshots: 3\n"
    "shot_choice: random\niterations: 6\n",
    "writing": "template: '{text}'\nreference: text\nmetrics: chrf\nmax_tokens: 12\n",
    "texts": "kind: perplexity\n",
}
SCORE = ["score", *(f"--task={name}.yaml" for name in TASKS), "--out=run", "--json"]
SCORE += ["--model=hf/tiny/from-hub", "--model=hf/from-folder"]
LONGEST_WAIT = 900


def lay_out(root):
    """Each place gets its own copy of two tiny models: one from the Hub, and one in a folder."""
    models = [tiny_models.causal(root / f"model-{seed}", seed=seed) for seed in (0, 1)]
    rows = [{"text": f"Le nombre {n**3} est", "odd": ["even", "odd"][n % 2]} for n in range(120)]
    for place in (root / name for name in PLACES):
        repo = place / "hf" / "hub" / "models--tiny--from-hub"
        shutil.copytree(models[0], repo / "snapshots" / COMMIT)
        (repo / "refs").mkdir()
        (repo / "refs" / "main").write_text(COMMIT, encoding="utf-8")
        shutil.copytree(models[1], place / "from-folder")
    for place in (root / "alone", root / "driver"):
        (place / "rows.json").write_text(json.dumps(rows), encoding="utf-8")
        for name, keys in TASKS.items():
            (place / f"{name}.yaml").write_text(f"data: rows.json\n{keys}", encoding="utf-8")


@contextmanager
def started(place, *arguments):
    """A Python process that knows only this place. It is ended, with all that it has started."""
    own = {
        "HF_HOME": str(place / "hf"),
        "HF_HUB_CACHE": str(place / "hf" / "hub"),
        "HF_HUB_OFFLINE": "1",
        "JUDGEKIT_CACHE_DIR": str(place / "cache"),
        "OMP_NUM_THREADS": "1",
        "RAY_TMPDIR": str(place),
    }
    with psutil.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=place,
        env=os.environ | QUIET | LOCAL_ENVIRONMENT | own,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            end(process)


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def end(process):
    """As in a power cut: all stop at once, so that none can tell the cluster or start another."""
    for action in ("suspend", "kill"):
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                getattr(member, action)()


def is_busy(node):
    with suppress(psutil.Error):
        return any("ray::_answer_unit" in " ".join(one.cmdline()) for one in family(node))
    return False


def replies_in(place):
    return sum(1 for _ in ReplyCache(place / "cache"))


def results(process, place):
    printed, _ = process.communicate(timeout=LONGEST_WAIT)
    if process.returncode:
        sys.exit(f"The run in {place.name} ended with status {process.returncode}.")
    if not printed.startswith("{"):
        sys.exit(f"The run in {place.name} printed more than its JSON: {printed[:500]}")
    lines = (place / "run" / "rows.jsonl").read_text(encoding="utf-8").splitlines()
    return json.loads(printed)["scores"], list(map(json.loads, lines))


def on_two_nodes(root):
    with ExitStack() as running:
        head = running.enter_context(started(root / "head", JOBS / "ray_node.py"))
        address = head.stdout.readline().strip() or sys.exit("The head node did not start.")
        second = running.enter_context(started(root / "second", JOBS / "ray_node.py", address))
        if not second.stdout.readline():
            sys.exit("The second node did not start.")
        command = "-m", "judgekit", *SCORE, f"--ray={address}", f"--cache-dir={root}/driver/cache"
        driver = running.enter_context(started(root / "driver", *command))
        deadline = time.monotonic() + LONGEST_WAIT
        # More replies than one unit has items: it has finished a unit, and is in another.
        while replies_in(root / "second") <= 120 or not is_busy(second):
            if driver.poll() is not None or time.monotonic() > deadline:
                sys.exit("The second node was never found in the middle of its work.")
            time.sleep(0.05)
        end(second)
        print(f"The second node was killed in a unit, after {replies_in(root / 'second')} replies.")
        shutil.rmtree(root / "second")
        found = results(driver, root / "driver")
    print(f"The head node computed {replies_in(root / 'head')} replies.")
    print(f"The driver's cache holds {replies_in(root / 'driver')} finished units.")
    return found


def main():
    with TemporaryDirectory(prefix="") as folder:  # A socket's path has a short limit.
        lay_out(root := Path(folder))
        with started(root / "alone", "-m", "judgekit", *SCORE) as process:
            alone = results(process, root / "alone")
        spread = on_two_nodes(root)
    for name, ours, theirs in zip(("scores", "rows"), spread, alone, strict=True):
        same = sum(one == other for one, other in zip(ours, theirs, strict=True))
        print(f"{same:,} of {len(theirs):,} {name} are exactly those of the run in one process.")
    sys.exit(0 if spread[0] == alone[0] else "The scores differ.")


if __name__ == "__main__":
    main()
