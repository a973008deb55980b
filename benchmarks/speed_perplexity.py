"""Perplexity with a local model: judgekit's scores and CPU time against lm-eval's.

python -m benchmarks.speed_perplexity --model distilbert/distilgpt2 [--items N] [--rounds N]
"""

import sys
import time
from functools import partial

from lm_eval.api import metrics
from lm_eval.api.task import Task
from transformers import AutoConfig, AutoTokenizer

from benchmarks import local_peer
from benchmarks.local_peer import Peer, our_model
from benchmarks.peers import DATA, ratio_text
from benchmarks.published.orangesum import lines
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.metrics.metric import measure
from judgekit.metrics.perplexity import LIKELIHOOD, METRICS, text_sizes

TOLERANCE = 1e-4


def french_texts(items, tokeniser, window):
    """OrangeSum's abstracts, and then enough of them in one text to overflow the window."""
    abstracts, long = lines(DATA, "gold"), ""
    while len(tokeniser.encode(long, verbose=False)) < 1.25 * window:
        long += f"{abstracts.pop()}\n"
    texts = [*abstracts[:items], long]
    lengths = [len(tokeniser.encode(text, verbose=False)) for text in texts]
    print(
        f"{len(texts)} texts, {sum(lengths):,} tokens. The longest has {max(lengths):,}, and the "
        f"window is {window:,}."
    )
    return texts


def our_scores(texts, likelihoods):
    pairs = zip(texts, likelihoods, strict=True)
    table = Table.from_rows([{LIKELIHOOD: one, **text_sizes(text)} for text, one in pairs])
    measured = measure(table, TaskInfo(name="texts"), METRICS)
    return {name: float(one.reduce(one.statistics.sum(axis=0))) for name, one in measured.items()}


def their_scores(texts, likelihoods):
    words = list(zip(likelihoods, map(Task.count_words, texts), strict=True))
    sizes = list(zip(likelihoods, map(Task.count_bytes, texts), strict=True))
    return {
        "word_perplexity": metrics.weighted_perplexity(words),
        "byte_perplexity": metrics.weighted_perplexity(sizes),
        "bits_per_byte": metrics.bits_per_byte(sizes),
    }


def cpu_seconds(work):
    started = time.process_time()
    return work(), time.process_time() - started


def main():
    arguments = local_peer.parse_arguments(__doc__, items=48)
    window = AutoConfig.from_pretrained(arguments.model).max_position_embeddings
    texts = french_texts(arguments.items, AutoTokenizer.from_pretrained(arguments.model), window)
    requests, times = [(text,) for text in texts], []
    size, run_peer = Peer(arguments).at_its_best("loglikelihood_rolling", requests, (1, 4, 16), 32)
    for _ in range(arguments.rounds):
        with our_model(arguments) as model:
            ours, our_time = cpu_seconds(partial(model.score_texts, texts, "", as_lm_eval=True))
        (theirs, _), their_time = cpu_seconds(run_peer)
        times.append((our_time, their_time))
    print(f"CPU time, with lm-eval at batch size {size}: {ratio_text(*zip(*times, strict=True))}")
    expected, gaps = their_scores(texts, theirs), []
    for name, value in our_scores(texts, ours).items():
        gaps.append(abs(value / expected[name] - 1))
        print(f"{name}: {value:.6f}; lm-eval {expected[name]:.6f}; relative gap {gaps[-1]:.1e}")
    gaps.append(max(abs(our / their - 1) for our, their in zip(ours, theirs, strict=True)))
    print(f"The largest relative gap in one text's log-likelihood is {gaps[-1]:.1e}.")
    sys.exit(0 if max(gaps) <= TOLERANCE else "The scores differ.")


if __name__ == "__main__":
    main()
