"""A score's name and direction. The statistics see every score with higher as better."""

from dataclasses import dataclass
from typing import TypeVar

from judgekit.agreement.intervals import Floats
from judgekit.core.records import Estimate

Values = TypeVar("Values", float, Floats)

_IN_A_SENTENCE = {"judge": "the judge", "human": "the human score"}


@dataclass(frozen=True)
class Scale:
    name: str
    higher_is_better: bool = True

    def __str__(self) -> str:
        """What a sentence calls the score."""
        return _IN_A_SENTENCE.get(self.name, self.name)

    @property
    def subject(self) -> str:
        """What it is called at the start of a sentence. A user's own name keeps its case."""
        return str(self).capitalize() if self.name in _IN_A_SENTENCE else self.name

    def turned(self, values: Values) -> Values:
        """From the score's own units to "higher is better", or back. 0 and 1 stay 0 and 1."""
        return values if self.higher_is_better else 1 - values

    def in_own_units(self, turned: Estimate) -> Estimate:
        if self.higher_is_better:
            return turned
        ends = turned.value, turned.high, turned.low
        value, low, high = (None if end is None else 1 - end for end in ends)
        return Estimate(value=value, low=low, high=high)


def direction_note(metric: Scale, target: Scale) -> list[str]:
    """Says which sign the correlations have, if lower is better for either score."""
    lower = [str(scale) for scale in (metric, target) if not scale.higher_is_better]
    if len(lower) != 1:
        return [f"Lower is better for both {metric} and {target}."] if lower else []
    return [
        f"Lower is better for {lower[0]}, so the correlations of {metric} with {target} have their "
        "sign reversed: +1 means that the two agree fully on which answers are better."
    ]
