"""The three checks that a metric must pass to stand in for a target."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from judgekit.agreement.correlation import Moments, settled, varies
from judgekit.agreement.differences import ALPHA, Means, holm
from judgekit.agreement.intervals import Codes, Floats, defined, ratio, t_quantile
from judgekit.agreement.paired import ENOUGH_INPUTS, Paired
from judgekit.agreement.results import Check, Status
from judgekit.core.records import Estimate

ENOUGH_SYSTEMS = 5


@dataclass(frozen=True)
class Rule:
    """The thresholds, and the names by which the reasons call the two scores."""

    metric: str
    target: str
    min_correlation: float
    min_ranking: float
    max_offset: float


@dataclass(frozen=True)
class Outcome:
    check: Check
    growth: float | None = None
    """For an open check: about how many times the sample would settle it, if any would."""

    @property
    def leans_to_fail(self) -> bool:
        value, threshold = self.check.value, self.check.threshold
        above = self.check.good_side == "above"
        return value is not None and (value < threshold if above else value > threshold)


@dataclass(frozen=True)
class _Bar:
    """A threshold, against which an estimate becomes a check."""

    name: Literal["answers", "ranking", "offset"]
    threshold: float
    good_side: Literal["above", "below"]
    found: Estimate
    system: str | None = None

    def outcome(self, status: Status, reason: str, growth: float | None = None) -> Outcome:
        fields = {**vars(self), **self.found.model_dump(), "status": status, "reason": reason}
        del fields["found"]
        return Outcome(Check(**fields), growth)

    def judge(self, finding: str, inputs: int) -> Outcome:
        value, low, high = self.found.value, self.found.low, self.found.high
        if inputs < ENOUGH_INPUTS:
            scope = "" if self.name == "answers" else " a system"
            reason = f"it takes {ENOUGH_INPUTS} inputs{scope}, not {inputs}"
            return self.outcome("open", reason, ENOUGH_INPUTS / inputs)
        if value is None or low is None or high is None:
            return self.outcome("open", f"{finding}, a figure too unsteady to have an interval")
        above = self.good_side == "above"
        bar = f"{self.threshold:g}"
        needed = f"at least {bar} needed" if above else f"at most {bar} allowed"
        digits = digits_to_tell(self.threshold, low, high)
        reason = f"{finding} (interval {low:.{digits}f} to {high:.{digits}f}; {needed})"
        if low >= self.threshold if above else high <= self.threshold:
            return self.outcome("pass", reason)
        if high < self.threshold if above else low > self.threshold:
            return self.outcome("fail", reason)
        # An interval narrows with the square root of the sample.
        reach = value - low if value > self.threshold else high - value
        return self.outcome("open", reason, defined(ratio(reach, abs(value - self.threshold)) ** 2))


def digits_to_tell(threshold: float, *figures: float | None) -> int:
    """Two decimals, or more where a figure would be rounded onto the threshold that it misses."""
    gaps = [abs(figure - threshold) for figure in figures if figure is not None]
    nearest = min((gap for gap in gaps if gap > 1e-9), default=1)
    return 2 if nearest > 0.005 else 3 if nearest > 0.0005 else 4


def _why_undefined(rows: Paired, rule: Rule) -> str | None:
    if not len(rows):
        return f"no row has both {rule.metric} and {rule.target}"
    for name, values in ((rule.target, rows.target), (rule.metric, rows.metric)):
        if not varies(values):
            return f"{name} is {values[0]:g} for every answer, so the correlation is undefined"
    return None


def undefined_checks(rows: Paired, rule: Rule) -> list[Outcome] | None:
    """Three open checks, where there is nothing to correlate."""
    reason = _why_undefined(rows, rule)
    bars = (
        _Bar("answers", rule.min_correlation, "above", Estimate()),
        _Bar("ranking", rule.min_ranking, "above", Estimate()),
        _Bar("offset", rule.max_offset, "below", Estimate()),
    )
    return [bar.outcome("open", reason) for bar in bars] if reason else None


def check_answers(pearson: Estimate, rows: Paired, rule: Rule) -> Outcome:
    finding = f"its correlation with {rule.target} over answers is {pearson.value:.2f}"
    return _Bar("answers", rule.min_correlation, "above", pearson).judge(finding, rows.inputs)


def ranking_weight(metric: Floats, target: Floats) -> Floats:
    """The share of the target's gaps between systems that the metric orders rightly, by draws."""
    metric, target = settled(metric), settled(target)
    won, total = np.zeros((2, len(metric)))
    for system in range(metric.shape[1] - 1):
        gaps = target[:, [system]] - target[:, system + 1 :]
        won += np.nansum(gaps * np.sign(metric[:, [system]] - metric[:, system + 1 :]), axis=1)
        total += np.nansum(np.abs(gaps), axis=1)
    return (1 + ratio(won, total)) / 2


