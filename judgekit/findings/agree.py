"""Can one score stand in for another? Each task is answered alone; tasks are never pooled."""

from judgekit.agreement.paired import choose_rows
from judgekit.findings.best_metric import best_first, recommend
from judgekit.findings.details import find_details
from judgekit.findings.estimates import find_estimates
from judgekit.findings.people import Labels, find_people
from judgekit.findings.results import Agreement, AgreeResult, GroupAgreement, People
from judgekit.findings.tracking import scale_of, track, turned
from judgekit.metrics.built_in import built_in_metrics
from judgekit.metrics.metric import role_of
from judgekit.options.agree import VerdictOptions
from judgekit.runs.run import Run
from judgekit.runs.task_rows import TaskRows

DEFAULT_METRIC = "rouge1"


def find_agreement(
    source: Run, metric: str, target: str, options: VerdictOptions | None = None
) -> list[Agreement]:
    """The verdict, without details, for each task that has the target."""
    return [
        agreement_of(scores, metric, target, options or VerdictOptions())
        for scores in source.by_task().values()
        if scores.has(target)
    ]


def agreement_of(
    scores: TaskRows, metric: str, target: str, options: VerdictOptions, *, details: bool = False
) -> Agreement:
    rows, notes = choose_rows(scores.pair(turned(scores, metric), turned(scores, target)))
    scales = scale_of(scores, metric), scale_of(scores, target)
    found = track(scores.info.name, *scales, rows, notes, options)
    if not details or not len(rows):
        return found
    return found.model_copy(
        update={"details": find_details(rows, scores.table, *scales, options.seed)}
    )


def agree_on_task(
    scores: TaskRows,
    labels: dict[str | None, Labels],
    metrics: list[str],
    target: str,
    options: VerdictOptions,
    rater_margin: float,
) -> AgreeResult:
    scores.load([*metrics, target])
    ranked = best_first(
        [agreement_of(scores, name, target, options, details=True) for name in metrics]
    )
    estimates = find_estimates(scores, ranked[0].metric, target)
    if None in labels and role_of(target) != "human" and _may_be_a_judge(scores, target):
        estimates += find_estimates(scores, target, "human")
    return AgreeResult(
        agreement=ranked,
        scores=scores.scores([*metrics, target], options.seed),
        recommendations=[recommend(ranked, scores, options)] if len(ranked) > 1 else [],
        people=_against_people(scores, labels, metrics, target, options, rater_margin),
        estimates=estimates,
    )


def agree_by_group(
    scores: TaskRows, metrics: list[str], target: str, column: str, options: VerdictOptions
) -> list[GroupAgreement]:
    found = [
        GroupAgreement(
            column=column, group=group, **dict(agreement_of(rows, name, target, options))
        )
        for group, rows in scores.groups(column).items()
        for name in metrics
    ]
    return sorted(found, key=lambda one: metrics.index(one.metric))


def _may_be_a_judge(scores: TaskRows, name: str) -> bool:
    """A judge's column can have any name, such as `gpt-4o`, and rates good answers higher."""
    is_column = name in scores.table and name not in built_in_metrics()
    return is_column and role_of(name) != "human" and scores.metric(name).higher_is_better


def _against_people(
    scores: TaskRows,
    labels: dict[str | None, Labels],
    metrics: list[str],
    target: str,
    options: VerdictOptions,
    rater_margin: float,
) -> list[People]:
    to_people = role_of(target) == "human"
    judges = [
        name for name in (metrics if to_people else [target]) if _may_be_a_judge(scores, name)
    ]
    if not (judges or to_people):
        return []
    if to_people and target != "human":
        # The target is one criterion or one rater, and the judge is compared with that alone.
        criterion = target.removeprefix("human_")
        labels = {None: labels[criterion]} if criterion in labels else {}
    if "human" in scores.values and not scores.metric("human").higher_is_better:
        judges = []  # Kappa and accuracy would take equal numbers to mean agreement.
    return find_people(scores, labels, judges, options, rater_margin)
