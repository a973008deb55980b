"""The sample: whole inputs in random order, with nothing that tells systems or verdicts apart."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from itertools import zip_longest

from judgekit.core.table import Table
from judgekit.judge.prompts import texts_of
from judgekit.judge.rubric import PLACEHOLDER, Rubric
from judgekit.runs.labels import Label, answer_keys


@dataclass(frozen=True)
class Question:
    """One distinct answer to be rated, on one criterion if the rubric has several."""

    task: str
    id: str
    answer: str
    prediction: str
    context: dict[str, list[str]]
    """What the judge saw beside the answer, by column."""
    rubric: Rubric
    criterion: str | None

    @property
    def key(self) -> str:
        return question_key(self.answer, self.criterion)

    def instructions(self) -> str:
        """The judge's own, so that both answer the same question."""
        described = self.rubric.criteria.get(self.criterion or "", "").strip()
        prompt = PLACEHOLDER.sub(
            lambda found: described if found[1] == "criterion" else "", self.rubric.prompt
        )
        return prompt.strip()

    def label(self, verdict: str) -> Label:
        return Label(
            task=self.task,
            id=self.id,
            answer=self.answer,
            rubric=self.rubric.name,
            criterion=self.criterion,
            criteria=len(self.rubric.criteria) or 1,
            verdict=verdict,
            score=self.rubric.scores()[verdict],
        )


def question_key(answer: str, criterion: str | None) -> str:
    # The letter keeps a spreadsheet from taking a key such as 12e34 for a number.
    return f"k{answer}-{criterion}" if criterion else f"k{answer}"


def draw_questions(
    table: Table, rubrics: Mapping[str, Rubric], items: int, seed: int
) -> list[Question]:
    """Tasks take turns, so a rater who stops at any point leaves a random sample of each."""

    def chance(*parts: str) -> bytes:
        return blake2b(ascii((seed, *parts)).encode(), digest_size=8).digest()

    by_task: dict[str, dict[str, list[int]]] = {task: {} for task in rubrics}
    rows = zip(table["task"], table["id"], table.get("prediction"), strict=True)
    for row, (task, item, prediction) in enumerate(rows):
        if task in by_task and prediction is not None:
            by_task[task].setdefault(item, []).append(row)
    samples = [
        [own[item] for item in sorted(own, key=lambda item: chance(task, item))[:items]]
        for task, own in by_task.items()
    ]
    questions: list[Question] = []
    for turn in zip_longest(*samples):
        for positions in filter(None, turn):
            distinct = dict(zip(answer_keys(table, positions), positions, strict=True))
            for answer in sorted(distinct, key=chance):
                questions += _questions(table, distinct[answer], answer, rubrics)
    return questions


def _questions(
    table: Table, row: int, answer: str, rubrics: Mapping[str, Rubric]
) -> Iterator[Question]:
    task = table["task"][row]
    rubric = rubrics[task]
    context = {
        name: texts
        for name in rubric.columns()
        if name in table and not _gives_away(name) and (texts := texts_of(table[name][row]))
    }
    criteria: list[str | None] = [*rubric.criteria]
    for criterion in criteria or [None]:
        prediction = table["prediction"][row]
        yield Question(task, table["id"][row], answer, prediction, context, rubric, criterion)


def _gives_away(column: str) -> bool:
    return column.partition("_")[0] in ("system", "judge", "human")
