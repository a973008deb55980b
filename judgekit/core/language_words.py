"""The words for yes, no, negation and the like, which `prompts/words.yaml` lists by language."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import yaml

_ARABIC_YEH_AND_KAF = str.maketrans("\u06cc\u06a9", "\u064a\u0643")


@cache
def _by_language() -> dict[str, dict[str, str]]:
    text = (files("judgekit.prompts") / "words.yaml").read_text(encoding="utf-8")
    # This loader keeps every value as text. The usual one reads yes and no as booleans.
    found: dict[str, dict[str, str]] = yaml.load(
        text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    )
    return found


@cache
def words_for(*meanings: str) -> frozenset[str]:
    """Every language's words with these meanings, case-folded, in each way of encoding them."""
    lists = (words.get(meaning, "") for words in _by_language().values() for meaning in meanings)
    listed = {word.strip().casefold() for word in ",".join(lists).split(",")} - {""}
    decomposed = {unicodedata.normalize("NFD", word) for word in listed}
    return frozenset(listed | decomposed | {w.translate(_ARABIC_YEH_AND_KAF) for w in listed})


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words or phrases, where it is not the start of a longer word."""
    longest_first = "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))
    loose = longest_first.replace("'", "['’]").replace("\u200c", "[\u200c ]?").replace("\\ ", " +")
    return rf"(?:{loose})(?![^\W_])"


@cache
def pattern(template: str) -> re.Pattern[str]:
    """A pattern that ignores case, in which `@yes` stands for any of the words with that meaning.

    These patterns are long, so each is compiled when it is first needed.
    """
    return re.compile(re.sub(r"@(\w+)", lambda found: any_of(words_for(found[1])), template), re.I)


def has_word(text: str, *meanings: str) -> bool:
    return any(pattern(rf"(?<![^\W_])@{meaning}").search(text) for meaning in meanings)
