"""What the two local-model benchmarks share: the rows, both tools loaded, and the clock.

Both tools run in this process, on the same torch and transformers, in float32. Loading the model
is not timed. judgekit's time includes writing its cache, which starts empty.
"""

import argparse
import gzip
import json
import time
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from benchmarks.peers import DATA, ratio_text
from judgekit.models.protocol import Generation
from judgekit.models.session import Session
from judgekit.models.spec import ModelSpec
from judgekit.options.calls import CallOptions

SHOTS = 5


class Timed(NamedTuple):
    results: list
    seconds: float


def parse_arguments(description, items):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--items", type=int, default=items)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--peer-batch-sizes", type=int, nargs="+", help="those tried for lm-eval")
    parser.add_argument("--questions", default="nq301", choices=["nq301", "evouna-tq"])
    arguments = parser.parse_args()
    is_cuda = arguments.device.startswith("cuda")
    hardware = torch.cuda.get_device_name() if is_cuda else f"{torch.get_num_threads()} threads"
    print(f"{arguments.model} on {arguments.device} ({hardware})")
    return arguments


def questions(arguments):
    """One row a question: nq301 has 301, and evouna-tq 1,938."""
    with gzip.open(DATA / arguments.questions / "rows.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list({row["id"]: row for row in map(json.loads, lines)}.values())


def timed(work):
    """Both tools return Python values, so an accelerator has finished when `work` returns."""
    started = time.perf_counter()
    results = work()
    return Timed(results, time.perf_counter() - started)


@contextmanager
def our_model(arguments, dtype="float32"):
    with TemporaryDirectory() as cache:
        options = CallOptions(
            cache_dir=cache, device=arguments.device, dtype=dtype, batch_size=arguments.batch_size
        )
        with Session(options) as session:
            model = session.open(ModelSpec(f"hf/{arguments.model}"))
            model.generate([Generation("Warming up", 2)], "loading")
            yield model


class Peer:
    def __init__(self, arguments):
        self._model = HFLM(arguments.model, device=arguments.device, dtype="float32")
        self._given_sizes = arguments.peer_batch_sizes
        self._run("generate_until", [("Warming up", {"max_gen_toks": 2})], 1)

    def at_its_best(self, method, requests, sizes, trial):
        """Its best batch size on the first `trial` requests, and a function that runs them all."""
        sizes = self._given_sizes or sizes
        trials = {size: self._run(method, requests[: max(trial, *sizes)], size) for size in sizes}
        best = min(trials, key=lambda size: trials[size].seconds)
        return best, lambda: self._run(method, requests, best)

    def _run(self, method, requests, size):
        self._model.batch_size_per_gpu = size
        instances = [Instance(method, {}, request, at) for at, request in enumerate(requests)]
        return timed(lambda: getattr(self._model, method)(instances, disable_tqdm=True))


def race(work, ask, peer, target, arguments):
    """Time both tools in turn, and print the ratio. Returns each one's results."""
    size, run_peer = peer
    ours, theirs = [], []
    for _ in range(arguments.rounds):
        with our_model(arguments) as model:
            ours.append(timed(partial(ask, model)))
        theirs.append(run_peer())
    print(f"{work}, {len(ours[0].results)} items, with lm-eval at batch size {size}")
    print(f"  {ratio_text(*([one.seconds for one in side] for side in (ours, theirs)))}")
    print(f"  The target is {target}x.")
    return ours[0].results, theirs[0].results
