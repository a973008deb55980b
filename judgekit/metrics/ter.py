"""Translation edit rate: the edits that turn an answer into its reference, per reference word."""

import math
import unicodedata
from dataclasses import replace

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
    scorer = TER(normalized=split == "zh", asian_support=split == "zh")
    found = sacrebleu_scores(scorer, answers, references, width=2, per_row=True, highest=math.inf)
    return replace(found, signature=f"{found.signature}|split:char") if split == "char" else found


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text))


METRICS = [Metric("ter", _compute, bounds=(0.0, math.inf), higher_is_better=False, is_mean=False)]
