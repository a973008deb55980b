"""From a command's answers and verdicts to its scores and findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgekit.answering.systems import full_signature
from judgekit.commands.score.gating import Gating
from judgekit.commands.score.work import Work
from judgekit.core.table import Table
from judgekit.findings.agree import DEFAULT_METRIC, find_agreement
from judgekit.findings.people import judges_against_people
from judgekit.findings.results import Agreement
from judgekit.findings.summary import ScoreResult
from judgekit.metrics.built_in import built_in_metrics
from judgekit.metrics.metric import role_of
from judgekit.options.agree import VerdictOptions
from judgekit.runs.caveats import caveats
from judgekit.runs.labels import merge_labels
from judgekit.runs.run import Run
from judgekit.runs.suites import suite_scores
from judgekit.runs.task_rows import TaskRows, check_by


def summarise(
    run: Run, tables: dict[str, Table], work: Work, by: Sequence[str], seed: int, gating: Gating
) -> ScoreResult:
    """Fills the run's table with the rows and their metrics, and sets its scores."""
    for column in by:
        check_by(column, list(tables.values()))
    result, scored = ScoreResult(tasks=list(work.infos.values())), []
    systems = list(dict.fromkeys(name for table in tables.values() for name in table["system"]))
    options = VerdictOptions(seed=seed)
    for task, table in tables.items():
        rows, names = _task_rows(replace(run, table=table), work, task)
        names = list(dict.fromkeys([*names, *gating.metrics(work, task, rows.table)]))
        result.scores.extend(rows.scores(names, seed))
        result.notes.extend([*rows.notes, *caveats(table, rows.info)])
        columns = rows.computed_columns(names)
        scored.append(Table(table.columns | columns))
        for column in filter(
            table.has_values, dict.fromkeys([*rows.info.by, *by]) if names else ()
        ):
            result.slices.extend(rows.slices(names, column, seed))
        result.gates.extend(gating.decide(rows, names, systems, by, seed))
        one_task = replace(run, table=Table(rows.table.columns | columns), scores=result.scores)
        result.agreement.extend(_agreement(one_task, work.metrics, options))
        result.people.extend(judges_against_people(one_task.by_task()[task], options))
    averages, suite_notes = suite_scores(work.suites, result.scores)
    result.scores.extend(averages)
    result.notes.extend(suite_notes)
    run.table, run.scores = Table.join(scored), result.scores
    return result


def _task_rows(run: Run, work: Work, task: str) -> tuple[TaskRows, list[str]]:
    """One task's rows with their labels, and the names of all that is to be scored on them."""
    info, judges = work.infos[task], work.judges.get(task, [])
    earlier = [score for score in work.saved.scores if score.task == task] if work.saved else []
    # What judgekit computed before is computed again, so that a corrected metric takes effect.
    ours = [
        s.metric
        for s in earlier
        if s.metric in built_in_metrics() and s.signature.startswith("metric:")
    ]
    labelled = replace(run, table=run.table.without(*ours), notes=[])
    merge_labels(labelled)
    rows = TaskRows(labelled.table, info, earlier)
    rows.stored.clear()
    for plan in (plan for plan in work.plans if plan.task.name == task):
        rows.setups |= {system.name: full_signature(system, plan) for system in work.systems}
    for judge in judges:
        rows.signatures |= judge.signatures()
    asked = {name for judge in judges for name in judge.columns()}
    rows.sampling = {key: own for key, own in rows.sampling.items() if key[1] not in asked}
    rows.sampling |= work.sampling.get(task, {})
    for metric in work.own_metrics:
        rows.use(metric)
    numeric = rows.table.numeric_columns()
    made = [name for name in rows.signatures if role_of(name) == "judge" and name in rows.table]
    supplied = [name for name in ("judge", "human") if name in numeric]
    judged = sorted(made, key=lambda name: name != "judge")
    return rows, list(dict.fromkeys([*info.metrics, *judged, *supplied]))


def _agreement(run: Run, named: list[str], options: VerdictOptions) -> Iterator[Agreement]:
    """Whether the first metric that the user named, or else ROUGE-1, follows the judge."""
    table = run.table
    candidates = [name for name in named if name in table and name != "judge"]
    candidates += [DEFAULT_METRIC] if any(table.get("references")) else []
    if table.has_values("judge") and candidates:
        yield from find_agreement(run, candidates[0], "judge", options)
