"""The rows that a run holds already, and joining them with new ones."""

from dataclasses import replace

from judgekit.answering.application import FUNCTION_FAILED
from judgekit.core.errors import InputError
from judgekit.core.table import Table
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


def unfinished_systems(table: Table) -> set[str]:
    failures = zip(table["system"], table.get("failure"), strict=True)
    return {system for system, failure in failures if failure in TEMPORARY}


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
