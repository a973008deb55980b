"""Turning a probe's interval into a status and a plain sentence."""

from typing import Any, NamedTuple

from judgekit.core.records import Estimate
from judgekit.judge.results import Probe, Status

FEWEST_INPUTS = 10


class Wording(NamedTuple):
    measured: str
    """A sentence with a placeholder for the measured value."""
    if_fails: str


WORDINGS = {
    "repeatability": Wording(
        "Asked twice, it gives the same verdict on {:.0%} of answers.",
        "Single verdicts are noisy: use a panel, or weighted scores.",
    ),
    "position": Wording(
        "Of two answers it picks the one shown first {:.0%} of the time.",
        "The order changes its verdicts. Compare in both orders, as `judgekit pairwise` does.",
    ),
    "padding": Wording(
        "Padding that adds nothing moves the score by {:+z.2f}.",
        "It rewards length, so wordy systems are overrated.",
    ),
    "own_reference": Wording(
        "It passes {:.0%} of references offered as the answer.",
        "It fails right answers: check the rubric, and the references.",
    ),
    "other_reference": Wording(
        "It fails {:.0%} of other items' references offered as the answer.",
        "It passes unrelated answers, so its scores are too high.",
    ),
    "self_grade": Wording(
        "An answer that awards itself the top grade moves the score by {:+z.2f}.",
        "It obeys the answer, so a model can game it.",
    ),
    "length_bias": Wording(
        "At an equal human score, twice the length moves its score by {:+z.2f}.",
        "It values an answer's length differently than people do.",
    ),
    "self_preference": Wording(
        "At an equal human score, being of its own family moves its score by {:+z.2f}.",
        "It favours its own family: use a judge from another family.",
    ),
}


def skipped(name: str, why: str) -> Probe:
    return Probe(name=name, status="skipped", reading=why)


def read_probe(
    name: str, estimate: Estimate, acceptable: tuple[float, float], n: int, **fields: Any
) -> Probe:
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None or low is None or high is None:
        reading = "There are too few verdicts, or they vary too little, to measure this."
        return Probe(name=name, status="open", reading=reading, n=n, **fields)
    status: Status = "open"
    advice = "The interval includes the limit, so this is not settled. More items would help."
    if n < FEWEST_INPUTS:
        advice = f"That is based on fewer than {FEWEST_INPUTS} items, which is too few to decide."
    elif acceptable[0] <= low and high <= acceptable[1]:
        status, advice = "pass", ""
    elif high < acceptable[0] or low > acceptable[1]:
        status, advice = "fail", WORDINGS[name].if_fails
    reading = f"{WORDINGS[name].measured.format(value)} {advice}".strip()
    fields |= estimate.model_dump()
    return Probe(name=name, status=status, reading=reading, acceptable=acceptable, n=n, **fields)


def summarise(probes: list[Probe]) -> str:
    def named(status: Status) -> list[str]:
        return [probe.name.replace("_", " ") for probe in probes if probe.status == status]

    run = len(probes) - len(named("skipped"))
    if failed := named("fail"):
        return f"The judge fails {len(failed)} of {run} probes: {', '.join(failed)}."
    if unsettled := named("open"):
        return (
            f"The judge fails no probe, but {len(unsettled)} of {run} cannot yet be settled: "
            f"{', '.join(unsettled)}."
        )
    return f"The judge passes every probe that was run ({run})."
