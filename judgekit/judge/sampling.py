"""Choosing the rows that are put to the judge."""

from collections.abc import Iterable

from judgekit.core.fingerprint import fingerprint


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """The distinct names in an order that the seed alone decides, so that a larger sample holds
    a smaller one and reuses its replies."""
    return sorted(set(names), key=lambda name: fingerprint([*seed, name], 16))
