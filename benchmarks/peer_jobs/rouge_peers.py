"""ROUGE-1/2/L of [prediction, reference] pairs with both peers, timed once: PAIRS."""

import json
import re
import sys
import time
from pathlib import Path

from rouge_score import rouge_scorer
from rouge_score_rs import rouge_scorer as rust_scorer
from rouge_score_rs.tokenizers import UnicodeTokenizer

KINDS = ["rouge1", "rouge2", "rougeL"]


def once(work):
    started = time.perf_counter()
    found = work()
    seconds = time.perf_counter() - started
    f1 = {kind: [scores[kind].fmeasure for scores in found] for kind in KINDS}
    return {"seconds": seconds, "f1": f1}


def cleaned(texts):
    """Its own Unicode words span apostrophes and decimal commas. A soft hyphen parts no words."""
    clean = {text: re.sub(r"[^\w ]|_", " ", text.replace("\xad", "")) for text in set(texts)}
    return [clean[text] for text in texts]


def main(path):
    answers, references = zip(*json.loads(Path(path).read_bytes()), strict=True)
    python = rouge_scorer.RougeScorer(KINDS)
    rust = rust_scorer.RougeScorer(KINDS, tokenizer=UnicodeTokenizer())
    clean = cleaned(references), cleaned(answers)
    works = {
        "python": lambda: list(map(python.score, references, answers)),
        "rust": lambda: rust.score_batch(cleaned(references), cleaned(answers)),
        "rust, already clean": lambda: rust.score_batch(*clean),
    }
    print(json.dumps({name: once(work) for name, work in works.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
