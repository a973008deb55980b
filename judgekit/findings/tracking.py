"""How well one score tracks another on one task: correlations, checks and the verdict."""

from dataclasses import asdict
from typing import Any

import numpy as np

from judgekit.agreement import checks
from judgekit.agreement.bootstrap import Bootstrap
from judgekit.agreement.correlation import Moments, correlate_rows
from judgekit.agreement.differences import Means
from judgekit.agreement.intervals import Floats, defined, percentile_interval, ratio
from judgekit.agreement.paired import Paired
from judgekit.agreement.ranks import rank_draws
from judgekit.agreement.results import Correlations, SystemMeans
from judgekit.agreement.verdict import decide
from judgekit.core.records import Estimate
from judgekit.findings.results import Agreement
from judgekit.options.agree import VerdictOptions

FEWEST_TO_RESAMPLE = 5
FEWEST_SYSTEMS_TO_CORRELATE = 3
"""Two points always lie on a line."""


def track(
    task: str, metric: str, target: str, rows: Paired, notes: list[str], options: VerdictOptions
) -> Agreement:
    rule = checks.Rule(
        metric, target, options.min_correlation, options.min_ranking, options.max_offset
    )
    statistics: dict[str, Any] = {}
    outcomes = checks.undefined_checks(rows, rule)
    if len(rows):
        tracking = _Tracking(rows, options)
        statistics = tracking.statistics()
        outcomes = outcomes or tracking.outcomes(rule)
    assert outcomes
    return Agreement(
        task=task,
        metric=metric,
        target=target,
        **asdict(decide(outcomes, rows, rule, options.resample)),
        checks=[outcome.check for outcome in outcomes],
        rows=len(rows),
        inputs=rows.inputs,
        notes=notes,
        **statistics,
    )


def resampled(rows: Paired, options: VerdictOptions) -> Bootstrap:
    """With too few units to draw from, the draws are left out, and so are all intervals."""
    units = {"inputs": rows.inputs, "systems": rows.systems}
    enough = units.get(options.resample, min(units.values())) >= FEWEST_TO_RESAMPLE
    return Bootstrap(rows, options.resample, options.draws if enough else 0, options.seed)


class _Tracking:
    def __init__(self, rows: Paired, options: VerdictOptions) -> None:
        self.rows, self.options = rows, options
        self.bootstrap = resampled(rows, options)
        self.moments = Moments.of(self.bootstrap, rows.metric, rows.target)
        self.metric_means = ratio(self.bootstrap.totals(rows.metric), self.moments.n)
        self.target_means = ratio(self.bootstrap.totals(rows.target), self.moments.n)
        self.pearson = percentile_interval(self.moments.pearson())
        self.offsets = checks.offsets(self.moments)

    def outcomes(self, rule: checks.Rule) -> list[checks.Outcome]:
        rows, bootstrap = self.rows, self.bootstrap
        weight = percentile_interval(checks.ranking_weight(self.metric_means, self.target_means))
        target = Means.of_sums(bootstrap.sums(rows.target), bootstrap.sums(np.ones(len(rows))))
        return [
            checks.check_answers(self.pearson, rows, rule),
            checks.check_ranking(weight, target, rows, rule),
            checks.check_offset(self.offsets, bootstrap.picks, rows, rule),
        ]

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
        def mean(draws: Floats, system: int) -> Estimate:
            own = draws[self.bootstrap.picks == system]
            return percentile_interval(own[:1] if self.options.resample == "systems" else own)

        return [
            SystemMeans(
                system=self.rows.system_names[system],
                n=int(self.moments.n[0, system]),
                metric=mean(self.metric_means, system),
                target=mean(self.target_means, system),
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
        return method + ("." if exact else "; rank statistics over answers are linearised.")
