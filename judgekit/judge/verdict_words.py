"""Reading one verdict word or grade at a given place in a reply."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from judgekit.core.language_words import any_of, pattern, words_for

NOTHING = re.compile(r"[\W_]*")

_QUOTES = "\"'“”„‘’«»‹›"
_OPENERS = rf"\s{_QUOTES}(\[{{（【_#=¡•→⇒"
_OPENING = rf"(?:[{_OPENERS}]|(?<=[\n ])- (?!\d)|(?<=\n)[->] )*(?:(?:answer|output|response) +\(?)?"
_CLOSERS = rf" {_QUOTES})\]）】_"
_NUMBER = rf"(?P<word>-?\d+)(?:\.0+)?(?:[({_CLOSERS}]*(?:[/／⁄]|@out_of) *(?P<top>\d+)(?:\.0+)?)?"
_CLOSING = re.compile(rf"[{_CLOSERS}]*")
# What may follow a verdict: nothing, or punctuation that does not carry the verdict on.
_CLEAN_BREAK = re.compile(r"\r?\n|$|==|\[/|[.!。！}](?![\d.])|[,;:(|،؛，；（–—-](?! *\d)")


@dataclass(frozen=True, slots=True)
class Statement:
    """A place where the reply states a verdict. `word` is None if it is not a valid one."""

    word: str | None
    start: int
    position: int
    end: int
    reason: str | None = None
    """Only a JSON object has a reason of its own."""


def is_numeric(words: Collection[str]) -> bool:
    return all(word.removeprefix("-").isdecimal() for word in words)


@cache
def spellings(*words: str) -> dict[str, str]:
    """From each case-folded way to write a verdict to the rubric's word.

    If the rubric has one word for yes and one for no, their translations count too.
    """
    own = {word.casefold(): word for word in words}
    yes, no = ([own[key] for key in own if key in words_for(side)] for side in ("yes", "no"))
    if len(yes) != 1 or len(no) != 1:
        return own
    return dict.fromkeys(words_for("yes"), yes[0]) | dict.fromkeys(words_for("no"), no[0]) | own


def is_yes_or_no(words: Collection[str]) -> bool:
    return len(words) == 2 and {"yes", "no"} <= spellings(*words).keys()


def read_word(text: str, words: Collection[str], start: int, after: int) -> Statement:
    """The statement whose marker runs from `start` to `after`."""
    found = _word_pattern(*words).match(text, after)
    if not found:
        return Statement(None, start, after, after)
    if is_numeric(words):
        on_scale = not found["top"] or _integer(found["top"]) == str(max(map(int, words)))
        word = _integer(found["word"]) if on_scale else None
    else:
        written = found["word"].casefold()
        word = spellings(*words).get(written) or spellings(*words).get(" ".join(written.split()))
    return Statement(word if word in words else None, start, found.start("word"), found.end())


def stands_alone(text: str, words: Collection[str], start: int, after: int) -> Statement:
    """As `read_word`, but invalid where the text runs on: `3-4`, `no doubt`, `yes, but`."""
    found = read_word(text, words, start, after)
    closing = _CLOSING.match(text, found.end)
    end = closing.end() if closing else found.end
    rest = text[end:].partition("\n")[0]
    # On a line below its marker, `1. The summary` is the start of a list.
    is_list = "\n" in text[after : found.position] and start < after and re.search(r"\w", rest)
    runs_on = text[found.end : end + 2].startswith("-") and rest[1:2].isalpha()
    is_hedged = rest and (
        pattern(r"\W*@hedge").match(rest) or whole(rest.lstrip(",;.|،-> "), words).word
    )
    if not _CLEAN_BREAK.match(text, end) or is_hedged or is_list or runs_on:
        return Statement(None, start, found.position, end)
    return Statement(found.word, start, found.position, end)


def whole(text: str, words: Collection[str]) -> Statement:
    """The statement of a text that is a verdict and nothing else."""
    found = read_word(text, words, 0, 0)
    return found if NOTHING.fullmatch(text, found.end) else Statement(None, 0, 0, 0)


@cache
def _word_pattern(*words: str) -> re.Pattern[str]:
    if is_numeric(words):
        return pattern(_OPENING + _NUMBER)
    return re.compile(f"{_OPENING}(?P<word>{any_of({*words, *spellings(*words)})})", re.I)


def _integer(digits: str) -> str | None:
    """The number in ASCII digits, whatever the script."""
    return str(int(digits)) if len(digits) < 10 else None
