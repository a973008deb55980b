"""Choosing among metrics: their order, whether one beats another, and a recommendation."""

from itertools import combinations

import numpy as np

from judgekit.agreement.correlation import Moments
from judgekit.agreement.differences import holm
from judgekit.agreement.intervals import percentile_interval
from judgekit.agreement.metric_tests import permutation_p, williams_p
from judgekit.agreement.paired import choose_rows
from judgekit.findings.results import Agreement, MetricDifference, Recommendation
from judgekit.findings.tracking import resampled
from judgekit.options.agree import VerdictOptions
from judgekit.runs.task_rows import TaskRows

_VERDICT_ORDER = ("yes", "undecided", "no")


def best_first(found: list[Agreement]) -> list[Agreement]:
    def merit(one: Agreement) -> tuple[bool, int, float]:
        pearson = one.item.pearson.value
        return pearson is None, _VERDICT_ORDER.index(one.verdict), -(pearson or 0)

    return sorted(found, key=merit)


def recommend(ranked: list[Agreement], scores: TaskRows, options: VerdictOptions) -> Recommendation:
    best = ranked[0]
    return Recommendation(
        task=best.task,
        target=best.target,
        metric=best.metric if best.verdict == "yes" else None,
        reason=_reason(ranked),
        ranking=[one.metric for one in ranked],
        differences=_differences(ranked, scores, options),
    )


def _reason(ranked: list[Agreement]) -> str:
    best, passing = ranked[0], sum(one.verdict == "yes" for one in ranked)
    if passing == 1:
        return f"Use {best.metric}: it alone can stand in for {best.target}."
    if passing:
        return (
            f"Use {best.metric}: of the {passing} metrics that can stand in for {best.target}, "
            "it follows it most closely."
        )
    if best.verdict == "undecided" and best.item.pearson.value is not None:
        return (
            f"No metric is yet shown to stand in for {best.target}; "
            f"{best.metric} is the best candidate."
        )
    if best.verdict == "no":
        return f"None of these metrics will do in place of {best.target}."
    return f"No metric can be recommended, as none has a correlation with {best.target}."


def _differences(
    ranked: list[Agreement], scores: TaskRows, options: VerdictOptions
) -> list[MetricDifference]:
    pairs = combinations([one.metric for one in ranked], 2)
    tested = (_difference(*pair, ranked[0].target, scores, options) for pair in pairs)
    found = [difference for difference in tested if difference]
    adjusted = holm([difference.p_value or 1 for difference in found])
    return [
        one if one.p_value is None else one.model_copy(update={"p_value": float(p_value)})
        for one, p_value in zip(found, adjusted, strict=True)
    ]


def _difference(
    first: str, second: str, target: str, scores: TaskRows, options: VerdictOptions
) -> MetricDifference | None:
    """On the rows that have all three scores."""
    with_both = np.where(np.isnan(scores[second]), np.nan, scores[first])
    rows, _ = choose_rows(scores.pair(with_both, scores[target]))
    if not len(rows):
        return None
    bootstrap, rival = resampled(rows, options), scores[second][rows.position]
    own, other = (
        Moments.of(bootstrap, side, rows.target).pearson() for side in (rows.metric, rival)
    )
    gaps = own - other
    if np.isnan(gaps[0]):
        return None
    better, worse = (first, second) if gaps[0] >= 0 else (second, first)
    return MetricDifference(
        better=better,
        worse=worse,
        **percentile_interval(gaps if gaps[0] >= 0 else -gaps).model_dump(),
        p_value=permutation_p(bootstrap, rival, options.resample, options.seed)
        if len(gaps) > 1
        else None,
        system_p_value=williams_p(*map(rows.system_means, (rows.metric, rival, rows.target))),
    )
