"""`compare --require no-worse`: whether a system is shown to be within a margin of its baseline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgekit.agreement.intervals import Floats
from judgekit.agreement.paired import counted
from judgekit.core.errors import InputError
from judgekit.findings.comparison.pairing import Mask, PairedRows, item_groups
from judgekit.findings.comparison.systems import Pair
from judgekit.findings.gates.item_gains import gains_of_corpus, gains_of_rows
from judgekit.findings.gates.mean_bound import BoundedValues
from judgekit.findings.gates.results import (
    MOST_ITEMS,
    ROUNDING,
    Outcome,
    ScoreGate,
    name_items,
    place_name,
    shown,
)
from judgekit.runs.task_rows import TaskRows

_MORE_ITEMS = np.geomspace(1.05, 100, 50)
"""The multiples of the present items that are tried, to say how many would be enough."""


def no_worse_gates(
    task: TaskRows, metric: str, pair: Pair, margin: float, by: Sequence[str] = (), seed: int = 0
) -> Iterator[ScoreGate]:
    """A gate on the whole task, and one on each group of the `by` columns."""
    reach = _reach(task, metric, margin)
    parts: list[tuple[str | None, str | None, TaskRows]] = [(None, None, task)]
    for column in (column for column in by if column in task.table):
        parts += [(column, *group) for group in item_groups(task, column, pair.baseline)]
    for by_column, group, rows in parts:
        check = _Check(PairedRows(rows, metric), pair, margin, reach, seed)
        if check.asked.any():
            yield check.gate(by_column, group)


def _reach(task: TaskRows, metric: str, margin: float) -> float:
    """The most that one item can lose. A scale with no known ends is taken to run from 0 to the
    largest score that was seen."""
    measured = task.measure([metric])[metric]
    lowest, highest = measured.bounds
    if math.isinf(highest - lowest):
        seen = measured.statistics[measured.scored, 0] if measured.is_mean else np.array([0, 1])
        return float(np.ptp(np.append(seen, 0))) or 1.0
    if margin >= highest - lowest:
        raise InputError(
            f"--margin {margin:g} would let any system pass, as {metric} scores go from "
            f"{lowest:g} to {highest:g}. For two points in a hundred, give 0.02."
        )
    return highest - lowest


@dataclass(frozen=True)
class _Check:
    """A gain is the candidate's score less the baseline's, or the reverse if lower is better."""

    paired: PairedRows
    pair: Pair
    margin: float
    reach: float
    seed: int

    @cached_property
    def asked(self) -> Mask:
        """The baseline's questions, without those that no system can be scored on."""
        paired = self.paired
        could_score = [
            paired.scored(one) | paired.failed(one) | paired.not_sampled(one) for one in self.pair
        ]
        asked: Mask = (paired.positions(self.pair.baseline) >= 0) & paired.applies
        return asked & (could_score[0] | could_score[1])

    @cached_property
    def _used(self) -> Mask:
        before, after = map(self.paired.not_sampled, self.pair)
        return self.asked & ~before & ~after

    @cached_property
    def _missing(self) -> list[Mask]:
        """Of the baseline, and of the candidate."""
        return [self._used & ~self.paired.scored(one) for one in self.pair]

    @property
    def _sign(self) -> int:
        return 1 if self.paired.task.metric(self.paired.metric).higher_is_better else -1

    @cached_property
    def _row_gains(self) -> Floats:
        """Not finite where a score is missing and the metric has no best and worst value."""
        measured = self.paired.task.measure([self.paired.metric])[self.paired.metric]
        worst, best = measured.bounds[:: self._sign] if measured.is_mean else (math.nan, math.nan)
        before, after = map(self.paired.values, self.pair)
        gains = np.where(self._missing[1], worst, after) - np.where(self._missing[0], best, before)
        return np.asarray(self._sign * gains)

    def _gains(self, questions: Mask) -> BoundedValues | None:
        paired, kept = self.paired, np.flatnonzero(questions)
        if not len(kept):
            return None
        if paired.task.measure([paired.metric])[paired.metric].is_mean:
            if np.isfinite(gains := self._row_gains[kept]).all():
                return gains_of_rows(paired.questions.take(kept.tolist()), gains, self.reach)
        elif not any(missing[kept].any() for missing in self._missing):
            return gains_of_corpus(paired, self.pair, kept, self.reach, self.seed)
        return None

    def gate(self, column: str | None, group: str | None) -> ScoreGate:
        paired, missing = self.paired, self._missing[0] | self._missing[1]
        is_compared = self._used & ~missing
        at_worst = self._gains(self._used) if is_compared.any() else None
        compared = self._gains(is_compared) if missing.any() else at_worst
        value, low, high = self._change(at_worst) if at_worst else (None, None, None)
        outcome, reason = self._decide(compared, at_worst, is_compared)
        items = []
        if outcome != "passed":
            order = np.argsort(gains := np.where(is_compared, self._row_gains, 0), kind="stable")
            worse = paired.ids(order[gains[order] < -ROUNDING])
            unscored = paired.ids(np.flatnonzero(missing))
            reason += name_items("The items that got worse most", worse, paired.data_ids)
            reason += name_items("With no score", unscored, paired.data_ids)
            items = worse[:MOST_ITEMS] + unscored[:MOST_ITEMS]
        baseline, candidate = self.pair
        place = place_name(paired.task.info.name, column, group)
        return ScoreGate(
            name=f"no-worse for {candidate} on {place}",
            passed=outcome == "passed",
            reason=(f"In {column} = {group}: " if column else "") + reason,
            value=value,
            low=low,
            high=high,
            outcome=outcome,
            task=paired.task.info.name,
            system=candidate,
            baseline=baseline,
            metric=paired.metric,
            column=column,
            group=group,
            missing=int(missing.sum()),
            items=items,
        )

    def _change(self, gains: BoundedValues) -> list[float]:
        """The candidate's score less the baseline's, and the two ends of its interval."""
        ends = sorted(self._sign * end for end in (gains.low, gains.high))
        return [self._sign * gains.mean + 0.0, *ends]

    def _described(self, gains: BoundedValues) -> str:
        texts = (shown(one, -self._sign * self.margin) for one in self._change(gains))
        value, low, high = (text if text.startswith("-") else f"+{text}" for text in texts)
        return f"{value} (interval {low} to {high})"

    def _decide(
        self, compared: BoundedValues | None, at_worst: BoundedValues | None, is_compared: Mask
    ) -> tuple[Outcome, str]:
        baseline, metric, margin = self.pair.baseline, self.paired.metric, self.margin
        lacks = [
            f"{system} has no score for {counted(int(missing.sum()), 'row')}"
            for system, missing in zip(self.pair, self._missing, strict=True)
            if missing.any()
        ]
        if compared is None:
            if not lacks:
                return "too few items", "Too few items to tell: none was judged for both systems."
            return "missing rows", f"{' and '.join(lacks)}, which leaves nothing to compare."
        items = len(self.paired.ids(np.flatnonzero(is_compared)))
        is_sample = (self.asked & ~self._used).any()
        facts = (
            f"Against {baseline}, {metric}{' (lower is better)' * (self._sign < 0)} "
            f"changes by {self._described(compared)} on "
            f"{counted(items, 'judged item' if is_sample else 'item')}."
        )
        if lacks and at_worst:
            facts += f" {' and '.join(lacks)}; at worst, the change is {self._described(at_worst)}."
        elif lacks:
            facts += f" {' and '.join(lacks)}, and this metric has no worst value to count there."
        if at_worst and at_worst.is_at_least(-margin):
            if math.isinf(self.paired.task.measure([metric])[metric].bounds[1]):
                facts += f" This assumes that no item can lose more than {at_worst.reach:.3g}."
            return "passed", f"{facts} It is not worse by more than the margin of {margin:g}."
        if compared.is_at_least(-margin):
            return "missing rows", f"{facts} The missing rows keep it from passing."
        if compared.high < 0:
            size = "by" if compared.high < -margin else "and may be worse by"
            return "worse", f"{facts} It is worse, {size} more than the margin of {margin:g}."
        facts += f" The items are too few to tell whether it is worse by more than {margin:g}."
        if compared.mean > -margin:
            enough = (k for k in _MORE_ITEMS if compared.repeated(k).is_at_least(-margin))
            if times := next(enough, None):
                facts += f" About {math.ceil(items * times):,} items like these would be enough."
        if is_sample:
            facts += " Judge more of them, with a smaller --precision or a larger --judge-sample."
        return "too few items", facts
