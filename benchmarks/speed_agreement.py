"""Six correlations with 2,000-draw bootstrap intervals on nq301, against nlpstats.

    python -m benchmarks.speed_agreement [--data FOLDER]

Both start from scores in memory. judgekit's time includes its three checks and the AUC.
Times are CPU seconds over all threads, so that other work on the machine does not count.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from nlpstats import correlations

from benchmarks.peers import DATA
from benchmarks.ppi_savings import grids
from judgekit.agreement.bootstrap import shared_draws
from judgekit.findings.agree import find_agreement
from judgekit.runs.opening import read_source

DRAWS = 2000
TARGET = 20
LEVELS = {"item": "global", "system": "system"}
STATISTICS = [(level, name) for level in LEVELS for name in ("pearson", "spearman", "kendall")]
# The two draw different samples, and rank correlations of 12 systems move in steps.
INTERVAL_TOLERANCE = {"item": 0.01, "system": 0.06}


def with_nlpstats(metric, target):
    np.random.seed(0)
    found = []
    for level, name in STATISTICS:
        given = metric, target, LEVELS[level], name
        interval = correlations.bootstrap(*given, "inputs", n_resamples=DRAWS)
        found.append((correlations.correlate(*given), interval.lower, interval.upper))
    return found


def with_judgekit(source):
    shared_draws.cache_clear()  # So that each repeat pays for its own draws.
    (agreement,) = find_agreement(source, "rouge1_f", "judge")
    estimates = (getattr(getattr(agreement, level), name) for level, name in STATISTICS)
    return [(one.value, one.low, one.high) for one in estimates]


def best_of(times, function, *arguments):
    seconds = []
    for _ in range(times):
        started = time.process_time()
        found = function(*arguments)
        seconds.append(time.process_time() - started)
    return found, min(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA)
    metric, target = grids(parser.parse_args().data / "nq301", "rouge1_f", "judge")
    # judgekit rounds away the float noise that breaks true ties; nlpstats does not.
    metric = metric.round(10)
    source = read_source(
        [
            {"id": i, "system": s, "rouge1_f": float(value), "judge": float(target[s, i])}
            for (s, i), value in np.ndenumerate(metric)
        ]
    )
    ours, our_seconds = best_of(3, with_judgekit, source)
    theirs, their_seconds = best_of(3, with_nlpstats, metric, target)
    same = True
    for (level, name), own, peer in zip(STATISTICS, ours, theirs, strict=True):
        shown = ("{:.6f} [{:.3f}, {:.3f}]".format(*found) for found in (own, peer))
        print(f"{level:6} {name:8}", *shown, sep="  ")
        gaps = np.abs(np.subtract(own, peer))
        same &= gaps[0] < 1e-9 and gaps[1:].max() < INTERVAL_TOLERANCE[level]
    ratio = their_seconds / our_seconds
    print(f"CPU time: judgekit {our_seconds:.3f} s, nlpstats {their_seconds:.2f} s: {ratio:.0f}x")
    if not same or ratio < TARGET:
        sys.exit(f"Below the target of {TARGET}x." if same else "The results differ.")


if __name__ == "__main__":
    main()
