"""Translation edit rate: the edits that turn an answer into its reference, per reference word."""

import math

from judgekit.metrics.corpus import sacrebleu_scores
from judgekit.metrics.measured import Measured
from judgekit.metrics.metric import Answered, Metric


def _compute(rows: Answered) -> Measured:
    from sacrebleu import TER

    texts = rows["prediction"], rows["references"]
    return sacrebleu_scores(TER(), *texts, width=2, per_row=True, highest=math.inf)


METRICS = [Metric("ter", _compute, bounds=(0.0, math.inf), higher_is_better=False, is_mean=False)]
