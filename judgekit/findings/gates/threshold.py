"""`score --require`: whether each system's score meets a limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgekit.agreement.paired import counted
from judgekit.core.records import Estimate, Score
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.findings.comparison.pairing import Mask, PairedRows
from judgekit.findings.gates.requirement import Requirement
from judgekit.findings.gates.results import (
    MOST_ITEMS,
    ROUNDING,
    Outcome,
    ScoreGate,
    name_items,
    place_name,
    shown,
)
from judgekit.metrics.measured import Measured
from judgekit.runs.system_scores import score_systems
from judgekit.runs.task_rows import TaskRows


def threshold_gates(
    task: TaskRows,
    required: Requirement,
    systems: Sequence[str],
    by: Sequence[str] = (),
    seed: int = 0,
) -> Iterator[ScoreGate]:
    """A gate for each system on the whole task, and on each group of the `by` columns."""
    whole = PairedRows(task, required.metric)
    task.measure([required.metric])
    lacking = {s: set(_keys(whole.questions)[whole.positions(s) < 0]) for s in systems}
    parts: list[tuple[str | None, str | None, TaskRows]] = [(None, None, task)]
    for column in (column for column in by if task.table.has_values(column)):
        parts += [(column, group, rows) for group, rows in task.groups(column).items()]
    for by_column, group, rows in parts:
        paired = PairedRows(rows, required.metric)
        scores = {score.system: score for score in rows.scores([required.metric], seed)}
        if required.on_interval:
            scores = {system: _for_new_items(score, rows, seed) for system, score in scores.items()}
        keys = _keys(paired.questions)
        for system in systems:
            # A question that only other systems answered is missing too. One that this system
            # answered in another group is not.
            absent = np.array([key in lacking[system] for key in keys])
            expected = ((paired.positions(system) >= 0) | absent) & paired.applies
            if expected.any():
                check = _Check(paired, required, system, expected, scores.get(system), seed)
                yield check.gate(by_column, group)


def _is_estimate(score: Score | None) -> bool:
    return score is not None and "estimate" in Signature.parse(score.signature)


def _for_new_items(score: Score, task: TaskRows, seed: int) -> Score:
    """An estimate's interval may cover only the rows that were not judged. It is widened to that
    of the judged rows alone, which covers new items."""
    if not _is_estimate(score) or score.low is None or score.high is None:
        return score
    metric = task.metric(score.metric), task.measure([score.metric])[score.metric]
    judged = {one.system: one for one in score_systems(task.table, task.info, [metric], seed)}
    own = judged[score.system]
    if own.low is None or own.high is None:
        return score.model_copy(update={"low": None, "high": None})
    return score.model_copy(
        update={"low": min(score.low, own.low), "high": max(score.high, own.high)}
    )


def _keys(questions: Table) -> np.ndarray[tuple[int], np.dtype[np.object_]]:
    keys = zip(*map(questions.get, ("id", "variant", "turn")), strict=True)
    return np.fromiter(keys, object, len(questions))


@dataclass(frozen=True)
class _Check:
    paired: PairedRows
    required: Requirement
    system: str
    expected: Mask
    """The questions on which the system should have a score."""
    score: Score | None
    seed: int

    def gate(self, column: str | None, group: str | None) -> ScoreGate:
        paired, required, system = self.paired, self.required, self.system
        missing = self.expected & ~paired.scored(system) & ~paired.not_sampled(system)
        at_worst = self._at_worst(missing)
        outcome, reason = self._decide(at_worst, int(missing.sum()))
        items = []
        if outcome != "passed":
            room = (paired.values(system) - required.limit) * (1 if required.at_least else -1)
            order = np.argsort(room, kind="stable")
            worst = paired.ids(order[room[order] < -ROUNDING])
            unscored = paired.ids(np.flatnonzero(missing))
            reason += name_items("The worst items", worst, paired.data_ids)
            reason += name_items("With no score", unscored, paired.data_ids)
            items = worst[:MOST_ITEMS] + unscored[:MOST_ITEMS]
        task = paired.task.info.name
        return ScoreGate(
            name=f"{required} for {system} on {place_name(task, column, group)}",
            passed=outcome == "passed",
            reason=(f"In {column} = {group}: " if column else "") + reason,
            **at_worst.model_dump(),
            outcome=outcome,
            task=task,
            system=system,
            metric=required.metric,
            column=column,
            group=group,
            missing=int(missing.sum()),
            items=items,
        )

    def _at_worst(self, missing: Mask) -> Estimate:
        """The score if each missing row had the value that counts most against the requirement."""
        task, name, score = self.paired.task, self.required.metric, self.score
        if score is None or score.value is None:
            return Estimate()
        parts = score.model_dump(include={"value", "low", "high"})
        if not missing.any():
            return Estimate(**parts)
        measured = task.measure([name])[name]
        lowest, highest = measured.bounds
        worst = lowest if self.required.at_least else highest
        # A column's range is only guessed from its values, and a limit outside it disproves it.
        if math.isinf(worst) or not (measured.is_mean and lowest <= self.required.limit <= highest):
            return Estimate()
        if _is_estimate(score):
            # Answers are missing from all the rows, but verdicts from the sample alone.
            has_answer = self.paired.answered(self.system)
            drawn = has_answer & self.expected & ~self.paired.not_sampled(self.system)
            lacks_verdict = (missing & has_answer).sum() / max(drawn.sum(), 1)
            lacks_answer = (missing & ~has_answer).sum() / self.expected.sum()
            share = lacks_answer + (1 - lacks_answer) * lacks_verdict
            return Estimate(
                **{k: v + share * (worst - v) for k, v in parts.items() if v is not None}
            )
        kept = np.flatnonzero(self.expected).tolist()
        values = np.where(missing, worst, self.paired.values(self.system))[kept]
        filled = replace(Measured.mean(values, ""), bounds=measured.bounds)
        rows = Table(self.paired.questions.take(kept).columns | {"system": [""] * len(kept)})
        [score] = score_systems(rows, task.info, [(task.metric(name), filled)], self.seed)
        return Estimate(value=score.value, low=score.low, high=score.high)

    def _meets(self, value: float | None) -> bool:
        sign = 1 if self.required.at_least else -1
        return value is not None and sign * (value - self.required.limit) >= -ROUNDING

    def _decide(self, at_worst: Estimate, missing: int) -> tuple[Outcome, str]:
        required, score, limit = self.required, self.score, self.required.limit
        if score is None or score.value is None:
            lacks = f"{self.system} has no {required.metric} score"
            if missing:
                return "missing rows", f"{lacks}: all of its rows are missing."
            return "too few items", f"{lacks}: too few items were judged to tell."
        items = counted(len(self.paired.ids(np.flatnonzero(self.expected))), "item")
        verb = "is estimated at" if _is_estimate(score) else "is"
        facts = f"{required.metric} of {self.system} {verb} {_described(score, limit)} on {items}."
        if missing:
            rows = f" {counted(missing, 'row')} {'has' if missing == 1 else 'have'} no score"
            if at_worst.value is None:
                unknown = "and this metric has no worst value to count in their place"
                return "missing rows", f"{facts}{rows}, {unknown}, so the gate cannot pass."
            facts += f"{rows}; with the worst score there, it is {_described(at_worst, limit)}."

        needs_interval = required.on_interval or _is_estimate(score)
        wrong_side = "below" if required.at_least else "above"
        weak, strong = ("low", "high") if required.at_least else ("high", "low")
        decisive = weak if needs_interval else "value"
        if self._meets(getattr(at_worst, decisive)):
            if self._meets(getattr(at_worst, weak)):
                return "passed", f"{facts} That meets {limit:g}, and so does the whole interval."
            return "passed", (
                f"{facts} That meets {limit:g} on these items, which are too few to tell whether "
                "it would on others."
            )
        if self._meets(getattr(score, decisive)):
            return "missing rows", f"{facts} The missing rows keep it from meeting {limit:g}."
        if getattr(score, strong) is not None and not self._meets(getattr(score, strong)):
            return "worse", (
                f"{facts} It is worse than required: the whole interval is {wrong_side} {limit:g}."
            )
        if _is_estimate(score) and not required.on_interval:
            return "too few items", (
                f"{facts} Too few answers were judged to tell whether it meets {limit:g}. Judge "
                "more of them, with a smaller --precision or a larger --judge-sample."
            )
        if self._meets(score.value):
            few = "Too few answers were judged" if _is_estimate(score) else "The items are too few"
            return "too few items", f"{facts} {few} to tell whether it meets {limit:g}."
        return "too few items", (
            f"{facts} That is {wrong_side} the required {limit:g}, though the items are too few to "
            "tell whether it would be on others."
        )


def _described(score: Score | Estimate, limit: float) -> str:
    value, low, high = (
        v is not None and shown(v, limit) for v in (score.value, score.low, score.high)
    )
    return f"{value} (95% interval {low} to {high})" if low and high else f"{value} (no interval)"
