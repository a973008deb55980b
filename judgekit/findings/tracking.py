"""How well one score tracks another on one task: correlations, checks and the verdict."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from judgekit.agreement import checks, these_systems
from judgekit.agreement.bootstrap import Bootstrap
from judgekit.agreement.correlation import Moments, correlate_rows
from judgekit.agreement.differences import Means
from judgekit.agreement.intervals import Floats, defined, percentile_interval, ratio
from judgekit.agreement.paired import ENOUGH_INPUTS, Paired
from judgekit.agreement.ranks import rank_draws
from judgekit.agreement.results import Correlations, SystemMeans
from judgekit.agreement.scale import Scale, direction_note
from judgekit.agreement.threshold import Outcome, Threshold
from judgekit.agreement.verdict import decide
from judgekit.core.records import Estimate
from judgekit.findings.results import Agreement
from judgekit.options.agree import VerdictOptions
from judgekit.runs.judge_sample import shared_sample
from judgekit.runs.task_rows import TaskRows

FEWEST_TO_RESAMPLE = 5
FEWEST_SYSTEMS_TO_CORRELATE = 3
"""Two points always lie on a line."""


def scale_of(scores: TaskRows, name: str) -> Scale:
    return Scale(name, scores.metric(name).higher_is_better)


def turned(scores: TaskRows, name: str) -> Floats:
    """Each row's score, turned so that higher is better. A judge's are kept to its sample."""
    values = np.where(shared_sample(scores, name), scores[name], np.nan)
    return scale_of(scores, name).turned(values)


def track(
    task: str, metric: Scale, target: Scale, rows: Paired, notes: list[str], options: VerdictOptions
) -> Agreement:
    """`rows` hold both scores turned so that higher is better."""
    limits = options.min_correlation, options.min_ranking, options.max_offset, options.max_shift
    rule = checks.Rule(metric, target, *limits)
    tracking = _Tracking(rows, rule, options) if len(rows) else None
    if reason := checks.why_undefined(rows, rule):
        outcomes = checks.undefined_checks(reason, rule)
    else:
        assert tracking
        by_input = replace(options, resample="inputs")
        same_systems = tracking if options == by_input else _Tracking(rows, rule, by_input)
        outcomes = tracking.outcomes_for_new_systems() + same_systems.outcomes_for_these_systems()
    for_new, for_these = outcomes[:3], outcomes[3:]
    these = these_systems.decide_for_these(for_these, rows, rule)
    return Agreement(
        task=task,
        metric=metric.name,
        target=target.name,
        **asdict(decide(for_new, rows, rule, options.resample)),
        checks=[outcome.check for outcome in for_new],
        for_these_systems=these.verdict,
        for_these_systems_reason=these.reason,
        for_these_systems_next_step=these.next_step,
        for_these_systems_more_inputs=these.more_inputs,
        for_these_systems_checks=[outcome.check for outcome in for_these],
        metric_higher_is_better=metric.higher_is_better,
        target_higher_is_better=target.higher_is_better,
        correlation_signs_reversed=metric.higher_is_better != target.higher_is_better,
        rows=len(rows),
        inputs=rows.inputs,
        notes=notes + direction_note(metric, target),
        **(tracking.statistics() if tracking else {}),
    )


def resampled(rows: Paired, options: VerdictOptions) -> Bootstrap:
    """With too few units to draw from, the draws are left out, and so are all intervals."""
    units = {"inputs": rows.inputs, "systems": rows.systems}
    enough = units.get(options.resample, min(units.values())) >= FEWEST_TO_RESAMPLE
    return Bootstrap(rows, options.resample, options.draws if enough else 0, options.seed)


class _Tracking:
    def __init__(self, rows: Paired, rule: checks.Rule, options: VerdictOptions) -> None:
        self.rows, self.rule, self.options = rows, rule, options
        self.bootstrap = resampled(rows, options)
        self.moments = Moments.of(self.bootstrap, rows.metric, rows.target)
        self.metric_means = ratio(self.bootstrap.totals(rows.metric), self.moments.n)
        self.target_means = ratio(self.bootstrap.totals(rows.target), self.moments.n)
        self.pearson = percentile_interval(self.moments.pearson())
        self.offsets = checks.offsets(self.moments)
        self.ranking = percentile_interval(
            checks.ranking_weight(self.metric_means, self.target_means)
        )

    def _means(self, values: Floats) -> Means:
        return Means.of_sums(self.bootstrap.sums(values), self.bootstrap.sums(np.ones(len(values))))

    def outcomes_for_new_systems(self) -> list[Outcome]:
        rows, rule = self.rows, self.rule
        answers = Threshold("answers", rule.min_correlation, "above", self.pearson)
        return [
            checks.judge_correlation(answers, "single answers", rows.inputs),
            checks.check_ranking(self.ranking, self._means(rows.target), rows, rule),
            checks.check_offset(self.offsets, self.bootstrap.picks, rows, rule),
        ]

    def outcomes_for_these_systems(self) -> list[Outcome]:
        rows, rule = self.rows, self.rule
        outcomes = [these_systems.check_within_systems(self.moments, rows, rule)]
        if rows.systems > 1:
            outcomes.append(these_systems.check_gaps(self.offsets, rows, rule))
        if rows.systems > 1 and rows.inputs_by_system.min() >= ENOUGH_INPUTS:
            metric, target = self._means(rows.metric), self._means(rows.target)
            outcomes += these_systems.check_order(self.ranking, metric, target, rows, rule)
        return outcomes

    def statistics(self) -> dict[str, Any]:
        ranks, exact = rank_draws(self.bootstrap)
        spearman, kendall, auc = map(percentile_interval, ranks)
        return {
            "item": Correlations(pearson=self.pearson, spearman=spearman, kendall=kendall),
            "system": self._system_correlations(),
            "auc": auc if self.rows.yes_no else None,
            "systems": self._systems(),
            "method": self._method(exact),
        }

    def _system_correlations(self) -> Correlations:
        if self.rows.systems < FEWEST_SYSTEMS_TO_CORRELATE:
            return Correlations()
        draws = correlate_rows(self.metric_means, self.target_means)
        pearson, spearman, kendall = map(percentile_interval, draws)
        return Correlations(pearson=pearson, spearman=spearman, kendall=kendall)

    def _systems(self) -> list[SystemMeans]:
        picks = self.bootstrap.picks.ravel()
        ends = np.cumsum(np.bincount(picks))[:-1]
        places = np.split(np.argsort(picks, kind="stable"), ends)

        def mean(draws: Floats, system: int, scale: Scale) -> Estimate:
            own = draws.ravel()[places[system]]
            turned = percentile_interval(own[:1] if self.options.resample == "systems" else own)
            return scale.in_own_units(turned)

        return [
            SystemMeans(
                system=self.rows.system_names[system],
                n=int(self.moments.n[0, system]),
                metric=mean(self.metric_means, system, self.rule.metric),
                target=mean(self.target_means, system, self.rule.target),
                offset=defined(self.offsets[0, system]) if self.rows.systems > 1 else None,
            )
            for system in map(int, np.argsort(-self.target_means[0], kind="stable"))
        ]

    def _method(self, exact: bool) -> str:
        drawn = self.options.resample.replace("both", "inputs and systems")
        if len(self.bootstrap.counts) == 1:
            return f"No intervals: resampling takes {FEWEST_TO_RESAMPLE} or more {drawn}."
        method = f"95% intervals from {self.options.draws:,} bootstrap draws of {drawn}"
        if self.bootstrap.groups < self.rows.inputs and self.options.resample != "systems":
            method += f", the inputs in {self.bootstrap.groups:,} random groups"
        return method + (
            "." if exact else "; for rank statistics over answers, the draws are approximated."
        )
