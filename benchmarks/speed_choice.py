"""Ranking options by likelihood with a local model: judgekit against lm-eval.

python -m benchmarks.speed_choice [--model NAME] [--device cuda]
"""

import random
import sys

import numpy as np

from benchmarks import local_peer
from benchmarks.local_peer import SHOTS, Peer, our_model, race
from judgekit.models.protocol import Ranking

TOLERANCE = 1e-3


def shared_shots(rows, items):
    """Options of one token, for which lm-eval too makes one pass an item."""
    options = (" no", " yes")

    def block(row):
        return f"Question: {row['input']}\nProposed answer: {row['references'][0]}\nCorrect:"

    prefix = "".join(f"{block(row)}{options[at % 2]}\n\n" for at, row in enumerate(rows[:SHOTS]))
    return [Ranking(prefix + block(row), options) for row in rows[SHOTS : SHOTS + items]]


def own_shots(rows, items):
    """Each item has its own shots, and four answers to choose from."""
    rng, requests = random.Random(0), []
    for _ in range(items):
        drawn = rng.sample(rows, SHOTS + 4)
        prefix = "".join(
            f"Question: {row['input']}\nAnswer: {row['references'][0]}\n\n" for row in drawn[:SHOTS]
        )
        options = tuple(f" {row['references'][0]}" for row in drawn[SHOTS:])
        requests.append(Ranking(f"{prefix}Question: {drawn[SHOTS]['input']}\nAnswer:", options))
    return requests


def measure(work, requests, target, arguments, peer):
    """Returns whether the two tools agree."""
    pairs = [(request.prompt, option) for request in requests for option in request.options]
    sizes = (1, 4, 16) if arguments.device == "cpu" else (16, 64, 256)
    best = peer.at_its_best("loglikelihood", pairs, sizes, 8 * len(requests[0].options))
    ours, theirs = race(work, lambda model: model.rank(requests, work), best, target, arguments)
    gap = np.abs(np.ravel(ours) - [score for score, _ in theirs]).max()
    print(f"  log-likelihoods differ by at most {gap:.1e}")
    if arguments.device != "cpu":
        check_bfloat16(requests, np.array(ours), arguments)
    return gap <= TOLERANCE


def check_bfloat16(requests, exact, arguments):
    with our_model(arguments, "bfloat16") as model:
        picked = np.argmax(model.rank(requests, "bfloat16"), axis=1)
    shortfall = exact.max(axis=1) - exact[np.arange(len(exact)), picked]
    print(f"  bfloat16 picks the same option in {(shortfall == 0).sum()} of {len(exact)}")
    if shortfall.any():
        print(f"  its other picks trail by at most {shortfall.max():.3f} in float32")


def main():
    arguments = local_peer.parse_arguments(__doc__, items=128)
    rows, peer = local_peer.questions(arguments), Peer(arguments)
    works = [
        ("Shared shots", shared_shots(rows, arguments.items), 7),
        ("Own shots, long options", own_shots(rows, max(1, arguments.items // 8)), 2.5),
    ]
    agreed = [measure(*work, arguments, peer) for work in works]
    sys.exit(0 if all(agreed) else "The log-likelihoods differ.")


if __name__ == "__main__":
    main()
