"""Asking which of two answers is better, in both orders."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from judgekit.judge.asking import Judgement, JudgeModel
from judgekit.judge.rubric import Rubric


class AnswerPair(NamedTuple):
    row: Mapping[str, Any]
    """The input, and whatever else the rubric shows."""
    answer: str | None
    other: str | None

    def without_judge(self) -> Judgement | None:
        """The outcome for the answer, where it takes no judge."""
        if self.answer is None or self.other is None:
            return Judgement(failure="no answer")
        answer, other = self.answer.strip(), self.other.strip()
        if answer == other:
            return Judgement(0.5, "The answers are the same.")
        if not (answer and other):
            return Judgement(float(bool(answer)), "One answer is empty.")
        return None


def ask_both_orders(
    pairs: Sequence[AnswerPair], judge: JudgeModel, rubric: Rubric, label: str
) -> list[tuple[Judgement, Judgement]]:
    """For each pair, the answer's share of the verdict when shown first, and when shown second."""
    questions = [
        {**pair.row, "answer_a": first, "answer_b": second}
        for pair in pairs
        if not pair.without_judge()
        for first, second in ((pair.answer, pair.other), (pair.other, pair.answer))
    ]
    replies = iter(judge.ask(rubric, questions, label))
    return [
        (known, known)
        if (known := pair.without_judge())
        else (next(replies), next(replies).reversed())
        for pair in pairs
    ]
