"""How many rows are paid for twice when several processes judge them with one cache?

    python -m benchmarks.shared_cache [--rows 5000] [--against OTHER_JUDGEKIT]

Two and then four processes start together, each with its own run folder. Both cases are run again
with one process killed when a third of the rows are judged. `--against` names the executable of
another judgekit, and compares the CPU time of one process alone.
"""

import argparse
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.judged_rows import (
    fair_judge,
    judge_scores,
    row_number,
    score_command,
    true_scores,
    write_rows,
)
from tests.standin import StandIn

JUDGE, LATENCY = "server/judge", 0.05
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Outcome(NamedTuple):
    killed: int
    paid_twice: int
    wrong: int
    """Verdicts that are wrong or missing in the runs that were not killed."""
    seconds: int


def measure(folder, rows, processes, kill, concurrency=16):
    answers, began = write_rows(folder, rows), time.monotonic()
    outs = [folder / f"run-{number}" for number in range(processes)]

    def command(out):
        options = answers, JUDGE, server.url, out, "--concurrency", concurrency
        return score_command(*options, cache=folder / "cache")

    def respond(body):
        if kill and len(server.exchanges) == rows // 3:
            # The process that has paid most is sure to hold claims.
            logs = [out / "spent.jsonl" for out in outs]
            sizes = [log.stat().st_size if log.exists() else 0 for log in logs]
            running[sizes.index(max(sizes))].kill()
        return fair_judge(body)

    with StandIn(respond, latency=LATENCY) as server:
        running = [subprocess.Popen(command(out), **QUIET) for out in outs]
        killed = [process.wait() == -signal.SIGKILL for process in running]
    paid = list(map(row_number, server.requests))
    wrong = sum(
        score != true
        for out, was_killed in zip(outs, killed, strict=True)
        if not was_killed
        for score, true in zip(judge_scores(out), true_scores(rows), strict=True)
    )
    return Outcome(sum(killed), len(paid) - len(set(paid)), wrong, round(time.monotonic() - began))


def cpu_seconds(rows, executable):
    with TemporaryDirectory() as name, StandIn(fair_judge, latency=LATENCY) as server:
        folder = Path(name)
        command = score_command(write_rows(folder, rows), JUDGE, server.url, folder / "run")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([executable, *command[command.index("score") :]], check=True, **QUIET)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--against")
    given = parser.parse_args()
    holds = True
    for processes, kill in ((2, False), (2, True), (4, False), (4, True)):
        with TemporaryDirectory() as folder:
            outcome = measure(Path(folder), given.rows, processes, kill)
        print(f"{processes} processes: {outcome}", flush=True)
        holds &= outcome.paid_twice <= 0.02 * given.rows and not outcome.wrong
    if given.against:
        both = (Path(sys.executable).with_name("judgekit"), given.against)
        pairs = [[cpu_seconds(given.rows, executable) for executable in both] for _ in range(3)]
        for executable, times in zip(both, zip(*pairs, strict=True), strict=True):
            print(f"{executable}: {median(times):.1f} s of CPU ({min(times):.1f}-{max(times):.1f})")
    sys.exit(not holds)


if __name__ == "__main__":
    main()
