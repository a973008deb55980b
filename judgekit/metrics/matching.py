"""Exact match and token F1, for short answers."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from judgekit.metrics.measured import Measured
from judgekit.metrics.metric import Answered, Metric
from judgekit.metrics.tokenisers import Tokeniser, words

ARTICLES = {
    "en": ("a", "an", "the"),
    "fr": ("un", "une", "des", "le", "la", "les", "l"),
}

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def answer_words(language: str | None) -> Tokeniser:
    """Unicode words without the language's articles."""
    articles = ARTICLES.get(language or "", ())

    def tokenise(text: str) -> list[str]:
        # An answer that is all article ("un") or all symbols ("+") must not equal an empty one.
        every = words(text)
        return [word for word in every if word not in articles] or every or text.split()

    return tokenise


def _published_words(articles: str) -> Tokeniser:
    """SQuAD's recipe: lower case, ASCII punctuation deleted, articles dropped."""
    article = re.compile(rf"\b(?:{articles})\b")
    return lambda text: article.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


PUBLISHED_NORMALISERS: dict[str, Tokeniser] = {
    "squad": _published_words("a|an|the"),
    "frenchbench": _published_words("un|une|des|le|la|les"),
}


def exact_match(prediction: str, references: Sequence[str], tokenise: Tokeniser) -> float:
    return float(tokenise(prediction) in map(tokenise, references))


def token_f1(prediction: str, references: Sequence[str], tokenise: Tokeniser) -> float:
    answer = Counter(tokenise(prediction))

    def f1(gold: Counter[str]) -> float:
        total = answer.total() + gold.total()
        return 2 * (answer & gold).total() / total if total else 1.0

    return max(f1(Counter(tokenise(reference))) for reference in references)


def is_included(prediction: str, references: Sequence[str]) -> float:
    """FrenchBench's trivia check: a reference is a case-sensitive substring of the answer."""
    return float(any(reference in prediction for reference in references))


def _compute(score: Callable[..., float], rows: Answered) -> Measured:
    language = rows.info.language
    tokenise, articles = answer_words(language), language if language in ARTICLES else "kept"
    values = map(partial(score, tokenise=tokenise), rows["prediction"], rows["references"])
    return Measured.mean(np.array([*values]), f"tok:unicode|articles:{articles}|refs:best")


METRICS = [
    *(Metric(score.__name__, partial(_compute, score)) for score in (exact_match, token_f1)),
    *(
        Metric.of_each_answer(
            f"{score.__name__}@{paper}", partial(score, tokenise=words), f"norm:{paper}|refs:best"
        )
        for score in (exact_match, token_f1)
        for paper, words in PUBLISHED_NORMALISERS.items()
    ),
    Metric.of_each_answer("is_included", is_included, "refs:best"),
]
