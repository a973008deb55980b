"""The three checks that a metric must pass to stand in for a target on new systems."""

from dataclasses import dataclass

import numpy as np

from judgekit.agreement.correlation import Moments, rank_balance, settled, varies
from judgekit.agreement.differences import Means
from judgekit.agreement.intervals import Codes, Floats, defined, ratio
from judgekit.agreement.paired import ENOUGH_INPUTS, Paired
from judgekit.agreement.scale import Scale
from judgekit.agreement.threshold import Outcome, Threshold
from judgekit.core.records import Estimate

ENOUGH_SYSTEMS = 5


@dataclass(frozen=True)
class Rule:
    """The two scores, and the thresholds that they are held to."""

    metric: Scale
    target: Scale
    min_correlation: float
    min_ranking: float
    max_offset: float
    max_shift: float


def why_undefined(rows: Paired, rule: Rule) -> str | None:
    """Why there is nothing to correlate, if that is so."""
    if not len(rows):
        return f"no answer has a score from both {rule.metric} and {rule.target}"
    for scale, values in ((rule.target, rows.target), (rule.metric, rows.metric)):
        if not varies(values):
            score = scale.turned(float(values[0]))
            return f"{scale.name} is {score:g} for every answer, so the correlation is undefined"
    return None


def undefined_checks(reason: str, rule: Rule) -> list[Outcome]:
    """The verdict's three checks, and then the first one for the systems at hand."""
    thresholds = (
        Threshold("answers", rule.min_correlation, "above"),
        Threshold("ranking", rule.min_ranking, "above"),
        Threshold("offset", rule.max_offset, "below"),
        Threshold("within_systems", rule.min_correlation, "above"),
    )
    return [threshold.outcome("open", reason) for threshold in thresholds]


def judge_correlation(threshold: Threshold, answers: str, inputs: int) -> Outcome:
    """`answers` says which answers the correlation is over."""
    pearson = threshold.found
    findings = {
        "pass": f"the two agree on {answers}",
        "fail": f"the two often disagree on {answers}",
        "open": f"it is not clear that the two agree well enough on {answers}",
    }
    if pearson.high is not None and pearson.high < 0:
        findings["fail"] = f"the two go in opposite directions on {answers}"
    return threshold.judge(findings, "correlation {}", inputs)


def ranking_weight(metric: Floats, target: Floats) -> Floats:
    """The share of the target's gaps between systems that the metric orders rightly, by draws.

    Summed over pairs, gap times sign equals each system's mean times its balance of ranks.
    """
    metric, target = settled(metric), settled(target)
    above_lowest = np.nan_to_num(target - np.fmin.reduce(target, axis=1, keepdims=True))
    won, total = ((above_lowest * rank_balance(side)).sum(axis=1) for side in (metric, target))
    share: Floats = np.clip((1 + ratio(won, total)) / 2, 0, 1).round(12)
    return share


def check_ranking(weight: Estimate, target: Means, rows: Paired, rule: Rule) -> Outcome:
    threshold = Threshold("ranking", rule.min_ranking, "above", weight)
    too_few = (
        f"testing how it orders systems takes {ENOUGH_SYSTEMS} systems, and the data has "
        f"{rows.systems}"
    )
    if rows.systems == 1:
        return threshold.outcome("open", too_few)
    if weight.value is None:
        return threshold.outcome("open", f"every system has the same mean by {rule.target}")
    inputs = int(rows.inputs_by_system.min())
    findings = {
        "pass": "the two put the systems in much the same order",
        "fail": "the two put the systems in a different order",
        "open": "it is not clear that the two put the systems in the same order",
    }
    outcome = threshold.judge(findings, "{} of the gaps between systems go the same way", inputs)
    if inputs < ENOUGH_INPUTS:
        return outcome
    needed, largest = target.t_to_separate(), float(target.t_values().max())
    if largest < needed:
        growth = max((needed / largest) ** 2, outcome.growth or 0)
        reason = f"{rule.target} cannot yet tell any two systems apart"
        outcome = threshold.outcome("open", reason, growth)
    if rows.systems < ENOUGH_SYSTEMS and outcome.check.status != "fail":
        return threshold.outcome("open", too_few)
    return outcome


def offsets(moments: Moments) -> Floats:
    """How far the metric puts each system from where the target does, draws by systems."""
    pooled = moments.pooled()
    _, within_zz, within_xz = moments.about_means()
    slope = ratio(within_xz, within_zz)[:, None]
    deviation = np.sqrt(ratio(pooled.about_means()[1][:, None], pooled.n))
    by_metric = ratio(ratio(moments.x, moments.n) - ratio(pooled.x, pooled.n), slope)
    return ratio(by_metric - (ratio(moments.z, moments.n) - ratio(pooled.z, pooled.n)), deviation)


def with_margin(size: float, errors: Floats) -> Estimate:
    """A size, plus and minus the 95th percentile of the draws' errors."""
    # NaN, from a draw with no rising slope, sorts last, as the largest error.
    margin = defined(np.sort(errors)[int(0.95 * len(errors))]) if len(errors) else None
    if margin is None:
        return Estimate(value=size)
    return Estimate(value=size, low=max(size - margin, 0), high=size + margin)


def no_slope(rule: Rule) -> str:
    return f"answers that are better by {rule.target} are no better by {rule.metric}"


def check_offset(draws: Floats, picks: Codes, rows: Paired, rule: Rule) -> Outcome:
    unknown = Threshold("offset", rule.max_offset, "below")
    if rows.systems == 1:
        reason = "testing whether it favours a system takes 2 systems, and the data has 1"
        return unknown.outcome("open", reason)
    if np.isnan(draws[0]).any():
        return unknown.outcome("open", no_slope(rule))
    worst = int(np.abs(draws[0]).argmax())
    size, system = abs(float(draws[0, worst])), rows.system_names[worst]
    errors = np.fmax.reduce(np.abs(draws[1:] - draws[0][picks[1:]]), axis=1)
    verb = "favour" if draws[0, worst] > 0 else "penalise"
    others = "compared with equally good answers from other systems"
    findings = {
        "pass": "it treats all the systems much alike",
        "fail": f"it {verb}s {system}, {others}",
        "open": f"it may {verb} {system}, {others}",
    }
    threshold = Threshold("offset", rule.max_offset, "below", with_margin(size, errors), system)
    figure = "a bias of {} standard deviations"
    return threshold.judge(findings, figure, int(rows.inputs_by_system.min()))
