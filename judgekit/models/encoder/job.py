"""What one fine-tuning is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from judgekit.core.errors import InputError


class Example(NamedTuple):
    """
    | Head     | `texts`            | `target`                                        |
    | sequence | one or two texts   | a label                                         |
    | token    | the words          | a BIO tag for each word                         |
    | span     | question, context  | the answer ("" for none) and its start offset   |
    """

    texts: tuple[str, ...]
    target: Any


@dataclass(frozen=True)
class FineTuning:
    """The defaults are ScandEval's. The targets of `test` are never read."""

    head: Literal["sequence", "token", "span"]
    train: Sequence[Example]
    validation: Sequence[Example]
    test: Sequence[Example]
    labels: Sequence[str] = ()
    seed: int = 4242
    max_steps: int = 10_000
    learning_rate: float = 2e-5

    def __post_init__(self) -> None:
        for split, examples in (("training", self.train), ("validation", self.validation)):
            if not examples:
                raise InputError(f"Fine-tuning needs {split} examples, and there are none.")
            for number, example in enumerate(examples, start=1):
                if fault := self._fault(example):
                    raise InputError(f"Example {number} of the {split} set {fault}.")

    def _fault(self, example: Example) -> str | None:
        texts, target = example
        if self.head == "span":
            answer, start = target
            is_there = not answer or texts[1].startswith(answer, start)
            return None if is_there else f"has no {answer!r} at offset {start} of its context"
        if self.head == "token" and len(target) != len(texts):
            return f"has {len(texts)} words and {len(target)} tags"
        for label in target if self.head == "token" else [target]:
            if label not in self.labels:
                return f"has the label {label!r}, which is none of {', '.join(self.labels)}"
        return None
