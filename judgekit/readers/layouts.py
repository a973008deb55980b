"""Recognising another tool's output from its first rows, so that it needs no --column."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.readers import batch_outputs, conversations, promptfoo_logs
from judgekit.readers.columns import INPUT_NAMES, PREDICTION_NAMES, plain_name
from judgekit.readers.lm_eval_logs import is_lm_eval_sample, lm_eval_rows
from judgekit.readers.raw_rows import Numbered, RawRows, Row

_ROWS_LOOKED_AT = 20


def recognised(raw: RawRows, name: str, chosen: Collection[str], *, is_file: bool) -> RawRows:
    """The rows, with the columns that their layout implies. `chosen` has the roles in --column."""
    if raw.all_text or raw.tool:
        return raw
    rest = iter(raw.rows)
    top = list(islice(rest, _ROWS_LOOKED_AT))
    raw = replace(raw, rows=chain(top, rest))
    rows = [row for _, row in top]
    first, picked = rows[0] if rows else {}, "prediction" in chosen
    names = {plain_name(column) for row in rows for column in row}

    def read_as(what: str, expand: Callable[[Row], Iterable[Row]], *hidden: str) -> RawRows:
        raw.notes.append(f"{name}: read as {what}.")
        expanded = ((number, row | added) for number, row in raw.rows for added in expand(row))
        return replace(raw, rows=known_layout(expanded, name), hidden=hidden)

    if is_file and is_lm_eval_sample(first) and (raw.unit == "line" or not picked):
        samples = known_layout(lm_eval_rows(raw.rows, Path(name), raw.notes), name)
        return replace(raw, rows=samples, tool="lm-eval", hidden=["doc"])
    if promptfoo_logs.is_promptfoo_result(first) and not (picked and {"id", "system"} <= {*chosen}):
        return _promptfoo(raw, name, chosen)
    if batch_outputs.is_batch_line(first) and "prediction" not in names:
        raw = replace(raw, roles={"id": "custom_id"})
        if picked:
            return read_as("a batch's results", lambda row: [batch_outputs.batch_failure(row)])
        hidden = ("id", "response", "result", "error")
        return read_as("a batch's results", batch_outputs.batch_answers, *hidden)
    if picked or names & PREDICTION_NAMES:
        return raw
    if conversations.is_mt_bench_answer(first):
        what = "MT-Bench answers, with a row for each turn"
        return read_as(what, conversations.mt_bench_answers, "choices", "answer_id", "tstamp")
    if conversations.is_mt_bench_question(first):
        return read_as("MT-Bench questions", conversations.mt_bench_questions, "turns")
    if len(transcripts := conversations.transcript_columns(rows)) == 1:
        [column] = transcripts
        with_input = "input" not in chosen and not names & INPUT_NAMES
        return read_as(
            f"chat transcripts, whose last message in {column!r} is the answer",
            lambda row: [conversations.transcript_fields(row.get(column), with_input=with_input)],
            column,
        )
    return raw


def known_layout(rows: Numbered, name: str) -> Numbered:
    """A log that another version of its tool laid out differently is bad input, not a crash."""
    try:
        yield from rows
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} is a log in a layout that judgekit does not know ({error!r}). "
            "Save its answers as JSONL, with the fields id, prediction and references."
        ) from None


def _promptfoo(raw: RawRows, name: str, chosen: Collection[str]) -> RawRows:
    """Systems and roles depend on every result, so they are filled in when the rows are read."""
    roles: dict[str, str] = {}
    hidden: set[str] = set()

    def rows() -> Numbered:
        numbered = list(raw.rows)
        results = [result for _, result in numbered]
        roles.update(promptfoo_logs.promptfoo_roles(results))
        hidden.update(*results, ["vars"], roles, chosen)
        added = promptfoo_logs.promptfoo_fields(results)
        for (number, result), fields in zip(numbered, added, strict=True):
            yield number, result | fields

    return replace(
        raw, rows=known_layout(rows(), name), tool="promptfoo", roles=roles, hidden=hidden
    )
