"""Putting a task's items to a language model: by generation, or by ranking the options."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from judgekit.answering.plan import Plan, Unit
from judgekit.core.errors import InputError
from judgekit.core.signature import Signature
from judgekit.metrics.labels import match_label
from judgekit.models.protocol import Failure, Generation, Model, Prompt, Ranking, Reply
from judgekit.models.spec import ModelSpec
from judgekit.options.answering import GenerationOptions
from judgekit.tasks.entities import read_entities
from judgekit.tasks.items import Item
from judgekit.tasks.prompts import Asking, Question

Row = dict[str, Any]

CUT_OFF = "cut off"


@dataclass(frozen=True)
class _Asked:
    unit: Unit
    item: Item
    row: Row
    prompt: Prompt
    options: tuple[str, ...]


@dataclass(frozen=True)
class Decoder:
    """A language model, with the run's way of asking it."""

    spec: ModelSpec
    model: Model
    options: GenerationOptions

    @property
    def name(self) -> str:
        return self.spec.system

    @property
    def is_local(self) -> bool:
        return self.model.is_local

    def describe(self) -> dict[str, Any]:
        return self.spec.record(self.model.describe())

    def ranks(self, plan: Plan) -> bool:
        method = self.options.choice_method
        if plan.task.kind != "choice" or method == "generate":
            return False
        if method == "likelihood" and not self.model.ranks:
            raise InputError(
                f"{self.name} gives no likelihoods of options. Use --choice-method generate."
            )
        return self.model.ranks

    def signature(self, plan: Plan) -> Signature:
        prompts = Signature.of(wording=plan.wording, shots=plan.task.shots)
        if self.ranks(plan):
            return prompts + {"method": "likelihood"}
        return prompts + Signature.of(
            method="generate",
            max_tokens=plan.task.max_tokens,
            temperature=float(self.options.temperature),
            beams=self.options.num_beams,
        )

    def check(self, plan: Plan) -> None:
        """Build every question once, so that a bad shot is found before any call."""
        for unit in plan.units():
            self.questions(unit)

    def questions(self, unit: Unit) -> list[Question]:
        plan = unit.plan
        shows_choices = plan.task.kind == "choice" and not self.ranks(plan)
        asking = Asking(plan.task.shots, plan.seed, unit.iteration, shows_choices)
        return plan.asker(plan.task, unit.wording, plan.splits, unit.items, asking)

    def answer(self, units: Sequence[Unit], label: str) -> list[Row]:
        """A row for each item of the units, which are of one task."""
        plan = units[0].plan
        posed = [asked for unit in units for asked in self._pose(unit)]
        fitting = [asked for asked in posed if "failure" not in asked.row]
        if self.ranks(plan):
            rankings = [Ranking(asked.prompt, asked.options) for asked in fitting]
            for asked, scores in zip(fitting, self.model.rank(rankings, label), strict=True):
                asked.row.update(_ranked(asked, scores))
        else:
            requests = [self._generation(asked) for asked in fitting]
            for asked, reply in zip(fitting, self.model.generate(requests, label), strict=True):
                asked.row.update(_generated(asked, reply))
        return [asked.row for asked in posed]

    def _pose(self, unit: Unit) -> Iterator[_Asked]:
        plan = unit.plan
        ranks = self.ranks(plan)
        # Likelihoods and published wording are defined on plain text.
        by_default = self.model.chats and not ranks and not plan.is_published_wording
        chat = by_default if self.spec.chat is None else self.spec.chat
        for item, question in zip(unit.items, self.questions(unit), strict=True):
            row = unit.row(item, self.name)
            options = tuple(map(str.lstrip, question.options)) if chat else question.options
            longest = max(options, key=len, default="") if ranks else ""
            for shots in range(len(question.shots), -1, -1):
                prompt = self.spec.with_system_prompt(question.prompt(shots, chat=chat))
                if self._fits(prompt, longest, 0 if ranks else plan.task.max_tokens):
                    row |= {"shots": shots, "shots_dropped": len(question.shots) - shots}
                    break
            else:
                row |= failed(Failure("too_long", "The item does not fit, even with no shots."))
            yield _Asked(unit, item, row, prompt, options)

    def _fits(self, prompt: Prompt, option: str, reserve: int) -> bool:
        if isinstance(prompt, str):
            return self.model.fits(prompt + option, reserve)
        return self.model.fits(prompt, reserve + len(option.encode(errors="replace")))

    def _generation(self, asked: _Asked) -> Generation:
        task = asked.unit.plan.task
        return Generation(
            asked.prompt,
            task.max_tokens,
            self.options.temperature,
            # Text that is continued runs on into a made-up next example.
            tuple(task.stop) or (("\n",) if task.kind == "choice" else ()),
            self.options.num_beams,
            asked.unit.plan.seed + (asked.unit.iteration or 0),
        )


def failed(failure: Failure) -> Row:
    return {"failure": failure.kind.replace("_", " "), "failure_detail": failure.message}


def _ranked(asked: _Asked, scores: tuple[float, ...] | Failure) -> Row:
    if isinstance(scores, Failure):
        return failed(scores)
    choices = asked.unit.gold(asked.item).choices
    totals = dict(zip(choices, scores, strict=True))
    best = max(totals, key=totals.__getitem__)
    lengths = dict(
        zip(choices, (len(text.removeprefix(" ")) for text in asked.options), strict=True)
    )
    per_character = max(totals, key=lambda label: totals[label] / max(lengths[label], 1))
    return {
        "prediction": choices[best],
        "predicted_label": best,
        "predicted_label_norm": per_character,
        "log_likelihoods": list(scores),
    }


def _generated(asked: _Asked, reply: Reply | Failure) -> Row:
    if isinstance(reply, Failure):
        return failed(reply)
    row: Row = {"prediction": reply.answer, "reply": reply.raw, "cut_off": reply.cut_off}
    if reply.answer is None:
        return row | {"failure": CUT_OFF}
    wording, choices = asked.unit.wording, asked.unit.gold(asked.item).choices
    if asked.unit.plan.task.kind == "entities":
        tokens = asked.item.texts("tokens")
        row["predicted_tags"] = read_entities(reply.answer, tokens, wording.labels)
    elif wording.options:
        copied = [letter for letter, text in choices.items() if text.strip() == reply.answer]
        lettered = match_label(reply.answer, {letter: letter for letter in choices})
        is_copy = len(copied) == 1 and reply.answer not in choices
        row["predicted_label"] = copied[0] if is_copy else lettered
    elif choices:
        row["predicted_label"] = match_label(reply.answer, choices)
    return row
