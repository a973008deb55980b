"""One fine-tuning on ScandEval's schedule, from fresh weights to the test set's answers."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from transformers import get_linear_schedule_with_warmup

from judgekit.core.errors import InputError
from judgekit.models.encoder.heads import HEADS, Head, Window
from judgekit.models.encoder.job import Example, FineTuning
from judgekit.models.local.batching import by_length, halved, padded, pass_tokens
from judgekit.models.local.checkpoint import Checkpoint

BATCH = 32
WARM_UP_STEPS = 100
VALIDATE_EVERY = 30
PATIENCE = 2
"""Training stops after this many validations in a row with no better loss."""


class Lesson(NamedTuple):
    window: Window
    classes: list[int]


def fine_tune(
    checkpoint: Checkpoint, job: FineTuning, dtype: str, report: Callable[[str], None]
) -> dict[str, Any]:
    head = HEADS[job.head](checkpoint.tokeniser, checkpoint.encoder_window, job.labels)
    train, validation = lessons(head, job.train), lessons(head, job.validation)
    test = {example.texts: head.windows(example.texts) for example in job.test}
    test_windows = [window for windows in test.values() for window in windows]

    torch.manual_seed(job.seed)
    network = checkpoint.load(
        head.auto_class,
        "float32",
        new_head=True,
        num_labels=2 if job.head == "span" else len(job.labels),
        ignore_mismatched_sizes=True,
    )
    windows = [*(lesson.window for lesson in (*train, *validation)), *test_windows]
    used = {token for window in windows for token in window.inputs["input_ids"]}
    keep_embeddings(network, used | {head.tokeniser.pad_token_id or 0})

    learner = Learner(network, head, dtype, checkpoint.batch_size)
    losses = learner.learn(train, validation, job, report)
    scores = iter(learner.predict(test_windows))
    answers = {
        texts: head.answer(texts, [(window, next(scores)) for window in windows])
        for texts, windows in test.items()
    }
    return {"answers": [answers[example.texts] for example in job.test], "losses": losses}


def lessons(head: Head, examples: Sequence[Example]) -> list[Lesson]:
    return [
        Lesson(window, classes)
        for texts, target in examples
        for window in head.windows(texts)
        if (classes := head.classes(window, target))
    ]


def keep_embeddings(network: Any, tokens: set[int]) -> None:
    """Drop every other token's embedding: half of a multilingual model's weights.

    They would get no gradient, and there is no weight decay, so the result is the same.
    """
    table = network.get_input_embeddings()
    kept = torch.tensor(sorted(tokens), device=network.device)
    table.weight = torch.nn.Parameter(table.weight.detach()[kept])
    table.padding_idx = (
        sorted(tokens).index(table.padding_idx) if table.padding_idx in tokens else None
    )
    table.register_forward_pre_hook(
        lambda _, given: torch.searchsorted(kept, given[0].contiguous())
    )


class Learner:
    def __init__(self, network: Any, head: Head, dtype: str, size: int) -> None:
        self._network = network
        self._head = head
        self._is_mixed = dtype == "bfloat16"
        self._size = size

    def learn(
        self,
        train: Sequence[Lesson],
        validation: Sequence[Lesson],
        job: FineTuning,
        report: Callable[[str], None],
    ) -> list[float]:
        """Ends with the best weights in the network, and returns each validation loss."""
        weights = list(self._network.parameters())
        optimiser = torch.optim.AdamW(weights, job.learning_rate, weight_decay=0, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, WARM_UP_STEPS, job.max_steps)
        losses: list[float] = []
        best = {}
        for step, batch in enumerate(islice(_batches(train, job.seed), job.max_steps), start=1):
            self._network.train()
            self.find_gradient(batch)
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            if step % VALIDATE_EVERY and step < job.max_steps:
                continue
            losses.append(self.loss(validation))
            if not math.isfinite(losses[-1]):
                raise InputError(f"Training diverged by step {step}. Try --dtype float32.")
            report(f"step {step}, validation loss {losses[-1]:.4f}")
            since_best = len(losses) - 1 - losses.index(min(losses))
            if since_best == 0:
                state = self._network.state_dict()
                best = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}
            elif since_best == PATIENCE:
                break
        self._network.load_state_dict(best)
        return losses

    def find_gradient(self, batch: Sequence[Lesson]) -> None:
        """The gradients of the batch's mean loss. Parts of similar length need little padding."""
        decisions = sum(len(lesson.classes) for lesson in batch)

        def accumulate() -> None:
            self._network.zero_grad()
            for part in self._score([lesson.window for lesson in batch]):
                loss = sum(_summed_loss(scores, batch[at]) for at, scores in part.items())
                torch.autograd.backward(loss / decisions)

        self._within_memory(accumulate)

    def loss(self, validation: Sequence[Lesson]) -> float:
        scores = self.predict([lesson.window for lesson in validation])
        total = sum(map(_summed_loss, scores, validation))
        return float(total / sum(len(lesson.classes) for lesson in validation))

    def predict(self, windows: Sequence[Window]) -> list[Any]:
        scores: dict[int, Any] = {}

        def fill() -> None:
            for part in self._score(windows):
                scores.update(part)

        self._network.eval()
        with torch.no_grad():
            self._within_memory(fill)
        return [scores[at] for at in range(len(windows))]

    def _within_memory(self, work: Callable[[], None]) -> None:
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                self._size = halved(self._size, error)

    def _score(self, windows: Sequence[Window]) -> Iterator[dict[int, Any]]:
        """Each pass's scores, by the window's position."""
        device, pad = self._network.device, self._head.tokeniser.pad_token_id or 0
        lengths = dict(enumerate(map(len, windows)))
        for part in by_length(lengths, self._size, pass_tokens(device) // 4):
            inputs = {}
            for name in windows[0].inputs:
                rows = [windows[at].inputs[name] for at in part]
                inputs[name], mask = padded(rows, device, fill=pad if name == "input_ids" else 0)
            with torch.autocast(device.type, torch.bfloat16, enabled=self._is_mixed):
                output = self._network(**inputs, attention_mask=mask)
            yield {
                at: self._head.scores(output, row, windows[at]).float()
                for row, at in enumerate(part)
            }


def _summed_loss(scores: Any, lesson: Lesson) -> Any:
    classes = torch.tensor(lesson.classes, device=scores.device)
    return torch.nn.functional.cross_entropy(scores, classes, reduction="sum")


def _batches(train: Sequence[Lesson], seed: int) -> Iterator[list[Lesson]]:
    """Batches without end, in a new order in each epoch."""
    shuffler = random.Random(seed)
    while True:
        epoch = shuffler.sample(train, len(train))
        for start in range(0, len(epoch), BATCH):
            yield epoch[start : start + BATCH]
