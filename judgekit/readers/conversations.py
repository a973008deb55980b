"""Chat transcripts, and the answers and questions of MT-Bench as FastChat saves them."""

from collections.abc import Iterator
from typing import Any

from judgekit.core.final_text import join_parts
from judgekit.readers.cells import chat_text
from judgekit.readers.raw_rows import Row
from judgekit.readers.replies import content_of, reply_text, speaker

_FAILED_CALL = "$ERROR$"
"""What FastChat saves in place of an answer when the call fails."""


def transcript_columns(rows: list[Row]) -> set[str]:
    """The columns that hold a list of messages whose last is the assistant's."""
    lists = ((name, cell) for row in rows for name, cell in row.items() if isinstance(cell, list))
    return {name for name, cell in lists if cell and speaker(cell[-1]) == "assistant"}


def transcript_fields(messages: list[Any] | None, *, with_input: bool) -> Row:
    """The last message is the answer, and the messages before it are the input."""
    earlier = list(messages or ())
    answer = reply_text(earlier.pop()) if earlier and speaker(earlier[-1]) == "assistant" else None
    fields = {"prediction": answer}
    if with_input:
        fields["input"] = chat_text([content_of(message) for message in earlier])
    return fields if answer is not None else fields | {"failure": "no reply in the transcript"}


def is_mt_bench_answer(row: Row) -> bool:
    match row.get("choices"):
        case [{"turns": list()}, *_]:
            return True
    return False


def mt_bench_answers(row: Row) -> Iterator[Row]:
    """A row for each turn. Several choices are variants of one item."""
    for number, choice in enumerate(row["choices"], 1):
        variant = {"variant": f"choice {number}"} if len(row["choices"]) > 1 else {}
        for turn, answer in enumerate(choice["turns"] or [None], 1):
            if answer in (None, _FAILED_CALL, "ERROR"):
                yield variant | {"turn": turn, "prediction": None, "failure": "failed call"}
            else:
                yield variant | {"turn": turn, "prediction": join_parts(answer)}


def is_mt_bench_question(row: Row) -> bool:
    return "question_id" in row and isinstance(row.get("turns"), list)


def mt_bench_questions(row: Row) -> Iterator[Row]:
    """A row for each turn. The list in `reference` has one text for each turn."""
    listed = row.get("reference") or []
    references = dict(enumerate(listed if isinstance(listed, list) else [listed], 1))
    for turn, question in enumerate(row["turns"], 1):
        yield {"turn": turn, "input": chat_text(question), "reference": references.get(turn)}
