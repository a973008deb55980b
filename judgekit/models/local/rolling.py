"""The log-likelihood of whole texts. One that is too long is read in lm-eval's rolling windows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from judgekit.models.local.batching import by_length, padded, pass_tokens
from judgekit.models.local.prompts import Ids


class Window(NamedTuple):
    text: int
    fed: Ids
    scored: Ids
    """The tokens that follow each of the last `len(scored)` tokens that are fed."""


def windows(text: int, ids: Ids, size: int) -> Iterator[Window]:
    """Each token but the first is scored once. The last window is filled with earlier tokens."""
    for start in range(1, len(ids), size):
        end = min(start + size, len(ids))
        yield Window(text, ids[max(0, end - size - 1) : end - 1], ids[start:end])


@torch.inference_mode()  # type: ignore[untyped-decorator]
def score_texts(
    network: Any, texts: Mapping[int, Ids], size: int, window: int
) -> Iterator[tuple[int, float]]:
    """Yields each text's key and log-likelihood when it is done, `size` windows to a pass."""
    yield from ((key, 0.0) for key, ids in texts.items() if len(ids) == 1)
    parts = [part for key, ids in texts.items() for part in windows(key, ids, window)]
    left = Counter(part.text for part in parts)
    totals: dict[int, float] = defaultdict(float)
    lengths = {at: len(part.fed) for at, part in enumerate(parts)}
    for places in by_length(lengths, size, pass_tokens(network.device)):
        batch = [parts[at] for at in places]
        for part, likelihood in zip(batch, _likelihoods(network, batch), strict=True):
            totals[part.text] += likelihood
            left[part.text] -= 1
            if not left[part.text]:
                yield part.text, totals[part.text]


def _likelihoods(network: Any, batch: Sequence[Window]) -> list[float]:
    """Padding is on the right, where no real token can see it."""
    ids, _ = padded([part.fed for part in batch], network.device)
    wanted = torch.zeros_like(ids, dtype=torch.bool)
    for row, part in zip(wanted, batch, strict=True):
        row[len(part.fed) - len(part.scored) : len(part.fed)] = True
    tokens = torch.tensor([token for part in batch for token in part.scored], device=ids.device)
    found: list[float] = []
    for logits in _logits_in_slices(network, ids, wanted):
        own = tokens[len(found) : len(found) + len(logits), None]
        # In blocks that fit the processor's cache.
        for block, picked in zip(logits.split(32), own.split(32), strict=True):
            found += block.float().log_softmax(-1).gather(1, picked)[:, 0].tolist()
    values = iter(found)
    return [sum(next(values) for _ in part.scored) for part in batch]


def _logits_in_slices(network: Any, ids: Any, wanted: Any) -> Iterator[Any]:
    """The logits of the wanted tokens. Those of a whole long window could fill the memory.

    The output layer gets one slice of the hidden states in each pass, and the passes after the
    first read just one token. So the network still does its own scaling or capping of the logits.
    """
    slices: list[Any] = []

    def next_slice(layer: Any, inputs: tuple[Any, ...]) -> Any:
        if not slices:
            slices.extend(inputs[0][wanted].split(pass_tokens(ids.device)))
        return slices[0][None]

    with network.get_output_embeddings().register_forward_pre_hook(next_slice):
        logits = network(input_ids=ids, use_cache=False).logits
        # A network may read the output layer's weights without calling it.
        yield logits[0] if slices else logits[wanted]
        while len(slices) > 1:
            del slices[0]
            yield network(input_ids=ids[:1, :1], use_cache=False).logits[0]
