"""How long `--help` takes, beside lm-eval's.

python -m benchmarks.speed_help
"""

import sys
from pathlib import Path

from benchmarks.peers import peer_python, ratio_text, timed

RUNS = 11


def main():
    ours = Path(sys.executable).with_name("judgekit")
    theirs = peer_python("lm-eval").with_name("lm-eval")
    for our_words, their_words in (([], []), (["score"], ["run"])):
        commands = [[ours, *our_words, "--help"], [theirs, *their_words, "--help"]]
        # In turn, so that a busy moment slows both.
        timings = [[timed(command) for command in commands] for _ in range(RUNS)]
        if not all("usage" in timing.stdout.lower() for pair in timings for timing in pair):
            sys.exit("A command printed no help.")
        times = ([pair[at].seconds for pair in timings] for at in (0, 1))
        print(f"{' '.join([*our_words, '--help'])}: {ratio_text(*times)} (target: 3 or more)")


if __name__ == "__main__":
    main()
