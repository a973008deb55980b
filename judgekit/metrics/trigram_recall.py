"""The share of a reference's character trigrams that the answer has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from judgekit.metrics.measured import Floats, Measured, ratio
from judgekit.metrics.metric import Answered, Metric
from judgekit.metrics.tokenisers import chunks, symbols, words

_ACCENT = re.compile("[\u0300-\u036f]")
# Unicode has fewer than 2**18 letters and symbols. Three of them and the number of their pair
# then fit one 63-bit key.
_CODE_BITS = 18
_BLOCK_PAIRS = 512


class _Speller(dict[bytes, str]):
    """Spells a text in numbered characters. Each distinct chunk is normalised once."""

    def __init__(self) -> None:
        self._code = defaultdict[str, str](map(chr, count()).__next__).__getitem__
        self._space = self._code(" ")

    def __missing__(self, chunk: bytes) -> str:
        text = unicodedata.normalize("NFD", chunk.decode("utf-8", "surrogatepass"))
        return self.setdefault(chunk, self._coded(words(_ACCENT.sub("", text))))

    def _coded(self, tokens: list[str]) -> str:
        return "".join(map(self._code, "".join(token + " " for token in tokens)))

    def spell(self, text: str) -> str:
        coded = "".join(map(self.__getitem__, chunks(text))) or self._coded(symbols(text))
        return self._space + coded


def trigram_recall(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
    """Each answer's best recall over its references. A repeated trigram counts each time.

    Texts are in lower case, without accents, with one space between words and at each end.
    """
    answers = [text for text, options in zip(predictions, references, strict=True) for _ in options]
    golds = [text for options in references for text in options]
    speller, recalls = _Speller(), np.empty(len(golds))
    for start in range(0, len(golds), _BLOCK_PAIRS):
        block = slice(start, start + _BLOCK_PAIRS)
        spelt = {text: speller.spell(text) for text in {*answers[block], *golds[block]}}
        answer, gold = (_keys([spelt[text] for text in side[block]]) for side in (answers, golds))
        recalls[block] = _recalls(answer, gold, len(golds[block]))
    pair_counts = np.fromiter(map(len, references), np.int64, len(references))
    return np.maximum.reduceat(recalls, pair_counts.cumsum() - pair_counts)


def _keys(texts: list[str]) -> NDArray[np.int64]:
    """One integer for each trigram, with the number of its text in the high bits."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    owner = np.repeat(np.arange(len(texts), dtype=np.int64), list(map(len, texts)))
    keys = ((owner[:-2] << _CODE_BITS | codes[:-2]) << _CODE_BITS | codes[1:-1]) << _CODE_BITS
    in_one_text: NDArray[np.int64] = (keys | codes[2:])[owner[:-2] == owner[2:]]
    return in_one_text


def _recalls(answer: NDArray[np.int64], gold: NDArray[np.int64], pairs: int) -> Floats:
    answer.sort()
    trigrams, in_gold = np.unique(gold, return_counts=True)
    in_answer = answer.searchsorted(trigrams, "right") - answer.searchsorted(trigrams, "left")
    pair = trigrams >> 3 * _CODE_BITS
    shared = np.bincount(pair, np.minimum(in_answer, in_gold), pairs)
    return ratio(shared.astype(np.float64), np.bincount(pair, in_gold, pairs).astype(np.float64))


def _compute(rows: Answered) -> Measured:
    recalls = trigram_recall(rows["prediction"], rows["references"])
    return Measured.mean(recalls, "tok:unicode|norm:casefold+persian+no-accents|refs:best")


METRICS = [Metric("trigram_recall", _compute)]
