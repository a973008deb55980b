"""BLEU and chrF, through sacrebleu's statistics per segment."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from judgekit.metrics.measured import Floats, Measured
from judgekit.metrics.metric import Answered, Metric


def chrf(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> Measured:
    """The corpus score, with each row's sentence score beside it."""
    from sacrebleu import CHRF

    return sacrebleu_scores(CHRF(), predictions, references, width=18, per_row=True)


def bleu(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> Measured:
    from sacrebleu import BLEU

    return sacrebleu_scores(BLEU(force=True), predictions, references, width=10, per_row=False)


def sacrebleu_scores(
    metric: Any,
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    width: int,
    per_row: bool,
    highest: float = 1.0,
) -> Measured:
    """A sacrebleu metric that keeps `width` statistics for each row."""

    def composed(text: str) -> str:
        return unicodedata.normalize("NFC", text)

    def reduce(summed: Floats) -> Floats:
        rows = summed.reshape(-1, width).tolist()
        scores = [metric._compute_score_from_stats(row).score / 100 for row in rows]
        return np.minimum(scores, highest).reshape(summed.shape[:-1])

    statistics = np.empty((len(predictions), width))
    for row, (prediction, options) in enumerate(zip(predictions, references, strict=True)):
        streams = [[composed(reference)] for reference in options]
        [statistics[row]] = metric._extract_corpus_statistics([composed(prediction)], streams)
    metric.num_refs = max(map(len, references), default=1)
    signature = str(metric.get_signature()).replace("version:", "sacrebleu:")
    return Measured(statistics, reduce, reduce(statistics) if per_row else None, signature)


def _mean_chrf(rows: Answered) -> Measured:
    measured = chrf(rows["prediction"], rows["references"])
    return Measured.mean(measured.reduce(measured.statistics), measured.signature)


METRICS = [
    Metric("chrf", lambda rows: chrf(rows["prediction"], rows["references"]), is_mean=False),
    Metric("chrf@mean", _mean_chrf),
    Metric("bleu", lambda rows: bleu(rows["prediction"], rows["references"]), is_mean=False),
]
