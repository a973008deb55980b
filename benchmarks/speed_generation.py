"""5-shot generation with a local model: judgekit against lm-eval.

python -m benchmarks.speed_generation [--model NAME] [--device cuda]
"""

import sys

from benchmarks import local_peer
from benchmarks.local_peer import SHOTS, Peer, race
from judgekit.models.protocol import Generation

MAX_TOKENS = 64


def main():
    arguments = local_peer.parse_arguments(__doc__, items=64)
    rows = local_peer.questions(arguments)
    prefix = "".join(
        f"Question: {row['input']}\nAnswer: {row['references'][0]}\n\n" for row in rows[:SHOTS]
    )
    prompts = [
        f"{prefix}Question: {row['input']}\nAnswer:" for row in rows[SHOTS:][: arguments.items]
    ]
    requests = [Generation(prompt, MAX_TOKENS, stop=("\n",)) for prompt in prompts]

    settings = {"until": ["\n"], "max_gen_toks": MAX_TOKENS, "do_sample": False}
    sizes = (4, 16, 32) if arguments.device == "cpu" else (128, 256, 512)
    best = Peer(arguments).at_its_best(
        "generate_until", [(prompt, settings) for prompt in prompts], sizes, trial=64
    )
    ours, theirs = race(
        "Shared shots", lambda model: model.generate(requests, ""), best, 3, arguments
    )
    pairs = zip(ours, theirs, strict=True)
    same = sum(reply.answer == text.strip() for reply, text in pairs)
    print(f"  {same} of {len(prompts)} answers are the same")
    sys.exit(0 if same == len(prompts) else "The answers differ.")


if __name__ == "__main__":
    main()
