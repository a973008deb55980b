"""`judgekit.score`: answer, measure, judge, and say whether ROUGE tracks the judge."""

from collections.abc import Iterator
from pathlib import Path

from judgekit.answering.systems import answer_all
from judgekit.commands.score.task_scores import TaskScores, score_task
from judgekit.commands.score.work import Work, prepare, with_defaults
from judgekit.core.errors import InputError
from judgekit.core.records import Score
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.writing import write_json, write_jsonl
from judgekit.findings.agree import find_agreement
from judgekit.findings.results import Agreement
from judgekit.findings.summary import ScoreResult
from judgekit.judge.grading import Judged
from judgekit.metrics.built_in import built_in_metrics
from judgekit.models.session import Session
from judgekit.options.agree import VerdictOptions
from judgekit.options.declare import takes
from judgekit.options.score import ScoreOptions
from judgekit.report.page.writing import write_report
from judgekit.runs import folder as run_folder
from judgekit.runs.run import Run
from judgekit.runs.suites import suite_scores

SAMPLE_NOTE = "The items are a small model-written sample, so these are not FrenchBench scores."
_RESUME = "The same command finishes the run, and pays for nothing twice."


@takes(ScoreOptions)
def score(options: ScoreOptions) -> ScoreResult:
    """Score models on tasks, or score saved answers, and write a run folder.

    Raises InputError for bad input. A run that stops early still returns, with `incomplete` set.
    """
    options = with_defaults(options)
    with Session(options) as session:
        if options.out:  # Already now, as what is known of a server may be in the journal alone.
            session.store.read_journal(Path(options.out) / run_folder.REPLIES)
        work = prepare(options, session)
        folder = Path(options.out or work.manifest.default_folder(_run_name(work, options)))
        if not options.dry_run:
            run_folder.claim(folder, work.manifest)
        session.keep_journal(folder / run_folder.REPLIES)
        _try_one_item(work, session, options)
        answers = _answers(work, session, options)
        judged = {
            task: work.panel.judge(answers[task], task, f"judge {task}")
            for task in work.panel.rubrics
        }
        if options.dry_run:
            notes = [*work.notes, *session.notes, *_dry_run_notes(work)]
            return ScoreResult(usage=session.usage(), notes=notes, dry_run=True)
        scored = [
            _score_task(work, task, answers.pop(task), judged.get(task), session, options)
            for task in work.infos
        ]

    table = Table.join([part.table for part in scored])
    scores = [score for part in scored for score in part.scores]
    averages, suite_notes = suite_scores(work.suites, scores)
    notes = [SAMPLE_NOTE] if options.sample else []
    notes += [*work.notes, *(note for info in work.infos.values() for note in info.notes)]
    notes += [*session.notes, *(note for part in scored for note in part.notes), *suite_notes]
    source = Run(
        str(folder),
        table,
        options.language,
        work.infos,
        folder,
        scores + averages,
        session.usage(),
        work.manifest.settings,
        list(dict.fromkeys(notes)),
    )
    # Before the statistics, so that nothing that goes wrong in them can cost the rows.
    write_jsonl(folder / run_folder.ROWS, table.rows())
    result = ScoreResult(
        scores=source.scores,
        agreement=[found for part in scored for found in _agreement(part, source, options)],
        usage=session.usage(),
        tasks=list(work.infos.values()),
        notes=source.notes,
        incomplete=_why_incomplete(table, scores, judged, session, options),
        folder=str(folder),
        sample=options.sample,
    )
    write_json(folder / run_folder.SUMMARY, result.model_dump())
    source.notes = run_folder.shown_notes(folder, result.notes, result.incomplete)
    write_report(source, result.agreement, folder / run_folder.REPORT)
    return result


def _run_name(work: Work, options: ScoreOptions) -> str:
    if work.saved:
        return Path(work.saved.name).name.partition(".")[0]
    return next(iter(work.suites or work.infos)) + ("-sample" if options.sample else "")


