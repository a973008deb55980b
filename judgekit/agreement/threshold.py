"""Holding an estimate against a threshold: it passes, it fails, or the question stays open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal

from judgekit.agreement.intervals import Z, defined, ratio
from judgekit.agreement.paired import ENOUGH_INPUTS
from judgekit.agreement.results import Check, CheckName, Status
from judgekit.core.records import Estimate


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
class Threshold:
    name: CheckName
    threshold: float
    good_side: Literal["above", "below"]
    found: Estimate = field(default_factory=Estimate)
    system: str | None = None

    def outcome(self, status: Status, reason: str, growth: float | None = None) -> Outcome:
        fields = {**vars(self), **self.found.model_dump(), "status": status, "reason": reason}
        del fields["found"]
        return Outcome(Check(**fields), growth)

    def judge(self, findings: Mapping[str, str], figure: str, inputs: int) -> Outcome:
        """`findings` has a clause for each status, and `figure` has {} in place of the value."""
        value, low, high = self.found.value, self.found.low, self.found.high
        status = status_of(self.found, self.threshold, self.good_side)
        growth = None
        if status == "open" and value is not None and low is not None and high is not None:
            # An interval narrows with the square root of the sample.
            reach = value - low if value > self.threshold else high - value
            growth = defined(ratio(reach, abs(value - self.threshold)) ** 2)
        if inputs < ENOUGH_INPUTS:
            scope = "" if self.name in ("answers", "within_systems") else " for each system"
            reason = f"a decision takes {ENOUGH_INPUTS} inputs{scope}, and the data has {inputs}"
            return self.outcome("open", reason, max(ENOUGH_INPUTS / inputs, growth or 0))
        figures = "the figure is undefined" if value is None else figure.format(f"{value:z.2f}")
        if low is None or high is None:
            figures += ", too unsteady to have an interval"
        else:
            digits = digits_to_tell(self.threshold, low, high)
            limit = "{:g} is needed" if self.good_side == "above" else "at most {:g} is allowed"
            figures += f", 95% interval {low:z.{digits}f} to {high:z.{digits}f}; "
            figures += limit.format(self.threshold)
        return self.outcome(status, f"{findings[status]} ({figures})", growth)


def status_of(found: Estimate, threshold: float, good_side: str) -> Status:
    """A pass or a fail takes the whole interval on one side."""
    low, high, above = found.low, found.high, good_side == "above"
    if low is None or high is None:
        return "open"
    if low >= threshold if above else high <= threshold:
        return "pass"
    return "fail" if (high < threshold if above else low > threshold) else "open"


def widened(found: Estimate, choices: int) -> Estimate:
    """The interval of a figure that was picked as the extreme of several (Bonferroni)."""
    if found.value is None or found.low is None or found.high is None:
        return found
    factor = NormalDist().inv_cdf(1 - 0.025 / choices) / Z
    low, high = (found.value + factor * (end - found.value) for end in (found.low, found.high))
    return Estimate(value=found.value, low=low, high=high)


def digits_to_tell(threshold: float, *figures: float | None) -> int:
    """Two decimals, or more where a figure would be rounded onto the threshold that it misses."""
    gaps = [abs(figure - threshold) for figure in figures if figure is not None]
    nearest = min((gap for gap in gaps if gap > 1e-9), default=1)
    return 2 if nearest > 0.005 else 3 if nearest > 0.0005 else 4
