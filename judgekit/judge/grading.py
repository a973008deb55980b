"""Grading a table of answers with one judge or a panel, on one criterion or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from judgekit.core.errors import InputError, suggestion
from judgekit.core.fingerprint import fingerprint
from judgekit.core.table import Table
from judgekit.judge.asking import Judgement, ask, check_weighting, is_weighted
from judgekit.judge.notes import describe_judging
from judgekit.judge.prompts import texts_of
from judgekit.judge.rubric import Rubric
from judgekit.models.protocol import Model
from judgekit.models.spec import ModelSpec, parse_params
from judgekit.options.judging import JudgeOptions

if TYPE_CHECKING:
    from judgekit.models.session import Session

VERSION = 1
"""Raised by any change to the prompt's frame or the parser that can move a score."""

_WITHOUT = {
    "input": "judge by the references alone with --rubric equivalence",
    "references": "judge without them with --rubric reference-free",
}


@dataclass(frozen=True)
class Judged:
    columns: dict[str, list[Any]]
    signatures: dict[str, str]
    """For each numeric column."""
    notes: list[str]
    temporary: int
    """Rows that running again can fill."""


def open_judges(session: "Session", options: JudgeOptions) -> list[Model]:
    """The judges, each checked without a call."""
    for name in options.judge:
        if list(options.judge).count(name) > 1:
            raise InputError(f"--judge {name} is given twice. A panel takes different judges.")
    judges = [
        session.open(ModelSpec(name, options.judge_api_base, parse_params(options.judge_param)))
        for name in options.judge
    ]
    for judge in judges:
        session.check(judge)
    return judges


def check_rows(table: Table, rubric: Rubric, *, pairwise: bool = False) -> None:
    """Refuse, before any call, a rubric of the wrong kind or a row that lacks what it shows."""
    if rubric.is_pairwise != pairwise:
        advice = (
            "Use it with `judgekit pairwise`" if rubric.is_pairwise else "Try --rubric pairwise"
        )
        takes = "compares two answers" if rubric.is_pairwise else "grades one answer"
        raise InputError(f"Rubric {rubric.name!r} {takes}. {advice}.")
    for name in rubric.columns():
        lacking = [at for at, cell in enumerate(table.get(name)) if not texts_of(cell)]
        if name in rubric.optional or not lacking:
            continue
        if len(lacking) == len(table):
            where = "no row has it." + ("" if name in table else suggestion(name, table.columns))
        else:
            where = f"{len(lacking)} rows lack it, the first with id {table['id'][lacking[0]]!r}."
        other = _WITHOUT.get(name, "take it out of the rubric")
        other = "list it under `optional` in the rubric" if pairwise else other
        raise InputError(
            f"Rubric {rubric.name!r} shows the judge `{name}`, but {where} Supply it, or {other}."
        )


def judge_signature(judges: Sequence[Model], rubric: Rubric, options: JudgeOptions) -> str:
    def method(judge: Model) -> str:
        if is_weighted(judge, rubric, options):
            return "weighted"
        return "likeliest" if judge.is_local else "written"

    ordered = sorted(judges, key=lambda judge: judge.name)
    parts = [
        "judge:" + "+".join(judge.name for judge in ordered),
        f"rubric:{rubric.name}@{rubric.fingerprint()}",
        "verdict:" + "+".join(dict.fromkeys(map(method, ordered))),
    ]
    if options.judge_param:
        # Hashed, as a parameter may be a secret.
        parts.append(f"params:{fingerprint(sorted(options.judge_param))}")
    return "|".join([*parts, f"v:{VERSION}"])