def _try_one_item(work: Work, session: Session, options: ScoreOptions) -> None:
    """One item through each hosted model and the judge, so that a bad key or a refused parameter
    shows before the bulk is paid for. The replies are the run's own, and are not asked again."""
    if not work.plans or options.dry_run or options.offline or options.batch:
        return
    plan = next(
        (plan for plan in work.plans if plan.task.name in work.panel.rubrics), work.plans[0]
    )
    unit = plan.units()[0]
    sampled = set(work.panel.sample([item.id for item in plan.items]))
    item = next((item for item in unit.items if item.id in sampled), unit.items[0])
    rows = [
        row
        for system in work.systems
        if not system.is_local
        for row in system.answer([unit.only(item)], "")
    ]
    for row in rows:
        if row.get("failure") == "refused request":
            raise InputError(f"{row['system']} refused its first request: {row['failure_detail']}")
    if rows and plan.task.name in work.panel.rubrics:
        judged = work.panel.judge(Table.from_rows(rows), plan.task.name, "")
        if any("refused" in (failure or "") for failure in judged.columns["judge_failure"]):
            raise InputError(f"The judge refused its first request. {' '.join(judged.notes)}")


def _answers(work: Work, session: Session, options: ScoreOptions) -> dict[str, Table]:
    if work.saved:
        return work.saved.table.split("task")
    by_task: dict[str, list[dict[str, object]]] = {task: [] for task in work.infos}
    for row in answer_all(work.plans, work.systems, session, options):
        by_task[row["task"]].append(row)
    return {task: Table.from_rows(rows) for task, rows in by_task.items()}


def _dry_run_notes(work: Work) -> list[str]:
    if work.plans and work.panel.rubrics:
        return [
            "For answers still to come the judge's count is a ceiling: equal answers share a call."
        ]
    return []


def _score_task(
    work: Work,
    task: str,
    table: Table,
    judged: Judged | None,
    session: Session,
    options: ScoreOptions,
) -> TaskScores:
    setups = dict(work.manifest.signatures.get(task, {}))
    setups.pop("judge", None)
    columns = {}
    # Answers from a run folder keep the account of how they were asked and judged.
    for earlier in work.saved.scores if work.saved else ():
        if earlier.task == task:
            columns[earlier.metric], setups[earlier.system] = map(
                str, Signature.parse(earlier.signature).halves()
            )
    return score_task(table, work.infos[task], judged, setups, columns, session, options)


def _agreement(part: TaskScores, source: Run, options: ScoreOptions) -> Iterator[Agreement]:
    table = part.table
    if any(value is not None for value in table.get("judge")) and any(table.get("references")):
        chosen = (name for name in options.metric if name in table and name != "judge")
        metric = next(chosen, "rouge1")
        one_task = Run(source.name, table, source.language, source.tasks)
        yield from find_agreement(one_task, metric, "judge", VerdictOptions(seed=options.seed))


def _why_incomplete(
    table: Table,
    scores: list[Score],
    judged: dict[str, Judged],
    session: Session,
    options: ScoreOptions,
) -> str | None:
    failures = table.get("failure") if options.predictions is None else []
    lacking = failures.count("transport") + failures.count("not called")
    lacking += sum(part.temporary for part in judged.values())
    if session.stopped:
        return f"{session.stopped} {_RESUME}"
    if lacking and options.offline:
        return f"{lacking:,} replies are not in the cache. Import them, or run without --offline."
    if lacking:
        return f"{lacking:,} calls failed. {_RESUME}"
    asked_for = (s for s in scores if s.metric in built_in_metrics() or s.task in judged)
    for score in asked_for:
        if score.value is None and (score.primary or score.metric == "judge"):
            reasons = ", ".join(score.failures)
            return f"{score.system} has no {score.metric} score on {score.task}: {reasons}."
    return None
