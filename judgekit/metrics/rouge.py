"""ROUGE-1, ROUGE-2 and ROUGE-L over words, for many answers at once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from judgekit.metrics.measured import Floats, Measured, ratio
from judgekit.metrics.metric import Answered, Metric
from judgekit.metrics.tokenisers import OTHER_WIDTH, TOKENISERS, Tokeniser, chunks, symbols, words

KINDS = ("rouge1", "rouge2", "rougeL")

# A block of this many characters has fewer distinct words than there are code points.
_BLOCK_CHARACTERS = 3_000_000
# A pair's number and two code points, and its side, then fit one 63-bit key.
_BLOCK_ANSWERS = 50_000
_CODE_BITS = 21

_IN_WORD = re.compile("[^\\W_\u0640\u02bc]")

Integers = NDArray[np.int64]


class _Codebook(dict[bytes, str]):
    """Spells a text with one character a word. Each distinct chunk is tokenised once."""

    def __init__(self, tokenise: Tokeniser) -> None:
        self._tokenise = tokenise
        self._code = defaultdict[str, str](map(chr, count()).__next__).__getitem__

    def __missing__(self, chunk: bytes) -> str:
        text = chunk.decode("utf-8", "surrogatepass")
        found = [text] if chunk.isalnum() else self._tokenise(text)
        return self.setdefault(chunk, "".join(map(self._code, found)))

    def spell(self, texts: Sequence[str]) -> list[str]:
        chunk_code = self.__getitem__
        spelt = {text: "".join(map(chunk_code, chunks(text))) for text in set(texts)}
        return [spelt[text] for text in texts]


def rouge(
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    kinds: Iterable[str] = KINDS,
    tokenise: Tokeniser = words,
) -> dict[str, Floats]:
    """Each answer's F1 under the kind's name, and its `_precision` and `_recall`.

    Each of the three is the best over the answer's references, of which it needs at least one.
    A text with no words scores 0.
    """
    kinds = tuple(kinds)
    sizes = [
        sum(map(len, options)) + len(prediction) * len(options)
        for prediction, options in zip(predictions, references, strict=True)
    ]
    shares = np.maximum(sizes, _BLOCK_CHARACTERS // _BLOCK_ANSWERS).cumsum() // _BLOCK_CHARACTERS
    edges = [0, *(np.flatnonzero(np.diff(shares)) + 1), len(sizes)]
    blocks = [
        _score_block(predictions[start:end], references[start:end], kinds, tokenise)
        for start, end in pairwise(edges)
    ]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _score_block(
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    kinds: tuple[str, ...],
    tokenise: Tokeniser,
) -> dict[str, Floats]:
    codebook = _Codebook(tokenise)
    pairs = zip(codebook.spell(predictions), references, strict=True)
    answers = [answer for answer, options in pairs for _ in options]
    golds = codebook.spell([reference for options in references for reference in options])
    pair_counts = _lengths(references)
    first_pairs = pair_counts.cumsum() - pair_counts
    keys = _word_keys(answers), _word_keys(golds)
    answer_lengths, gold_lengths = (_lengths(side).astype(np.float64) for side in (answers, golds))
    scores = {}
    for kind in kinds:
        order = 2 if kind == "rouge2" else 1
        if kind == "rougeL":
            shared = cpdist(answers, golds, scorer=LCSseq.similarity).astype(np.float64)
        else:
            shared = _shared_ngrams(keys, len(golds), order)
        precision = ratio(shared, answer_lengths - (order - 1))
        recall = ratio(shared, gold_lengths - (order - 1))
        f1 = ratio(2 * precision * recall, precision + recall)
        for suffix, values in (("", f1), ("_precision", precision), ("_recall", recall)):
            scores[kind + suffix] = np.maximum.reduceat(values, first_pairs)
    return scores


def _lengths(sequences: Sequence[Sequence[str]]) -> Integers:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def _word_keys(texts: list[str]) -> Integers:
    """One integer a word, with the number of its text in the high bits."""
    keys = np.repeat(np.arange(len(texts), dtype=np.int64) << _CODE_BITS, _lengths(texts))
    keys |= np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    return keys


def _bigram_keys(keys: Integers) -> Integers:
    in_one_text = keys[:-1] ^ keys[1:] < 1 << _CODE_BITS
    bigrams: Integers = keys[:-1] << _CODE_BITS | keys[1:] & (1 << _CODE_BITS) - 1
    return bigrams[in_one_text]


def _shared_ngrams(word_keys: tuple[Integers, Integers], pairs: int, order: int) -> Floats:
    """How many n-grams each pair shares, counted with multiplicity."""
    answer, gold = map(_bigram_keys, word_keys) if order == 2 else word_keys
    # Sorted with its side as the last bit, an answer's n-gram comes just before the reference's.
    keys = np.concatenate([answer << 1, gold << 1 | 1])
    keys.sort()
    meetings = np.flatnonzero(keys[:-1] ^ keys[1:] == 1)
    in_answer = meetings + 1 - keys.searchsorted(keys[meetings], "left")
    in_gold = keys.searchsorted(keys[meetings + 1], "right") - meetings - 1
    pair = keys[meetings] >> (order * _CODE_BITS + 1)
    return np.bincount(pair, np.minimum(in_answer, in_gold), pairs).astype(np.float64)


def _compute(base: str, tokeniser: str, rows: Answered) -> Measured:
    """One pass over the text serves all the ROUGE metrics that use this tokeniser."""
    if ("rouge", tokeniser) not in rows.shared:
        rows.shared["rouge", tokeniser] = _scores_and_method(tokeniser, rows)
    scores, method = rows.shared["rouge", tokeniser]
    return Measured.mean(scores[base], f"{method}|stem:no|refs:best")


def _scores_and_method(tokeniser: str, rows: Answered) -> tuple[dict[str, Floats], str]:
    """The method names the rules for symbols and for width only where the texts need them."""
    kinds = [kind for kind in KINDS if any(name.startswith(kind) for name in rows.metrics)]
    answers, references = rows["prediction"], rows["references"]
    if tokeniser != "unicode":
        return rouge(
            answers, references, kinds, TOKENISERS[tokeniser]
        ), f"tok:{tokeniser}|norm:lower"
    if any(map(_is_only_symbols, rows.table["references"])):
        tokeniser += "+symbols"
        for row, options in enumerate(references):
            if _is_only_symbols(options):
                answers[row], *references[row] = map(_as_words, [answers[row], *options])
    width = ""

    def tokenise(text: str) -> list[str]:
        nonlocal width
        width = "+width" if OTHER_WIDTH.search(text) else width
        return words(text)

    scores = rouge(answers, references, kinds, tokenise)
    return scores, f"tok:{tokeniser}|norm:nfc+casefold+persian{width}"


def _is_only_symbols(references: list[str] | None) -> bool:
    """Whether no answer could share a word with these references, though they are not blank."""
    if not references or any(map(_IN_WORD.search, references)):
        return False
    return any(map(str.strip, references))


def _as_words(text: str) -> str:
    return " ".join(symbol.encode("utf-8", "surrogatepass").hex() for symbol in symbols(text))


METRICS = [
    Metric(base + suffix, partial(_compute, base, tokeniser), has_baseline=True)
    for base in (kind + part for kind in KINDS for part in ("", "_recall", "_precision"))
    for suffix, tokeniser in {"": "unicode", **{f"@{name}": name for name in TOKENISERS}}.items()
]
