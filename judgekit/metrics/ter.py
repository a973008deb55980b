"""Translation edit rate: the edits that turn an answer into its reference, per reference word."""

import math
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import Any

from judgekit.metrics.corpus import sacrebleu_scores, split_of
from judgekit.metrics.measured import Measured
from judgekit.metrics.metric import Answered, Metric


def _compute(rows: Answered) -> Measured:
    from sacrebleu import TER

    answers, references, split = rows["prediction"], rows["references"], split_of(rows)
    if split == "char":
        # sacreBLEU's support for Asian scripts separates Chinese characters only.
        answers = list(map(_spaced, answers))
        references = [list(map(_spaced, options)) for options in references]
    scorer: Any = TER(normalized=split == "zh", asian_support=split == "zh")
    scorer._compute_segment_statistics = _fewest_edits
    found = sacrebleu_scores(scorer, answers, references, width=2, per_row=True, highest=math.inf)
    return replace(found, signature=f"{found.signature}|split:char") if split == "char" else found


def _fewest_edits(answer: str, references: dict[str, list[list[str]]]) -> list[float]:
    """sacreBLEU's counts, without its search on references that cannot be the nearest."""
    from sacrebleu.metrics.lib_ter import translation_edit_rate

    words, options = answer.split(), references["ref_words"]
    counts, fewest = Counter(words), math.inf
    # Each word without a partner takes an edit.
    bounds = [max(len(words), len(one)) - (Counter(one) & counts).total() for one in options]
    for bound, option in sorted(zip(bounds, options, strict=True)):
        if bound < fewest:
            fewest = min(fewest, translation_edit_rate(words, option)[0])
    return [fewest, sum(map(len, options)) / len(options)]


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text))


METRICS = [Metric("ter", _compute, bounds=(0.0, math.inf), higher_is_better=False, is_mean=False)]
