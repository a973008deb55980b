"""The rows that a run holds already: joining them with new ones, and reading old verdicts again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from judgekit.answering.application import FUNCTION_FAILED
from judgekit.commands.score.judges import further_columns
from judgekit.core.errors import InputError
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.judge.asking import UNREADABLE, JudgeModel
from judgekit.judge.judge import VERSION, Judge
from judgekit.models.session import Session
from judgekit.models.spec import ModelSpec
from judgekit.options.calls import CallOptions
from judgekit.runs.folder import REPLIES
from judgekit.runs.run import Run

Key = tuple[str, str, str]
TEMPORARY = ("transport", "not called", FUNCTION_FAILED)


def keys_of(table: Table) -> list[Key]:
    return list(zip(table["task"], table["system"], table["id"], strict=True))


def finished(table: Table) -> set[Key]:
    """Each task, system and item for which asking again could not give more."""
    keys = keys_of(table)
    failed = zip(keys, table.get("failure"), strict=True)
    return set(keys) - {key for key, failure in failed if failure in TEMPORARY}


def joined(held: Table, new: Table) -> Table:
    """The held rows that no new row replaces, and the new ones, with each system's together."""
    if not len(new):
        return held
    replaced = set(keys_of(new))
    kept = held.take([row for row, key in enumerate(keys_of(held)) if key not in replaced])
    table = Table.join([kept, new])
    order = {name: at for at, name in enumerate(dict.fromkeys(held["system"] + new["system"]))}
    return table.take(sorted(range(len(table)), key=lambda row: order[table["system"][row]]))


def with_new_answers(run: Run, answers: Run) -> Run:
    """The run, with those of a file's answers that it does not hold yet."""
    held = dict(zip(keys_of(run.table), run.table["prediction"], strict=True))
    rows = []
    for row, key in enumerate(keys_of(answers.table)):
        if key[0] not in run.tasks:
            raise InputError(
                f"{answers.name} has the task {key[0]!r}, which the run lacks. Start another run."
            )
        if held.get(key) is None:
            rows.append(row)
    before = {
        (*key, text) for key, text in zip(keys_of(run.table), run.table["prediction"], strict=True)
    }
    for key, text in zip(keys_of(answers.table), answers.table["prediction"], strict=True):
        if held.get(key) is not None and (*key, text) not in before:
            raise InputError(
                f"The run has another answer of {key[1]!r} to id {key[2]!r} than {answers.name}. "
                "Give the system in the file another name."
            )
    table = joined(run.table, answers.table.take(rows))
    return replace(run, table=table, notes=run.notes + answers.notes)


def read_verdicts_again(run: Run, specs: Sequence[ModelSpec], cache_dir: Path) -> Run:
    """Verdicts that an earlier parser read, read by today's from the stored replies.

    Otherwise old and new rows would be scored by two rules. No call is made.
    """
    assert run.folder
    panel = [spec for spec in specs if spec.system in run.settings["judge"]]
    groups = {further_columns(specs)[s.system]: [s] for s in specs if s not in panel}
    tables, current, changed = run.table.split("task"), set(), 0
    with Session(CallOptions(offline=True, cache_dir=cache_dir)) as session:
        session.store.read_journal(run.folder / REPLIES)
        for task, table in tables.items():
            for column, group in ({"judge": panel} | groups).items():
                if run.signature(task, column).get("v", str(VERSION)) == str(VERSION):
                    continue
                try:
                    rubric = run.rubric(task, column)
                except InputError:
                    continue  # The rubric is gone, so the verdicts keep their old signature.
                assert rubric
                weighted = run.settings["judge_weighted"]
                judge = Judge(
                    [JudgeModel.open(s, session, weighted, None) for s in group], rubric, column
                )
                changed += _read_again(table, judge)
                current |= {(task, name) for name in judge.signatures()}
    scores = [
        score.model_copy(
            update={"signature": str(Signature.parse(score.signature) + {"v": str(VERSION)})}
        )
        if (score.task, score.metric) in current
        else score
        for score in run.scores
    ]
    note = f"The judge's stored replies were read by newer rules: {changed:,} verdicts changed."
    notes = [*run.notes, note] if changed else run.notes
    return replace(run, table=Table.join(list(tables.values())), scores=scores, notes=notes)


def _read_again(table: Table, judge: Judge) -> int:
    """Changes the table, and returns how many verdicts differ. A lost reply keeps its verdict."""
    reply, failure = f"{judge.name}_reply", f"{judge.name}_failure"
    rows = [row for row, text in enumerate(table.get(reply)) if text]
    if not rows:
        return 0
    new, changed = judge.grade(table, "", rows).columns, 0
    for row in rows:
        if new[reply][row] and new[judge.name][row] != table[judge.name][row]:
            changed += 1
            new[failure][row] = new[failure][row] and UNREADABLE
            for name, values in new.items():
                table[name][row] = values[row]
    return changed
