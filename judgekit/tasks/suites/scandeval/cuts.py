"""ScandEval's seeded ways of cutting small splits from an upstream data set."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from judgekit.core.errors import InputError

Row = dict[str, Any]
RowsBySplit = dict[str, list[Row]]
Draw = Callable[[Sequence[Row], int], tuple[list[Row], list[Row]]]
"""Draws the given number of rows, and returns them and the remaining rows."""

SEED = 4242
_SPLIT_NAMES = {"train": ["train"], "val": ["val", "validation", "dev"], "test": ["test"]}


class Sizes(NamedTuple):
    train: int = 1024
    val: int = 256
    test: int = 2048


USUAL = Sizes()
SHORT_TEST = Sizes(test=1024)


def draw(
    rows: Sequence[Row], count: int, weights: Sequence[float] | None = None
) -> tuple[list[Row], list[Row]]:
    """The rows that pandas' `sample` takes with ScandEval's seed, and the rest."""
    if not rows:
        return [], []
    chances = None if weights is None else np.divide(weights, sum(weights))
    random = np.random.RandomState(SEED)
    taken = random.choice(len(rows), min(count, len(rows)), replace=False, p=chances).tolist()
    left = sorted(set(range(len(rows))).difference(taken))
    return [rows[at] for at in taken], [rows[at] for at in left]


def stratified(column: str) -> Draw:
    """A draw that keeps the shares of a column's values."""

    def draw_evenly(rows: Sequence[Row], count: int) -> tuple[list[Row], list[Row]]:
        from sklearn.model_selection import train_test_split

        groups = [row[column] for row in rows]
        members = Counter(groups)
        if min(count, len(rows) - count) < len(members) or 1 in members.values():
            return draw(rows, count)  # Some group cannot be on both sides.
        rest, taken = train_test_split(rows, test_size=count, random_state=SEED, stratify=groups)
        return taken, rest

    return draw_evenly


def pool(rows: Sequence[Row], sizes: Sizes = USUAL, take: Draw = draw) -> RowsBySplit:
    """Draws val, then test, then train. With too few rows, all three shrink in proportion."""
    if len(rows) < sum(sizes):
        sizes = Sizes(*(size * len(rows) // sum(sizes) for size in sizes))
    val, rest = take(rows, sizes.val)
    test, rest = take(rest, sizes.test)
    return {"train": take(rest, sizes.train)[0], "val": val, "test": test}


def per_split(upstream: RowsBySplit, sizes: Sizes = USUAL, take: Draw = draw) -> RowsBySplit:
    """Draws each split from the same upstream split. One that is too small is used whole."""
    return {name: take(split(upstream, name), size)[0] for name, size in sizes._asdict().items()}


def split(upstream: RowsBySplit, name: str) -> list[Row]:
    """The upstream's train, val or test split, whatever it calls it."""
    for spelling in _SPLIT_NAMES[name]:
        if spelling in upstream:
            return upstream[spelling]
    raise InputError(f"The upstream data has no {name} split. Add it, or use --data.")


def converted(upstream: RowsBySplit, convert: Callable[[Row], Row | None]) -> RowsBySplit:
    """Converts every row, and leaves out those for which `convert` returns None."""
    return {name: list(filter(None, map(convert, rows))) for name, rows in upstream.items()}


def merged(upstream: RowsBySplit) -> list[Row]:
    """All rows, in an order that does not depend on the order the splits were read in."""
    order = [spelling for spellings in _SPLIT_NAMES.values() for spelling in spellings]
    names = [name for name in order if name in upstream] + sorted(upstream.keys() - set(order))
    return [row for name in names for row in upstream[name]]


def distinct(rows: Iterable[Row]) -> list[Row]:
    """The first row with each `text`, so that no text falls in two splits."""
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(row["text"], row)
    return list(first.values())


def one_line(text: str) -> str:
    """Replaces each line break by one space, so that offsets into the text stay correct."""
    return text.replace("\r", " ").replace("\n", " ")
