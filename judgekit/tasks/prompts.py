"""Laying out an item, its shots and the instruction as a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple, Protocol

from judgekit.core.yaml_files import load_yaml
from judgekit.models.protocol import Message, Prompt
from judgekit.tasks.items import Item, filled, gold
from judgekit.tasks.loading import Splits
from judgekit.tasks.schema import Task, Wording
from judgekit.tasks.shots import shot_picker


class Shot(NamedTuple):
    text: str
    answer: str
    """With whatever separates it from the text, usually a space."""


@dataclass(frozen=True)
class Question:
    opening: str
    """The instruction, with whatever separates it from the first shot."""
    shots: tuple[Shot, ...]
    text: str
    options: tuple[str, ...] = ()
    """The continuations to rank, in the order of the item's choices, each with its separator."""

    def prompt(self, shots: int, *, chat: bool) -> Prompt:
        """With the first `shots` shots: as one text, or with each shot as a turn."""
        if not chat:
            examples = "".join(f"{shot.text}{shot.answer}\n\n" for shot in self.shots[:shots])
            return self.opening + examples + self.text
        turns = [
            turn
            for shot in self.shots[:shots]
            for turn in (Message("user", shot.text), Message("assistant", shot.answer.strip()))
        ]
        first, *others = *turns, Message("user", self.text)
        # Not a system message, which some models refuse.
        return Message("user", self.opening + first.content), *others


@dataclass(frozen=True)
class Asking:
    """How a task is put to a model."""

    shots: int
    seed: int = 0
    iteration: int | None = None
    shows_choices: bool = False
    """Whether the prompt lists the labels or lettered options, for a model that generates one."""


class Asker(Protocol):
    """A source of wording: `ask` here, or `lm_eval_wording.ask`. `items` are from `splits.test`."""

    def __call__(
        self, task: Task, wording: Wording, splits: Splits, items: Sequence[Item], asking: Asking
    ) -> list[Question]: ...


def ask(
    task: Task, wording: Wording, splits: Splits, items: Sequence[Item], asking: Asking
) -> list[Question]:
    """The questions in the task file's own wording."""
    pick = shot_picker(task, wording, splits.shots, asking.shots, asking.seed, asking.iteration)
    lettered = asking.shows_choices and bool(wording.options)
    instruction = wording.instruction
    if asking.shows_choices:
        instruction = f"{instruction} {_how_to_answer(task.language, wording)}".strip()

    def shot(item: Item) -> Shot:
        right = gold(task, wording, item)
        text = item_text(task, wording, item, lettered=lettered)
        return Shot(text, _continuation(text, right.label if lettered else right.references[0]))

    def question(item: Item) -> Question:
        text = item_text(task, wording, item, lettered=lettered)
        choices = gold(task, wording, item).choices.values()
        return Question(
            f"{instruction}\n\n" if instruction else "",
            tuple(map(shot, pick(item))),
            text,
            tuple(_continuation(text, choice) for choice in choices),
        )

    return [question(item) for item in items]


def item_text(task: Task, wording: Wording, item: Item, *, lettered: bool = False) -> str:
    if not lettered:
        return filled(task, item, wording.template).rstrip(" ")
    choices = gold(task, wording, item).choices
    listing = "\n".join(f"{letter}. {option}" for letter, option in choices.items())
    if wording.lettered_template:
        return item.fill(wording.lettered_template, options=listing).rstrip(" ")
    cue = _choice_wording(task.language)["cue"]
    return f"{item.fill(wording.template).rstrip()}\n{listing}\n{cue}"


def _continuation(text: str, answer: str | None) -> str:
    return f"{answer}" if text.endswith("\n") else f" {answer}"


def _how_to_answer(language: str | None, wording: Wording) -> str:
    sentences = _choice_wording(language)
    if wording.options:
        return sentences["letter"]
    return sentences["label"].replace("{labels}", ", ".join(wording.labels.values()))


@cache
def _choice_wording(language: str | None) -> dict[str, str]:
    by_language: dict[str | None, dict[str, str]] = load_yaml(
        files("judgekit.prompts") / "choice.yaml"
    )
    return by_language.get(language, by_language["en"])
