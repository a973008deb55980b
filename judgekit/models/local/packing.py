"""Running many sequences as one tree of tokens, so that what they share is computed once.

Sorted sequences that open alike share those tokens. What is left is packed into one row with no
padding, each token keeping its own position and attending only to its ancestors. transformers
lets a caller supply the attention function; this one also keeps the keys and values.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import torch
from transformers import AttentionInterface

from judgekit.models.local.batching import pass_tokens
from judgekit.models.local.prompts import Ids

# Model types that take positions as an input, and mix tokens only by plain causal attention.
# A test compares each with the unpacked network.
PACKABLE = (
    "cohere", "gemma", "gemma3_text", "gpt2", "gpt_neox", "granite", "llama", "mistral", "mixtral",
    "olmo", "olmo2", "opt", "phi", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3",
    "starcoder2",
)  # fmt: skip


def can_pack(config: Any, longest: int) -> bool:
    """A sliding window, or a rotary scale that changes with length, must not come into play."""
    limits = [getattr(config, "sliding_window", None)]
    rotary = getattr(config, "rope_parameters", None) or {}
    if rotary.get("rope_type") == "longrope":
        limits.append(rotary["original_max_position_embeddings"])
    return (
        config.model_type in PACKABLE
        and not getattr(config, "use_bidirectional_attention", False)
        and all(longest <= limit for limit in limits if limit)
    )


def shared_length(first: Ids, second: Ids) -> int:
    differences = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


class Layout(Protocol):
    def attend(self, layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
        """Keys and values are [heads, tokens, width]. Queries, and the result, are
        [heads, queries that share a head, tokens, width]."""


@contextmanager
def packed_attention(network: Any) -> Iterator[None]:
    """Within this, `forward` works on the network."""
    AttentionInterface.register("judgekit", _attend)
    usual = network.config._attn_implementation
    network.set_attn_implementation("judgekit")
    try:
        yield
    finally:
        network.set_attn_implementation(usual)


def _attend(
    module: Any, query: Any, key: Any, value: Any, mask: None, *, layout: Layout, **settings: Any
) -> tuple[Any, None]:
    grouped = query[0].unflatten(0, (key.shape[1], -1))
    mixed = layout.attend(module.layer_idx, grouped, key[0], value[0], settings["scaling"])
    return mixed.flatten(0, 1).transpose(0, 1)[None].contiguous(), None


def forward(
    network: Any, layout: Layout, tokens: list[int], positions: list[int], wanted: list[int]
) -> Any:
    """The logits that follow each of the `wanted` tokens."""
    device = network.device
    return network(
        input_ids=torch.tensor([tokens], device=device),
        position_ids=torch.tensor([positions], device=device),
        logits_to_keep=torch.tensor(wanted, device=device),
        use_cache=False,
        layout=layout,
    ).logits[0]


class Tree:
    """Tokens are added, then run in one pass. The last sequence stays for the next pass to share.

    A node is a token's place in `memory`, whose shape is [layers, 2, heads, nodes, width].
    """

    def __init__(self, network: Any) -> None:
        self._network = network
        self.memory: Any = None
        self._last: Ids = ()
        self._last_nodes: list[int] = []
        self._begin_pass()

    def _begin_pass(self) -> None:
        self._kept = self._last_nodes
        self._last_nodes = list(range(len(self._kept)))
        self._tokens: list[int] = []
        self._positions: list[int] = []
        self._paths: list[list[int]] = []
        self._path_of_token: list[int] = []
        self._blocks: list[tuple[slice, Any, Any]] = []
        self._was_run = False

    @property
    def is_full(self) -> bool:
        return not self._was_run and len(self._tokens) >= pass_tokens(self._network.device)

    def add(self, sequence: Ids, wanted_from: int) -> list[int]:
        """Returns the sequence's nodes. Logits can be asked of those from `wanted_from` on."""
        if self._was_run:
            self._begin_pass()
        shared = shared_length(self._last, sequence)
        if shared > wanted_from and self._last_nodes[wanted_from] < len(self._kept):
            shared = wanted_from  # An earlier pass left keys and values, but no logits.
        first, count = len(self._kept) + len(self._tokens), len(sequence) - shared
        nodes = [*self._last_nodes[:shared], *range(first, first + count)]
        self._tokens += sequence[shared:]
        self._positions += range(shared, len(sequence))
        self._path_of_token += [len(self._paths)] * count
        self._paths.append(nodes)
        self._last, self._last_nodes = sequence, nodes
        return nodes

    def run(self, wanted: Sequence[int]) -> Any:
        """The logits that follow each wanted node."""
        self._blocks = list(self._mask_blocks())
        self._was_run = True
        places = [node - len(self._kept) for node in wanted]
        return forward(self._network, self, self._tokens, self._positions, places)

    def _mask_blocks(self) -> Iterator[tuple[slice, Any, Any]]:
        """Runs of tokens, each with the nodes that any of them sees and a mask over those.

        One mask for the whole pass would have every token weigh every other prompt's keys.
        """
        device, dtype = self._network.device, self._network.dtype
        nodes = torch.arange(len(self._kept) + len(self._tokens))
        on_path = torch.zeros(len(self._paths), len(nodes), dtype=torch.bool)
        for row, path in zip(on_path, self._paths, strict=True):
            row[path] = True
        step = pass_tokens(device) // 8
        for start in range(0, len(self._tokens), step):
            block = slice(start, start + step)
            own = nodes[len(self._kept) :][block, None]
            sees = on_path[self._path_of_token[block]] & (nodes <= own)
            seen = nodes[sees.any(dim=0)]
            mask = torch.where(sees[:, seen].to(device), 0.0, -torch.inf).to(dtype)
            yield block, seen.to(device), mask

    def attend(self, layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
        kept = len(self._kept)
        if layer == 0:
            heads, count, width = key.shape
            layers = self._network.config.num_hidden_layers
            earlier, self.memory = self.memory, key.new_empty(layers, 2, heads, kept + count, width)
            if kept:
                self.memory[:, :, :, :kept] = earlier[:, :, :, self._kept]
        memory = self.memory[layer]
        memory[0, :, kept:], memory[1, :, kept:] = key, value
        mixed = []
        for block, seen, mask in self._blocks:
            keys, values = memory.index_select(2, seen)[:, :, None].expand(
                -1, -1, query.shape[1], -1, -1
            )
            mixed.append(
                torch.nn.functional.scaled_dot_product_attention(
                    query[:, :, block], keys, values, attn_mask=mask, scale=scale
                )
            )
        return torch.cat(mixed, dim=2)
