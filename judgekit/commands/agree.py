"""`judgekit agree`."""

from judgekit.core.errors import InputError, suggestion
from judgekit.findings.agree import DEFAULT_METRIC, agree_on_task
from judgekit.findings.results import AgreeResult
from judgekit.options.agree import AgreeOptions
from judgekit.options.declare import takes
from judgekit.runs.opening import read_source
from judgekit.runs.run import Run


@takes(AgreeOptions)
def agree(options: AgreeOptions) -> AgreeResult:
    """Say whether each metric can stand in for the target, and whether people bear the judge out.

    The source is a run folder, an answers file, a list of dictionaries or a data frame.
    """
    metrics = list(dict.fromkeys(options.metric)) or [DEFAULT_METRIC]
    if options.target in metrics:
        raise InputError(
            f"{options.target} is both the metric and the target. "
            "Name another with --metric or --target."
        )
    source = read_source(options.source, options)
    tasks = source.by_task(options.task).values()
    parts = [agree_on_task(scores, metrics, options) for scores in tasks]
    if not any(part.agreement for part in parts):
        raise InputError(_no_target(source, options.target))
    notes = [*source.notes, *(note for task in tasks for note in task.notes)]
    return AgreeResult(
        agreement=[found for part in parts for found in part.agreement],
        scores=[score for part in parts for score in part.scores],
        recommendations=[found for part in parts for found in part.recommendations],
        people=[found for part in parts for found in part.people],
        estimates=[found for part in parts for found in part.estimates],
        notes=notes + [note for part in parts for note in part.notes],
    )


def _no_target(source: Run, target: str) -> str:
    columns = source.table.numeric_columns()
    hint = suggestion(target, columns)
    if not hint and columns:
        hint = f" Name one of its columns with --target: {', '.join(columns)}."
    if target == "judge":
        hint += " To have it judged: judgekit score --predictions FILE --judge MODEL"
    elif target == "human":
        hint += " To label some answers: judgekit label SOURCE"
    return f"{source.name} has no {target!r} scores.{hint}"
