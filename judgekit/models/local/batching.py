"""Dividing work into batches, and into smaller ones when memory runs out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import torch

from judgekit.core.errors import InputError

Key = TypeVar("Key")
Item = TypeVar("Item")
Done = TypeVar("Done")


def pass_tokens(device: Any) -> int:
    """Tokens worth sending in one pass: a CPU slows down once they outgrow its caches."""
    return 1024 if device.type == "cpu" else 16384


def by_length(lengths: Mapping[Key, int], size: int, tokens: int) -> Iterator[list[Key]]:
    """Batches of at most `size` rows and, once padded, `tokens` tokens; or else of one row.

    The longest come first, so that a lack of memory shows at the start.
    """
    order = sorted(lengths, key=lambda key: -lengths[key])
    start = 0
    while start < len(order):
        rows = max(1, min(size, tokens // lengths[order[start]]))
        yield order[start : start + rows]
        start += rows


def padded(
    rows: Sequence[Sequence[int]], device: Any, *, fill: int = 0, side: str = "right"
) -> tuple[Any, Any]:
    """The rows as one tensor, and the mask of what is not padding."""

    def stack(tensors: list[Any], value: int) -> Any:
        return torch.nn.utils.rnn.pad_sequence(tensors, True, value, side).to(device)

    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return stack(tensors, fill), stack(list(map(torch.ones_like, tensors)), 0)


def halving(
    work: Callable[[Mapping[Key, Item], int], Iterable[tuple[Key, Done]]],
    items: Mapping[Key, Item],
    size: int,
) -> Iterator[tuple[Key, Done]]:
    """Run `work(items, size)`; when memory runs out, run what is left with half the size."""
    left = dict(items)
    while left:
        try:
            for key, done in work(dict(left), size):
                del left[key]
                yield key, done
        except (RuntimeError, MemoryError) as error:
            size = halved(size, error)


def halved(size: int, error: Exception) -> int:
    """The batch size to try after `error`, which is raised again unless memory ran out."""
    # Only CUDA has an exception class for this.
    signs = ("out of memory", "can't allocate memory")
    if not isinstance(error, MemoryError) and not any(sign in str(error) for sign in signs):
        raise error
    if size == 1:
        raise InputError(
            "Out of memory with one text at a time. Try --dtype bfloat16, fewer --shots or "
            "another --device."
        ) from error
    return size // 2
