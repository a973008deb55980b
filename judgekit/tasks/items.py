"""A row of a task, and what it says in one wording: its text and its right answer."""

import re
from dataclasses import dataclass
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.tasks.entities import write_entities
from judgekit.tasks.schema import Task, Wording

FIELD = re.compile(r"\{(\w[\w .-]*)\}")


@dataclass(frozen=True)
class Item:
    id: str
    row: dict[str, Any]
    """After the task's `prepare`."""
    published: dict[str, Any]
    origin: str
    """The file and row, for messages."""
    turn: int = 1
    """In a conversation, the turn that is being asked."""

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

    def optional(self, column: str) -> Any:
        """The column's value, or None where this row has none."""
        try:
            return self.value(column)
        except InputError:
            return None

    def texts(self, column: str) -> list[str]:
        found = self.value(column)
        return [_text(value) for value in (found if isinstance(found, list) else [found])]

    def text(self, column: str) -> str:
        return ", ".join(self.texts(column))

    def fill(self, template: str, **extra: str) -> str:
        """In one pass, so that braces in the row's own text stay as they are."""
        return FIELD.sub(lambda field: extra.get(field[1]) or self.text(field[1]), template)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Gold:
    references: list[str]
    """The first is the answer that a shot shows."""
    choices: dict[str, str]
    """Each label and its word; for an item's own options, their letters and texts."""
    label: str | None = None


def user_messages(task: Task, item: Item) -> list[str]:
    """A conversation's messages from the user. An item that is no conversation has none."""
    if not task.turns:
        return []
    cell = item.value(task.turns)
    messages = cell if isinstance(cell, list) else [cell]
    if not messages or not all(isinstance(text, str) and text.strip() for text in messages):
        raise InputError(
            f"{item.origin}: {task.turns!r} must list the user's messages as texts, none of them "
            'empty, as in ["First question", "Second question"].'
        )
    return messages


def filled(task: Task, item: Item, template: str) -> str:
    """The template for this item. A conversation's later messages are sent as they are."""
    if not task.turns:
        return item.fill(template)
    message = user_messages(task, item)[item.turn - 1]
    return item.fill(template, **{task.turns: message}) if item.turn == 1 else message


def _turn_references(task: Task, wording: Wording, item: Item) -> list[str]:
    """A conversation may have a reference for some of its turns, or for none."""
    cell = item.optional(wording.reference) if wording.reference else None
    if not cell:
        return []
    by_turn, turns = cell if isinstance(cell, list) else [cell], len(user_messages(task, item))
    if len(by_turn) != turns:
        raise InputError(
            f"{item.origin}: there are {turns} turns, so {wording.reference!r} must be a list of "
            f'{turns} references, and it has {len(by_turn)}. Write "" for a turn that has none.'
        )
    own = by_turn[item.turn - 1]
    texts = [_text(one) for one in (own if isinstance(own, list) else [own]) if one is not None]
    return [text for text in texts if text.strip()]


def gold(task: Task, wording: Wording, item: Item) -> Gold:
    if task.kind == "entities":
        return Gold([write_entities(item.texts("tokens"), item.texts("tags"), wording.labels)], {})
    if task.turns or not (wording.reference or wording.label):
        return Gold(_turn_references(task, wording, item), {})
    if wording.reference:
        references = [text for text in item.texts(wording.reference) if text.strip()]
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
    given = item.text(wording.label or "").strip()
    if (label := given if given in choices else spellings.get(given.casefold())) is None:
        raise InputError(
            f"{item.origin}: {wording.label} is {given!r}, which is none of "
            f"{', '.join(spellings if wording.options else choices)}. Correct or remove the row."
        )
    return Gold([choices[label]], choices, label)
