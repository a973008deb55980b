"""`judgekit.audit`: can this judge be trusted on these answers?"""

from collections.abc import Sequence

import numpy as np

from judgekit.agreement.bias import length_bias, self_preference
from judgekit.agreement.intervals import Floats
from judgekit.core.errors import InputError, alternatives
from judgekit.core.records import Usage
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.judge.asking import is_incomplete
from judgekit.judge.grading import check_rows, judge_signature, open_judges
from judgekit.judge.model_family import own_systems, self_judging_notes
from judgekit.judge.notes import rank_correlation, reply_notes, session_notes, word_counts
from judgekit.judge.probe_status import read_probe, skipped, summarise
from judgekit.judge.probes import Examiner, run_probes
from judgekit.judge.results import AuditResult, Probe, TaskAudit
from judgekit.judge.rubric import Rubric, built_in_rubrics, load_rubric
from judgekit.judge.sampling import shuffled
from judgekit.models.session import Session
from judgekit.options.audit import AuditOptions
from judgekit.options.declare import takes
from judgekit.runs.opening import read_source
from judgekit.runs.run import Run
from judgekit.tasks.catalogue import built_in_task

LARGEST_BIAS = 0.05
"""As a share of the scale."""


@takes(AuditOptions)
def audit(options: AuditOptions) -> AuditResult:
    """Probe a judge on a sample of these answers, and hold it against any human labels."""
    if len(options.judge) > 1:
        raise InputError("audit takes one judge. Run it once for each member of a panel.")
    source = read_source(options.source, options)
    notes = list(source.notes)
    tasks = source.free_text_tasks(notes)
    systems = list(dict.fromkeys(source.table["system"]))
    for name in set(options.own_system) - set(systems):
        raise InputError(
            f"--own-system {name!r} is not one of the systems.{alternatives(name, systems)}"
        )
    if not options.judge:
        return _audit_stored(source, tasks, options, notes)
    rubrics = {task: _rubric(source, task, options) for task in tasks}
    for task, table in tasks.items():
        check_rows(table, rubrics[task])

    audits, asked = [], []
    with Session(options) as session:
        (judge,) = open_judges(session, options)
        own = options.own_system or own_systems(judge.name, systems)
        for task, table in tasks.items():
            examiner = Examiner(judge, rubrics[task], options)
            probes = run_probes(examiner, table, source.task(task).language or source.language)
            if labelled := _labelled_sample(table, options):
                scores = examiner.scores(list(labelled.rows()), "Labelled answers")
                probes += _against_people(labelled, scores, own, notes)
            signature = judge_signature([judge], rubrics[task], options)
            audits.append(_task_audit(task, signature, probes))
            asked += examiner.asked
    notes += self_judging_notes([judge.name], systems) + reply_notes(judge.name, asked, options)
    return AuditResult(
        judge=judge.name,
        audits=audits,
        usage=session.usage(),
        notes=notes + session_notes(session, asked),
        dry_run=options.dry_run,
        incomplete=not options.dry_run and is_incomplete(asked),
    )


def _task_audit(task: str, signature: str | None, probes: list[Probe]) -> TaskAudit:
    return TaskAudit(task=task, signature=signature, summary=summarise(probes), probes=probes)


def _signed(source: Run, task: str, part: str) -> str | None:
    """A part of the signature under which a run judged this task."""
    signatures = [s.signature for s in source.scores if (s.task, s.metric) == (task, "judge")]
    return Signature.parse(signatures[0]).get(part) if signatures else None


def _rubric(source: Run, task: str, options: AuditOptions) -> Rubric:
    used = _signed(source, task, "rubric")
    if options.rubric or not used:
        known = built_in_task(task)
        return load_rubric(options.rubric or (known and known.rubric) or "correctness")
    name, _, fingerprint = used.rpartition("@")
    if name not in built_in_rubrics() or load_rubric(name).fingerprint() != fingerprint:
        raise InputError(
            f"{task} was judged with the rubric {used}, which is not built in. Name its file with "
            "--rubric."
        )
    return load_rubric(name)


def _labelled_sample(table: Table, options: AuditOptions) -> Table:
    labelled = [at for at, label in enumerate(table.get("human")) if label is not None]
    drawn = set(shuffled((table["id"][at] for at in labelled), options.seed)[: options.limit])
    return table.take([at for at in labelled if table["id"][at] in drawn])


def _audit_stored(
    source: Run, tasks: dict[str, Table], options: AuditOptions, notes: list[str]
) -> AuditResult:
    audits = []
    for task, table in tasks.items():
        both = enumerate(zip(table.get("judge"), table.get("human"), strict=True))
        if labelled := table.take([at for at, scores in both if None not in scores]):
            judges = (_signed(source, task, "judge") or "").split("+")
            named = [name for judge in judges for name in own_systems(judge, table["system"])]
            own = options.own_system or named
            probes = _against_people(labelled, labelled.numbers("judge"), own, notes)
            audits.append(_task_audit(task, None, probes))
    if not audits:
        raise InputError(
            f"Name the judge to audit with --judge MODEL. Without it, {source.name} needs rows "
            "with both a `judge` and a `human` score."
        )
    notes.append("These are the stored verdicts. The six other probes need --judge MODEL.")
    return AuditResult(
        judge=None, audits=audits, usage=Usage(), notes=notes, dry_run=False, incomplete=False
    )


def _against_people(
    table: Table, judge: Floats, own: Sequence[str], notes: list[str]
) -> list[Probe]:
    judge, human, span = _on_one_scale(judge, table.numbers("human"), table["task"][0], notes)
    bar, lengths, inputs = LARGEST_BIAS * span, word_counts(table), table["id"]
    missing = int(np.isnan(judge).sum())
    bias = length_bias(judge, human, lengths, inputs)
    details = {
        "standard_error": bias.standard_error,
        "judge_length_spearman": rank_correlation(judge, lengths),
        "human_length_spearman": rank_correlation(human, lengths),
    }
    length = read_probe(
        "length_bias", bias.estimate, (-bar, bar), bias.inputs, missing=missing, details=details
    )
    is_own = np.isin(table["system"], list(own))
    if is_own.all() or not is_own.any():
        why = "It needs systems both in and out of the judge's family (--own-system)."
        return [length, skipped("self_preference", why)]
    bias = self_preference(judge, human, is_own, inputs)
    details = {"standard_error": bias.standard_error}
    preference = read_probe(
        "self_preference",
        bias.estimate,
        (-span, bar),
        bias.inputs,
        missing=missing,
        details=details,
    )
    return [length, preference]


def _on_one_scale(
    judge: Floats, human: Floats, task: str, notes: list[str]
) -> tuple[Floats, Floats, float]:
    """Both scores and the scale's span. Scales that differ are each mapped to 0 to 1."""
    ranges = [_range(judge), _range(human)]
    if ranges[0][1] == ranges[1][1]:
        return judge, human, ranges[0][1] - min(ranges[0][0], ranges[1][0])
    notes.append(
        "{}: the judge's scale was taken as {:g} to {:g} and people's as {:g} to {:g}, and both "
        "were mapped to 0 to 1.".format(task, *ranges[0], *ranges[1])
    )
    judge, human = (
        (scores - low) / (high - low)
        for scores, (low, high) in zip((judge, human), ranges, strict=True)
    )
    return judge, human, 1.0


def _range(scores: Floats) -> tuple[float, float]:
    """A scale starts at 1 unless a score is lower, and ends at the highest score, rounded up."""
    known = scores[np.isfinite(scores)]
    low, high = np.floor(known.min(initial=1)), np.ceil(known.max(initial=1))
    return float(min(low, high - 1)), float(high)
