"""Matching texts token by token, by the cosine of an encoder's hidden states."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from judgekit.models.local.batching import by_length, padded, pass_tokens
from judgekit.models.local.checkpoint import Checkpoint

ROWS_AT_ONCE = 128
"""Their vectors are held together, so that texts of similar length can share a pass."""


class Embedded(NamedTuple):
    vectors: Any
    is_text: Any
    """False for the markers around the text, which can be matched but need no match."""


@torch.inference_mode()  # type: ignore[untyped-decorator]
def best_matches(
    checkpoint: Checkpoint, layer: int | None, rows: Mapping[int, Sequence[str]], size: int
) -> Iterator[tuple[int, dict[str, float]]]:
    """For each row, the best F1 of its first text against any of the others."""
    keys = sorted(rows, key=lambda key: tuple(rows[key][1:]))  # Systems share references.
    for start in range(0, len(keys), ROWS_AT_ONCE):
        chunk = keys[start : start + ROWS_AT_ONCE]
        texts = list(dict.fromkeys(text for key in chunk for text in rows[key]))
        embedded = dict(_embed(checkpoint, layer, texts, size))
        for key in chunk:
            first, *others = (embedded[text] for text in rows[key])
            yield key, {"f1": max(_f1(first, other) for other in others)}


def _embed(
    checkpoint: Checkpoint, layer: int | None, texts: Sequence[str], size: int
) -> Iterator[tuple[str, Embedded]]:
    network, tokeniser = checkpoint.weights("AutoModel"), checkpoint.tokeniser
    # A byte-level tokeniser spells a word differently with no space before it.
    space = " " if tokeniser.tokenize(" a") != tokeniser.tokenize("a") else ""
    encoded = tokeniser(
        [text and space + text for text in texts],
        truncation=True,
        max_length=checkpoint.encoder_window,
        return_special_tokens_mask=True,
    )
    lengths = dict(enumerate(map(len, encoded["input_ids"])))
    for batch in by_length(lengths, size, pass_tokens(network.device)):
        rows = [encoded["input_ids"][at] for at in batch]
        ids, mask = padded(rows, network.device, fill=tokeniser.pad_token_id or 0)
        states = network(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        chosen = states.hidden_states[-1 if layer is None else layer].float().cpu()
        for at, vectors in zip(batch, torch.nn.functional.normalize(chosen, dim=-1), strict=True):
            is_text = torch.tensor(encoded["special_tokens_mask"][at]) == 0
            yield texts[at], Embedded(vectors[: lengths[at]], is_text)


def _f1(prediction: Embedded, reference: Embedded) -> float:
    if not (prediction.is_text.any() and reference.is_text.any()):
        return 0.0
    # Rounding, or a negative cosine, could otherwise give a score outside 0 to 1.
    cosines = (prediction.vectors @ reference.vectors.T).clamp(0, 1)
    precision = float(cosines[prediction.is_text].amax(dim=1).mean())
    recall = float(cosines[:, reference.is_text].amax(dim=0).mean())
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
