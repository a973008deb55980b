"""Asking which of two answers is better, in both orders."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from judgekit.judge.asking import Judgement, ask
from judgekit.judge.rubric import Rubric
from judgekit.models.protocol import Model
from judgekit.options.judging import JudgeOptions


class Duel(NamedTuple):
    row: Mapping[str, Any]
    """The input, and whatever else the rubric shows."""
    answer: str | None
    rival: str | None

    def foregone(self) -> Judgement | None:
        """The outcome for the answer, where it takes no judge."""
        if self.answer is None or self.rival is None:
            return Judgement(failure="no answer")
        answer, rival = self.answer.strip(), self.rival.strip()
        if answer == rival:
            return Judgement(0.5, "The answers are the same.")
        if not (answer and rival):
            return Judgement(float(bool(answer)), "One answer is empty.")
        return None


def ask_both_orders(
    duels: Sequence[Duel], judge: Model, rubric: Rubric, options: JudgeOptions, label: str
) -> list[tuple[Judgement, Judgement]]:
    """For each duel, the answer's share of the verdict when shown first, and when shown second."""
    questions = [
        {**duel.row, "answer_a": first, "answer_b": second}
        for duel in duels
        if not duel.foregone()
        for first, second in ((duel.answer, duel.rival), (duel.rival, duel.answer))
    ]
    replies = iter(ask(judge, rubric, questions, options, label))
    return [
        (known, known) if (known := duel.foregone()) else (next(replies), next(replies).reversed())
        for duel in duels
    ]
