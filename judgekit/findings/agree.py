"""Can one score stand in for another? Task by task, never pooled."""

from judgekit.agreement.paired import choose_rows
from judgekit.findings.best_metric import best_first, recommend
from judgekit.findings.details import find_details
from judgekit.findings.estimates import find_estimates
from judgekit.findings.people import find_people, read_labels
from judgekit.findings.results import Agreement, AgreeResult
from judgekit.findings.tracking import track
from judgekit.metrics.built_in import built_in_metrics
from judgekit.metrics.metric import role_of
from judgekit.options.agree import AgreeOptions, VerdictOptions
from judgekit.runs.labels import is_human
from judgekit.runs.run import Run
from judgekit.runs.task_rows import TaskRows

DEFAULT_METRIC = "rouge1"


def find_agreement(
    source: Run, metric: str, target: str, options: VerdictOptions | None = None
) -> list[Agreement]:
    """The verdict, without details, for each task that has the target."""
    return [
        _agreement(scores, metric, target, options or VerdictOptions(), details=False)
        for scores in source.by_task().values()
        if scores.has(target)
    ]


def agree_on_task(scores: TaskRows, metrics: list[str], options: AgreeOptions) -> AgreeResult:
    task, target = scores.info.name, options.target
    labels = read_labels(scores)
    for criterion, given in labels.items():
        scores.values.setdefault(f"human_{criterion}" if criterion else "human", given.human)
    if not scores.has(target):
        return AgreeResult(agreement=[], notes=[f"{task} is left out: it has no {target} scores."])
    scores.load([*metrics, target])
    ranked = best_first([_agreement(scores, name, target, options) for name in metrics])

    to_people = is_human(target)
    judges = [
        name
        for name in (metrics if to_people else [target])
        if name in scores.table and name not in built_in_metrics() and role_of(name) != "human"
    ]
    predictions = [(ranked[0].metric, target)]
    if judges and None in labels and not to_people:
        predictions.append((target, "human"))
    if to_people and target != "human":
        # The target is one criterion or one rater; the judge named is held against that alone.
        criterion = target.removeprefix("human_")
        labels = {None: labels[criterion]} if criterion in labels else {}
    return AgreeResult(
        agreement=ranked,
        scores=scores.scores([*metrics, target], options.seed),
        recommendations=[recommend(ranked, scores, options)] if len(ranked) > 1 else [],
        people=find_people(scores, labels, judges, options) if judges or to_people else [],
        estimates=[
            estimate
            for cheap, dear in predictions
            for estimate in find_estimates(
                task, cheap, dear, scores.pair(scores[cheap], scores[dear])
            )
        ],
    )


def _agreement(
    scores: TaskRows, metric: str, target: str, options: VerdictOptions, *, details: bool = True
) -> Agreement:
    rows, notes = choose_rows(scores.pair(scores[metric], scores[target]))
    found = track(scores.info.name, metric, target, rows, notes, options)
    if not details or not len(rows):
        return found
    return found.model_copy(
        update={"details": find_details(rows, scores.table, target, options.seed)}
    )
