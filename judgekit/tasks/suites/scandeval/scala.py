"""ScaLA: treebank sentences, each beside a copy with one word deleted or two words swapped."""

import random
import re
from collections.abc import Sequence

from judgekit.tasks.suites.scandeval import cuts
from judgekit.tasks.suites.scandeval.cuts import Row, RowsBySplit
from judgekit.tasks.suites.scandeval.sentiment import labelled

_MARKS = frozenset({"PUNCT", "SYM"})
_NOUNS = frozenset({"NOUN", "PROPN"})
_OPTIONAL = _MARKS | {"ADJ", "ADV", "DET", "NUM"}
"""A sentence tends to stay grammatical without a word of these classes."""


def prepare(row: Row) -> Row | None:
    return labelled(row["text"], str(row["label"]).lower(), ("incorrect", "correct"))


def recipe(upstream: RowsBySplit) -> RowsBySplit:
    """ScandEval corrupts sentences without a seed. Here they are the same on every run."""
    usable = filter(_is_usable, cuts.merged(upstream))
    sentences = cuts.distinct(row | {"text": join_tokens(row["tokens"])} for row in usable)
    sizes = cuts.Sizes(train=512, val=128, test=1024)
    while sum(sizes) > len(sentences) and sizes.test > sizes.train // 2:
        sizes = sizes._replace(test=sizes.test // 2)
    chance = random.Random(cuts.SEED)
    return {name: _pairs(rows, chance) for name, rows in cuts.pool(sentences, sizes).items()}


def _is_usable(row: Row) -> bool:
    text = " ".join(row["tokens"])
    return (
        len(set(row["upos"])) > 5
        and row["upos"][0] not in _MARKS
        and text.count('"') % 2 == 0
        and text.count("=") <= 1
        and "SLUTORD" not in text
    )


def _pairs(sentences: Sequence[Row], chance: random.Random) -> list[Row]:
    rows = []
    for sentence in sentences:
        tokens, upos = sentence["tokens"], sentence["upos"]
        ways = {"delete": deletions(tokens, upos), "flip_neighbours": swaps(tokens, upos, chance)}
        if possible := [way for way, results in ways.items() if results]:
            way = chance.choice(possible)
            corrupted = join_tokens(chance.choice(ways[way]))
            rows.append({"text": sentence["text"], "label": "correct", "corruption_type": None})
            rows.append({"text": corrupted, "label": "incorrect", "corruption_type": way})
    chance.shuffle(rows)
    return rows


def deletions(tokens: Sequence[str], upos: Sequence[str]) -> list[list[str]]:
    """One copy for each needed word, without that word. A noun beside another is not needed."""
    return [
        [*tokens[:at], *tokens[at + 1 :]]
        for at, tag in enumerate(upos)
        if tag not in _OPTIONAL
        and not (tag in _NOUNS and any(upos[other] in _NOUNS for other in _neighbours(at, upos)))
    ]


def swaps(tokens: Sequence[str], upos: Sequence[str], chance: random.Random) -> list[list[str]]:
    """For each word that has a neighbour of another class, the sentence with the two swapped."""
    results = []
    for at, tag in enumerate(upos):
        partners = [other for other in _neighbours(at, upos) if upos[other] not in _MARKS | {tag}]
        if len(partners) == 2 and {tag, upos[at + 1]} == {"PRON", "AUX"}:
            partners.pop()  # Swapping those two would make a well-formed question.
        if partners and tag not in _MARKS:
            results.append(_swapped(tokens, min(at, chance.choice(partners))))
    return [result for result in results if result != list(tokens)]


def _neighbours(at: int, upos: Sequence[str]) -> list[int]:
    return [other for other in (at - 1, at + 1) if 0 <= other < len(upos)]


def _swapped(tokens: Sequence[str], left: int) -> list[str]:
    first, second = tokens[left + 1], tokens[left]
    if left == 0:  # A capital in second place would give the swap away.
        first = first if first.isupper() else first.title()
        second = second if second.isupper() else second.lower()
    return [*tokens[:left], first, second, *tokens[left + 2 :]]


def join_tokens(tokens: Sequence[str]) -> str:
    """Both labels' sentences are spaced by this one rule, so spacing is no clue to the label."""
    text = re.sub(r" (?=[.,;:?!)\]}])|(?<=[(\[{]) ", "", " ".join(tokens))
    return re.sub('"([^"]*)"', lambda quoted: f'"{quoted[1].strip() or quoted[1]}"', text)
