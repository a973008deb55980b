"""Options for judging only some of the rows."""

from dataclasses import dataclass

from judgekit.options.declare import Options, option
from judgekit.options.judging import PANEL


@dataclass(frozen=True)
class SamplingOptions(Options):
    judge_sample: int | None = option(
        None,
        "Judge the answers to N random items, and estimate the rest from ROUGE.",
        metavar="N",
        minimum=3,
        panel=PANEL,
    )
