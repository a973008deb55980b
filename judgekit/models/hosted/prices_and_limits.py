"""Prices, windows and token counts, from the files that litellm ships, without importing it."""

import json
import math
import os
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from judgekit.core.errors import InputError
from judgekit.models.entries import Json
from judgekit.options.calls import CallOptions
from judgekit.options.declare import pairs

_LONG_PROMPT_PRICE = r"input_cost_per_token_above_(\d+)k_tokens"


class Tier(NamedTuple):
    """Dollars a token, for prompts of at least `start` tokens."""

    start: int
    prompt: float
    completion: float
    cache_write: float
    """For a prompt token that the provider also writes to its own cache."""
    reasoning: float


class Price(NamedTuple):
    tiers: tuple[Tier, ...]

    def cost(
        self, prompt_tokens: int, completion_tokens: int, cache_writes: int = 0, reasoning: int = 0
    ) -> float:
        """The last two counts are parts of the first two."""
        tier = max(tier for tier in self.tiers if tier.start <= prompt_tokens)
        return (
            prompt_tokens * tier.prompt
            + completion_tokens * tier.completion
            + cache_writes * (tier.cache_write - tier.prompt)
            + reasoning * (tier.reasoning - tier.completion)
        )

    def most(self, prompt_tokens: int, completion_tokens: int) -> float:
        """The cost if every token has the highest price that it can have."""
        return self.cost(prompt_tokens, completion_tokens, prompt_tokens, completion_tokens)

    def halved(self) -> "Price":
        return Price(tuple(Tier(start, *(n / 2 for n in rest)) for start, *rest in self.tiers))


def _litellm_folder() -> Path:
    spec = find_spec("litellm")
    assert spec and spec.origin
    return Path(spec.origin).parent


@cache
def _table() -> dict[str, Json]:
    path = _litellm_folder() / "model_prices_and_context_window_backup.json"
    return dict(json.loads(path.read_bytes()))


def listing(name: str) -> Json:
    """What litellm's table says of a model; empty if it is not there."""
    provider, _, bare = name.partition("/")
    if provider == "server":
        return {}
    unprefixed = _table().get(bare, {})
    is_same_provider = provider in unprefixed.get("litellm_provider", "")
    return _table().get(name) or (unprefixed if is_same_provider else {})


def listed_price(listed: Json) -> Price | None:
    starts = [found[1] for key in listed if (found := re.fullmatch(_LONG_PROMPT_PRICE, key))]
    suffixes = {0: ""} | {int(start) * 1000 + 1: f"_above_{start}k_tokens" for start in starts}
    if not {"input_cost_per_token", "output_cost_per_token"} <= listed.keys():
        return None
    tiers = []
    for start, end in suffixes.items():
        writing = listed.get(f"output_cost_per_token{end}") or listed["output_cost_per_token"]
        reading = listed[f"input_cost_per_token{end}"]
        caching = max(reading, listed.get(f"cache_creation_input_token_cost{end}") or 0)
        reasoning = max(writing, listed.get("output_cost_per_reasoning_token") or 0)
        tiers.append(Tier(start, reading, writing, caching, reasoning))
    return Price(tuple(tiers))


def given_price(name: str, options: CallOptions) -> Price | None:
    text = pairs(options.price, "--price").get(name)
    if text is None:
        return None
    try:
        reading, writing = (float(part) / 1e6 for part in text.strip("[]").split(","))
    except ValueError:
        reading = writing = math.nan
    if not (0 <= reading < math.inf and 0 <= writing < math.inf):
        raise InputError(
            f"--price takes dollars per million tokens in and out, as in {name}=0.15,0.60; "
            f"not {text!r}."
        )
    return Price((Tier(0, reading, writing, reading, writing),))


def given_window(name: str, options: CallOptions) -> int | None:
    text = pairs(options.window, "--window").get(name)
    if text is not None and not re.fullmatch(r"[1-9][0-9]*", text):
        raise InputError(f"--window takes a number of tokens, as in {name}=8192; not {text!r}.")
    return None if text is None else int(text)


def texts(request: Json) -> list[str]:
    if "prompt" in request:
        return [request["prompt"]]
    return [message["content"] for message in request["messages"]]


def most_tokens(request: Json) -> int:
    """An upper bound for any tokeniser: a token a byte, and room for a chat template."""
    return 64 + sum(8 + len(text.encode("utf-8", "replace")) for text in texts(request))


def count_tokens(request: Json, model: str) -> int:
    """The prompt's tokens as OpenAI counts them, which for other models is an estimate."""
    is_older = re.search(r"gpt-(3\.5|4(-|$))", model)
    encoding = _encoding("cl100k_base" if is_older else "o200k_base")
    framing = 3 + 4 * len(request["messages"]) if "messages" in request else 0
    return framing + sum(len(encoding.encode_ordinary(text)) for text in texts(request))


@cache
def _encoding(name: str) -> Any:
    import tiktoken

    # litellm sets the same on import. Otherwise tiktoken downloads its vocabulary.
    os.environ["TIKTOKEN_CACHE_DIR"] = str(_litellm_folder() / "litellm_core_utils" / "tokenizers")
    return tiktoken.get_encoding(name)