def grade(
    rows: Sequence[Mapping[str, Any]],
    judge: Model,
    rubric: Rubric,
    options: JudgeOptions,
    label: str,
    *,
    repeat: int = 0,
) -> dict[str, list[Judgement]]:
    """One judge's judgement of each row, by criterion; under "" for a rubric without criteria."""
    criteria = rubric.criteria or {"": ""}
    answered = [at for at, row in enumerate(rows) if texts_of(row["prediction"])]
    questions = [{**rows[at], "criterion": text} for text in criteria.values() for at in answered]
    replies = iter(ask(judge, rubric, questions, options, label, repeat=repeat))
    unasked = [_NO_ANSWER if row["prediction"] is None else _EMPTY_ANSWER for row in rows]
    graded = {name: unasked.copy() for name in criteria}
    for judgements in graded.values():
        for at in answered:
            judgements[at] = next(replies)
    return graded


_NO_ANSWER = Judgement(failure="no answer")
_EMPTY_ANSWER = Judgement(0.0, "The answer is empty.")


def average(parts: Mapping[str, Sequence[Judgement]]) -> list[Judgement]:
    """Each row's mean over the parts. It is missing if any part is, as a mean over fewer judges
    or criteria would be another measure under the same name."""
    if len(parts) == 1:
        return list(*parts.values())
    rows = zip(*parts.values(), strict=True)
    return [_mean(dict(zip(parts, row, strict=True))) for row in rows]


def _mean(parts: Mapping[str, Judgement]) -> Judgement:
    def joined(texts: Mapping[str, str | None]) -> str | None:
        return "\n\n".join(f"{name}: {text}" for name, text in texts.items() if text) or None

    reason = joined({name: part.reason for name, part in parts.items()})
    reply = joined({name: part.reply for name, part in parts.items()})
    if failed := [part for part in parts.values() if part.score is None]:
        # A part that running again can fill comes first, so that the run counts as incomplete.
        return replace(max(failed, key=lambda part: part.is_temporary), reason=reason, reply=reply)
    total = sum(part.score or 0.0 for part in parts.values())
    return Judgement(round(total / len(parts), 12), reason, reply)


def member_columns(judges: Sequence[Model], rubric: Rubric) -> dict[str, str]:
    """Each judge's column: `judge_gpt-4o`, with the provider only where it takes that to differ."""
    short = [judge.name.rstrip("/").rpartition("/")[2] for judge in judges]
    taken = [*short, *rubric.criteria, "reason", "reply", "failure"]
    return {
        judge.name: f"judge_{name if taken.count(name) == 1 else judge.name}"
        for judge, name in zip(judges, short, strict=True)
    }


def judge_rows(
    table: Table, judges: Sequence[Model], rubric: Rubric, options: JudgeOptions, label: str
) -> Judged:
    """The judge's columns for these rows. An empty answer scores 0, and costs no call."""
    check_rows(table, rubric)
    for judge in judges:
        check_weighting(judge, rubric, options)
    shown = Table({name: table.get(name) for name in ("prediction", *rubric.columns())})
    rows = list(shown.rows())
    graded = {judge.name: grade(rows, judge, rubric, options, label) for judge in judges}
    members = {name: average(criteria) for name, criteria in graded.items()}
    overall = average(members)

    signature = judge_signature(judges, rubric, options)
    scored, signatures = {"judge": overall}, {"judge": signature}
    for name in rubric.criteria:
        scored[f"judge_{name}"] = average({member: graded[member][name] for member in graded})
        signatures[f"judge_{name}"] = f"{signature}|criterion:{name}"
    for judge, column in zip(judges, member_columns(judges, rubric).values(), strict=True):
        if len(judges) > 1:
            scored[column] = members[judge.name]
            signatures[column] = judge_signature([judge], rubric, options)

    columns: dict[str, list[Any]] = {name: [j.score for j in held] for name, held in scored.items()}
    columns["judge_reason"] = [judgement.reason for judgement in overall]
    columns["judge_reply"] = [judgement.reply for judgement in overall]
    columns["judge_failure"] = [judgement.failure for judgement in overall]
    asked = {name: [j for part in held.values() for j in part] for name, held in graded.items()}
    notes = describe_judging(table, overall, members, asked, options)
    return Judged(columns, signatures, notes, sum(j.is_temporary for j in overall))
