"""May a metric replace the target for the systems at hand? It takes only one system to ask."""

import numpy as np

from judgekit.agreement.checks import Rule, judge_correlation, no_slope, with_margin
from judgekit.agreement.correlation import Moments, settled
from judgekit.agreement.differences import Means
from judgekit.agreement.intervals import Floats, Z, percentile_interval, ratio
from judgekit.agreement.paired import ENOUGH_INPUTS, Paired, counted
from judgekit.agreement.threshold import Outcome, Threshold, status_of, widened
from judgekit.agreement.verdict import Decision, expected_growth, opening, roughly, too_near
from judgekit.core.records import Estimate

ENOUGH_UNUSUAL = 10
"""With fewer inputs off the usual score, the bootstrap cannot know how often the metric errs."""
WEAK_CORRELATION = 0.4
LEAST_GROWTH = 1.1
"""A few more inputs settle nothing, however near an interval is to being clear."""


def check_within_systems(moments: Moments, rows: Paired, rule: Rule) -> Outcome:
    """The correlation within systems, unless that of one system is under the threshold."""
    pooled = percentile_interval(moments.pearson_within())
    threshold = Threshold("within_systems", rule.min_correlation, "above", pooled)
    if pooled.value is None:
        reason = "one of the two gives all of a system's answers the same score"
        return threshold.outcome("open", reason)
    answers = "single answers" if rows.systems == 1 else "single answers within each system"
    outcome = judge_correlation(threshold, answers, rows.inputs)
    if outcome.check.status == "fail":
        return outcome
    if rows.systems > 1 and (weakest := _weakest_system(moments, rows, rule)):
        return weakest
    unusual = _unusual_inputs(rows)
    if unusual < ENOUGH_UNUSUAL and rows.inputs >= ENOUGH_INPUTS:
        reason = (
            f"{rule.target} is the same on all but {counted(unusual, 'input')}, and it takes "
            f"{ENOUGH_UNUSUAL} to see whether {rule.metric} notices the difference"
        )
        return threshold.outcome("open", reason, max(ENOUGH_UNUSUAL / unusual, outcome.growth or 0))
    return outcome


def _weakest_system(moments: Moments, rows: Paired, rule: Rule) -> Outcome | None:
    """Systems on which the metric does well must not hide one on which it does badly."""
    draws, sizes = moments.pearson_by_system(), rows.inputs_by_system
    weak = {
        system: widened(percentile_interval(draws[:, system]), rows.systems)
        for system in map(int, np.flatnonzero(draws[0] < rule.min_correlation))
    }
    if not weak:
        return None

    def doubt(system: int) -> tuple[bool, float]:
        high = weak[system].high
        return sizes[system] < ENOUGH_INPUTS, 2 if high is None else high

    worst = min(weak, key=doubt)
    name = rows.system_names[worst]
    ends = {end: value and max(-1, min(value, 1)) for end, value in weak[worst]}
    threshold = Threshold("within_systems", rule.min_correlation, "above", Estimate(**ends), name)
    return judge_correlation(threshold, f"the answers of {name}", int(sizes[worst]))


def _unusual_inputs(rows: Paired) -> int:
    """The inputs on which some system's target score is not that system's commonest."""
    scores, unusual = settled(rows.target), np.zeros(rows.inputs, bool)
    for own in rows.by_system():
        levels, counts = np.unique(scores[own], return_counts=True)
        unusual[rows.input[own][scores[own] != levels[counts.argmax()]]] = True
    return max(int(unusual.sum()), 1)


def check_gaps(offsets: Floats, rows: Paired, rule: Rule) -> Outcome:
    """The most that the metric shifts the gap between two systems, from their `offsets`."""
    if np.isnan(offsets[0]).any():
        return Threshold("gaps", rule.max_shift, "below").outcome("open", no_slope(rule))
    errors = offsets[1:] - offsets[0]
    spread = np.fmax.reduce(errors, axis=1) - np.fmin.reduce(errors, axis=1)
    found = with_margin(float(np.ptp(offsets[0])), spread)
    favoured, penalised = (rows.system_names[at] for at in np.argsort(offsets[0])[[-1, 0]])
    gap = f"the gap between {favoured} and {penalised} in favour of {favoured}"
    findings = {
        "pass": "the gaps between the systems stay about the same",
        "fail": f"it shifts {gap}",
        "open": f"it may shift {gap}",
    }
    threshold = Threshold("gaps", rule.max_shift, "below", found, penalised)
    figure = "a shift of {} standard deviations"
    return threshold.judge(findings, figure, int(rows.inputs_by_system.min()))


def check_order(
    weight: Estimate, metric: Means, target: Means, rows: Paired, rule: Rule
) -> list[Outcome]:
    """A shift that is small can still reverse a gap. This check is listed only where one does."""
    if weight.value is None or weight.value >= rule.min_ranking:
        return []
    gaps, by_metric = target.differences()[0], metric.differences()[0]
    lost = (target.t_values() >= target.t_to_separate()) & (gaps * by_metric <= 0)
    if not lost.any():
        return []
    pair = int(np.abs(gaps * lost).argmax())
    names = [rows.system_names[side[pair]] for side in target.pairs]
    better, worse = names if gaps[pair] > 0 else names[::-1]
    reason = f"{rule.target} shows that {better} is better than {worse}, and {rule.metric} "
    threshold = Threshold("ranking", rule.min_ranking, "above", weight, better)
    if status_of(weight, rule.min_ranking, "above") == "fail":
        instead = "says the opposite" if by_metric[pair] else "ties them"
        return [threshold.outcome("fail", reason + instead)]
    growth = np.nan_to_num(ratio(Z, metric.t_values()[pair]) ** 2, nan=np.inf)
    return [threshold.outcome("open", reason + "does not", float(growth))]


def decide_for_these(outcomes: list[Outcome], rows: Paired, rule: Rule) -> Decision:
    scope = "this system" if rows.systems == 1 else f"these {rows.systems:,} systems"
    scope = f" on {scope}" if rows.systems else " here"
    checks = [outcome.check for outcome in outcomes]
    # A shifted gap is what changes a comparison, but its size means little at a weak correlation.
    for check in checks if (checks[0].value or 0) < WEAK_CORRELATION else reversed(checks):
        if check.status == "fail":
            return Decision("no", f"{opening('no', rule)}{scope}: {check.reason}.")
    unsettled = [outcome for outcome in outcomes if outcome.check.status == "open"]
    if not unsettled:
        grounds = ", and ".join(check.reason for check in checks)
        return Decision("yes", f"{opening('yes', rule)}{scope}: {grounds}.")
    reason = f"{opening('undecided', rule)}{scope}: {unsettled[0].check.reason}."
    if all(outcome.growth is None for outcome in unsettled):
        step = "Add inputs until each score has rated some answers as good and some as bad."
        return Decision("undecided", reason, step)
    growth, expected = expected_growth(unsettled)
    if step_back := too_near(growth, rows.inputs):
        return Decision("undecided", reason, step_back)
    to_enough = ENOUGH_INPUTS / int(rows.inputs_by_system.min()) * (expected == "yes")
    inputs = roughly(round(rows.inputs * (max(growth, to_enough, LEAST_GROWTH) - 1), 6))
    each = ", answered by each system," if rows.systems > 1 else ""
    step = f"About {counted(inputs, 'more input')}{each} would settle it."
    if rows.inputs >= ENOUGH_INPUTS:
        step += f" If the figures stay as they are, the answer will be {expected}."
    return Decision("undecided", reason, step, inputs)
