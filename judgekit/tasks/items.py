"""A row of a task, and what it says in one wording: its text and its right answer."""

import re
from dataclasses import dataclass
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.tasks.entities import write_entities
from judgekit.tasks.schema import Task, Wording

_FIELD = re.compile(r"\{(\w[\w .-]*)\}")


@dataclass(frozen=True)
class Item:
    id: str
    row: dict[str, Any]
    """After the task's `prepare`."""
    published: dict[str, Any]
    origin: str
    """The file and row, for messages."""

    def value(self, column: str) -> Any:
        """A column, in any letter case; `answers.text` and `options.0` reach into one."""
        found: Any = self.row
        for key in [column] if column in self.row else column.split("."):
            keyed = dict(enumerate(found)) if isinstance(found, list) else found
            names = (
                {str(name).casefold(): name for name in keyed} if isinstance(keyed, dict) else {}
            )
            if key.casefold() not in names:
                raise InputError(
                    f"{self.origin}: there is no column {column!r}.{suggestion(column, self.row)} "
                    f"The columns are {', '.join(self.row)}."
                )
            found = keyed[key if key in keyed else names[key.casefold()]]
        if found is None:
            raise InputError(f"{self.origin}: {column!r} is empty. Fill it in or remove the row.")
        return found

    def texts(self, column: str) -> list[str]:
        found = self.value(column)
        return [_text(value) for value in (found if isinstance(found, list) else [found])]

    def text(self, column: str) -> str:
        return ", ".join(self.texts(column))

    def fill(self, template: str, **extra: str) -> str:
        """In one pass, so that braces in the row's own text stay as they are."""
        return _FIELD.sub(lambda field: extra.get(field[1]) or self.text(field[1]), template)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Gold:
    references: list[str]
    """The first is the answer that a shot shows."""
    choices: dict[str, str]
    """Each label and its word; for an item's own options, their letters and texts."""
    label: str | None = None


def gold(task: Task, wording: Wording, item: Item) -> Gold:
    if task.kind == "entities":
        return Gold([write_entities(item.texts("tokens"), item.texts("tags"), wording.labels)], {})
    if wording.reference or not wording.label:
        references = [text for text in item.texts(wording.reference or "") if text.strip()]
        if not references:
            raise InputError(
                f"{item.origin}: {wording.reference!r} is empty. Fill it in or remove the row."
            )
        return Gold(references, {})
    choices = wording.labels
    spellings = {word.casefold(): label for label, word in choices.items()}
    if wording.options:
        options = item.texts(wording.options)
        choices = {chr(ord("A") + position): option for position, option in enumerate(options)}
        spellings = {str(position): letter for position, letter in enumerate(choices)}
    spellings |= {label.casefold(): label for label in choices}
    given = item.text(wording.label).strip()
    if (label := given if given in choices else spellings.get(given.casefold())) is None:
        raise InputError(
            f"{item.origin}: {wording.label} is {given!r}, which is none of "
            f"{', '.join(spellings if wording.options else choices)}. Correct or remove the row."
        )
    return Gold([choices[label]], choices, label)