def check_ranking(weight: Estimate, target: Means, rows: Paired, rule: Rule) -> Outcome:
    bar = _Bar("ranking", rule.min_ranking, "above", weight)
    too_few = f"it takes {ENOUGH_SYSTEMS} systems, not {rows.systems}"
    if rows.systems == 1:
        return bar.outcome("open", too_few)
    if weight.value is None:
        return bar.outcome("open", f"every system has the same mean by {rule.target}")
    inputs = int(rows.inputs_by_system.min())
    finding = f"it orders {weight.value:.2f} of the gaps between systems as {rule.target} does"
    outcome = bar.judge(finding, inputs)
    if inputs < ENOUGH_INPUTS:
        return outcome
    t_values = target.t_values()
    if not (holm(target.p_values()) <= ALPHA).any():
        needed = t_quantile(target.degrees, 1 - ALPHA / 2 / len(t_values))
        growth = max((needed / t_values.max()) ** 2, outcome.growth or 0)
        reason = f"{rule.target} cannot yet tell any two systems apart"
        outcome = bar.outcome("open", reason, growth)
    if rows.systems < ENOUGH_SYSTEMS and outcome.check.status != "fail":
        return bar.outcome("open", too_few)
    return outcome


def offsets(moments: Moments) -> Floats:
    """How far the metric puts each system from where the target does, draws by systems."""
    pooled = moments.pooled()
    _, within_zz, within_xz = moments.about_means()
    slope = ratio(within_xz, within_zz)[:, None]
    deviation = np.sqrt(ratio(pooled.about_means()[1][:, None], pooled.n))
    by_metric = ratio(ratio(moments.x, moments.n) - ratio(pooled.x, pooled.n), slope)
    return ratio(by_metric - (ratio(moments.z, moments.n) - ratio(pooled.z, pooled.n)), deviation)


def check_offset(draws: Floats, picks: Codes, rows: Paired, rule: Rule) -> Outcome:
    unknown = _Bar("offset", rule.max_offset, "below", Estimate())
    if rows.systems == 1:
        return unknown.outcome("open", "it takes 2 systems, not 1")
    if np.isnan(draws[0]).any():
        return unknown.outcome("open", f"within systems it does not rise with {rule.target}")
    worst = int(np.abs(draws[0]).argmax())
    size, system = abs(float(draws[0, worst])), rows.system_names[worst]
    errors = np.fmax.reduce(np.abs(draws[1:] - draws[0][picks[1:]]), axis=1)
    # NaN, from a draw with no rising slope, sorts last, as the largest error.
    margin = defined(np.sort(errors)[int(0.95 * len(errors))]) if len(errors) else None
    found = Estimate(value=size)
    if margin is not None:
        found = Estimate(value=size, low=max(size - margin, 0), high=size + margin)
    verb = "favours" if draws[0, worst] > 0 else "penalises"
    finding = f"it {verb} {system} by {size:.2f} standard deviations of {rule.target}"
    bar = _Bar("offset", rule.max_offset, "below", found, system)
    return bar.judge(finding, int(rows.inputs_by_system.min()))
