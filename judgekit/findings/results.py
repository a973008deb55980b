"""What `agree` returns."""

from typing import Any

from judgekit.agreement.results import (
    AltTest,
    Ceiling,
    Check,
    Correlations,
    Cut,
    PerInput,
    SystemMeans,
    TieAccuracy,
    Verdict,
)
from judgekit.core.records import Estimate, Record, Result, Score, Usage


class Disagreement(Record):
    """An answer that metric and target score very differently."""

    id: str
    system: str
    input: str | None
    prediction: str | None
    references: list[str]
    metric: float
    target: float
    underrated: bool
    """Whether the metric is the lower of the two, each in its own standard deviations."""
    target_reason: str | None


class Details(Record):
    """Further statistics. One is None where the data cannot give it, as with a single system."""

    per_input: PerInput | None = None
    within_system_pearson: float | None
    pairwise_accuracy: float | None = None
    soft_pairwise_accuracy: float | None = None
    tie_accuracy: TieAccuracy | None = None
    cut: Cut | None
    disagreements: list[Disagreement]


class Agreement(Record):
    """Whether `metric` can stand in for `target` on one task."""

    task: str
    metric: str
    target: str
    verdict: Verdict
    reason: str
    """The decision in one sentence, which names the deciding check."""
    next_step: str | None = None
    """For "undecided": what would settle it, in a sentence."""
    more_inputs: int | None = None
    more_systems: int | None = None
    checks: list[Check]
    """Answers, ranking and offset, in that order."""
    item: Correlations = Correlations()
    system: Correlations = Correlations()
    auc: Estimate | None = None
    """For a yes/no target."""
    rows: int = 0
    inputs: int = 0
    systems: list[SystemMeans] = []
    """On the rows used, best by the target first."""
    method: str = ""
    """How the intervals were made."""
    notes: list[str] = []
    """Which rows were left out, and why."""
    details: Details | None = None
    """From `agree`; a run's summary leaves them out."""


class MetricDifference(Estimate):
    """How much higher `better`'s Pearson correlation with the target is, over answers."""

    better: str
    worse: str
    p_value: float | None
    """Two-sided, by permuting inputs, adjusted by Holm's method for all pairs of metrics."""
    system_p_value: float | None
    """Williams's test that their correlations over system means differ."""


class Recommendation(Record):
    task: str
    target: str
    metric: str | None
    """None unless a metric's verdict is "yes"."""
    reason: str
    ranking: list[str]
    """By verdict, then by correlation over answers."""
    differences: list[MetricDifference]


class People(Record):
    """A judge against human labels, and the raters against each other."""

    task: str
    judge: str | None
    """None where no column holds the judge's scores for `criterion`."""
    criterion: str | None = None
    reason: str
    rows: int
    """Those with a verdict and a label."""
    pearson: Estimate = Estimate()
    kappa: Estimate = Estimate()
    """Cohen's; with quadratic weights for graded scores."""
    accuracy: float | None = None
    """With `sensitivity` and `specificity`, for yes/no labels."""
    sensitivity: float | None = None
    specificity: float | None = None
    raters: list[str] = []
    kappa_by_rater: dict[str, float | None] = {}
    kappa_between_raters: dict[str, float | None] = {}
    """Keyed "first~second"."""
    alpha: dict[str, float | None] = {}
    """Krippendorff's, among the raters: nominal, ordinal and interval."""
    ceiling: Ceiling | None = None
    alt_test: AltTest | None = None
    notes: list[str] = []


class TargetEstimate(Estimate):
    """A system's mean `target`, from a sample of it and `predictor` on every input."""

    task: str
    system: str
    target: str
    predictor: str
    labelled: int
    inputs: int
    labels_saved: int
    warnings: list[str]


class AgreeResult(Result):
    agreement: list[Agreement]
    scores: list[Score] = []
    """Each system's score on the metrics and the target, over all of its rows."""
    usage: Usage = Usage()
    """Nothing, as `agree` makes no call."""
    recommendations: list[Recommendation] = []
    """One a task, where several metrics were compared."""
    people: list[People] = []
    estimates: list[TargetEstimate] = []
    notes: list[str] = []

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                **found.model_dump(include={"task", "metric", "target", "verdict"}),
                **{check.name: check.value for check in found.checks},
                "system_pearson": found.system.pearson.value,
                "inputs": found.inputs,
                "reason": found.reason,
            }
            for found in self.agreement
        ]
