"""Options of every command that calls a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judgekit.options.declare import Options, PathLike, option

PANEL = "Paid calls"
LOCAL = "Local models"


@dataclass(frozen=True)
class CallOptions(Options):
    cache_dir: PathLike | None = option(None, "Where replies are kept.", metavar="DIR", panel=PANEL)
    dry_run: bool = option(False, "Make no call; print requests, tokens and cost.", panel=PANEL)
    offline: bool = option(False, "Make no call; use cached replies only.", panel=PANEL)
    max_cost: float | None = option(
        None, "Stop, resumably, before spending more.", metavar="USD", minimum=0, panel=PANEL
    )
    concurrency: int = option(16, "Most calls in flight.", metavar="N", minimum=1, panel=PANEL)
    rpm: float | None = option(
        None, "Most requests a minute, per model.", metavar="N", minimum=1, panel=PANEL
    )
    tpm: float | None = option(
        None, "Most tokens a minute, per model.", metavar="N", minimum=1, panel=PANEL
    )
    timeout: float = option(
        300, "Longest wait for one reply.", metavar="SECONDS", minimum=0.01, panel=PANEL
    )
    attempts: int = option(8, "Most tries of a failing call.", metavar="N", minimum=1, panel=PANEL)
    batch: bool = option(False, "Use OpenAI's Batch API: half price, up to a day.", panel=PANEL)
    price: Sequence[str] | Mapping[str, str] = option(
        (), "Dollars per million tokens.", metavar="MODEL=IN,OUT", panel=PANEL
    )
    window: Sequence[str] | Mapping[str, int] = option(
        (), "A hosted model's context window.", metavar="MODEL=TOKENS", panel=PANEL
    )
    device: str | None = option(
        None, "cpu, cuda or mps. Default: the best at hand.", metavar="NAME", panel=LOCAL
    )
    dtype: str | None = option(
        None, "Default: float32 on a CPU, else the model's.", metavar="NAME", panel=LOCAL
    )
    batch_size: int | None = option(
        None,
        "Most prompts in one pass. Default: 256 on CUDA, else 16.",
        metavar="N",
        minimum=1,
        panel=LOCAL,
    )
