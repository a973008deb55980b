"""The rows of a batch that is being generated, with one copy of the prefix that they share."""

from dataclasses import dataclass
from typing import Any

import torch

from judgekit.models.local.packing import forward
from judgekit.models.local.partial_reply import Draft, choose_all

SPARE_TOKENS = 64
"""Room added to every row when the longest runs out of it."""


@dataclass
class Row:
    key: int
    draft: Draft
    shared: int
    """How many tokens of the trunk it opens with."""
    own: int
    """How many it holds beyond those."""


class Rows:
    """Rows join and leave at any step.

    The trunk's keys and values are [layers, 2, heads, tokens, width]. The rows' own are
    [layers, 2, rows, heads, tokens, width], and the rows in use come first.
    """

    def __init__(self, network: Any, trunk: Any, size: int) -> None:
        self._network = network
        self._trunk = trunk
        layers, _, heads, _, width = trunk.shape
        self._own = trunk.new_zeros(layers, 2, size, heads, 0, width)
        self._rows: list[Row] = []

    def __len__(self) -> int:
        return len(self._rows)

    def join(self, key: int, draft: Draft, shared: int, memory: Any) -> None:
        """`memory` holds the keys and values of the prompt's tokens after the first `shared`."""
        own = memory.shape[3]
        self._make_room(own)
        self._own[:, :, len(self), :, :own] = memory
        self._rows.append(Row(key, draft, shared, own))

    def step(self) -> list[Row]:
        """Write one more token in every row. Returns those that have ended, and drops them."""
        rows, device = self._rows, self._network.device
        self._longest = max(row.own for row in rows) + 1
        self._make_room(self._longest)
        shared, self._ends = torch.tensor([(row.shared, row.own) for row in rows], device=device).T
        self._places = torch.arange(len(rows), device=device)
        unseen = [
            torch.arange(self._trunk.shape[3], device=device) >= shared[:, None],
            torch.arange(self._longest, device=device) > self._ends[:, None],
        ]
        self._unseen = torch.cat(unseen, dim=1)[:, None, None]
        tokens = [row.draft.tokens[-1] for row in rows]
        positions = [row.shared + row.own for row in rows]
        logits = forward(self._network, self, tokens, positions, list(range(len(rows))))
        choose_all([row.draft for row in rows], logits)
        for row in rows:
            row.own += 1
        return [self._drop(at) for at in reversed(range(len(rows))) if rows[at].draft.is_done]

    def attend(self, layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
        """Scores against the trunk and against a row's own tokens share one softmax."""
        heads, group, count, _ = query.shape
        trunk_keys, trunk_values = self._trunk[layer]
        own_keys, own_values = self._own[layer, :, :count, :, : self._longest]
        own_keys[self._places, :, self._ends] = key.transpose(0, 1)
        own_values[self._places, :, self._ends] = value.transpose(0, 1)

        def with_trunk(by_row: Any, matrix: Any) -> Any:
            """Every row in one product, so that the trunk is read once and never copied."""
            product = by_row.transpose(0, 1).reshape(heads, count * group, -1) @ matrix
            return product.unflatten(1, (count, group)).transpose(0, 1)

        query = query.permute(2, 0, 1, 3) * scale
        scores = torch.cat([with_trunk(query, trunk_keys.mT), query @ own_keys.mT], dim=-1)
        weights = scores.masked_fill_(self._unseen, -torch.inf).softmax(-1, dtype=torch.float32)
        on_trunk, on_own = weights.to(query.dtype).tensor_split([trunk_keys.shape[1]], dim=-1)
        return (with_trunk(on_trunk, trunk_values) + on_own @ own_values).permute(1, 2, 0, 3)

    def _make_room(self, tokens: int) -> None:
        if (lacking := tokens - self._own.shape[4]) > 0:
            self._own = torch.nn.functional.pad(self._own, (0, 0, 0, lacking + SPARE_TOKENS))

    def _drop(self, at: int) -> Row:
        """The last row takes the place of the one that leaves."""
        leaving, last = self._rows[at], self._rows.pop()
        if last is not leaving:
            self._rows[at] = last
            self._own[:, :, at, :, : last.own] = self._own[:, :, len(self), :, : last.own]
        return leaving
