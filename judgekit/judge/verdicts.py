"""The one verdict parser. It declines when in doubt: a reply can be asked for again, but a
misread one becomes a wrong number."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

Format = Literal["labelled", "leading", "result", "brackets", "bare", "output"]

# Emphasis and direction marks. Each becomes one space, so that positions hold.
_DECORATION = re.compile("[*`\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff]")
_QUOTES = "\"'“”‘’«»"
_OPENING = rf"[\s{_QUOTES}(\[_#]*(?:(?:answer|output|response) +\(?)?"
_NUMBER = r"(?P<word>-?\d+)(?:\.0+)?(?:[ ()\]]*(?:/|out of) *(?P<top>\d+))?"
_CLOSING = re.compile(rf"[ \t{_QUOTES})\]_]*")
# What may follow a verdict: nothing, or punctuation that does not carry the verdict on.
_CLEAN_BREAK = re.compile(r"\r?\n|$|[.!。}](?![\d.])|[,;:(–—-](?! *\d)")
_HEDGE = re.compile(r"\W*(?:or|and no|but|maybe|partial(?:ly)?|partly|wait)\b", re.I)
_NOTHING = re.compile(r"[\W_]*")
_SENTENCE_START = re.compile(
    r"(?:^|[\n.!?,:;{…])[\W_]*(?:(?:so|thus|therefore|my|the|final|overall) +)*$", re.I
)
_JSON_START = re.compile(r'\{\s*"')
_RESULT = re.compile(r"\[ *RESULT *\] *:?")
_BRACKETS = re.compile(r"\[\[([^\[\]\n]{1,30})\]\]")
_BETTER_OUTPUT = re.compile(r"\bOutput \((\w)\) +is +(?:\w+ly +|the +)?better", re.I)
_ONLY_OUTPUT = re.compile(r"\W*Output \((\w)\)[\s.]*", re.I)


@dataclass(frozen=True, slots=True)
class Verdict:
    word: str
    """As the rubric spells it."""
    reason: str
    position: int
    """Where the word starts in the reply."""


@dataclass(frozen=True, slots=True)
class _Statement:
    """A place where the reply states a verdict, valid (`word`) or not (None)."""

    word: str | None
    start: int
    position: int
    end: int
    reason: str | None = None


def parse_verdict(
    reply: str, words: Collection[str], form: Format = "labelled", *, cut_off: bool = False
) -> Verdict | None:
    """The verdict among `words` that a reply, without its reasoning, gives; None if in doubt."""
    text = _DECORATION.sub(" ", reply)
    found: _Statement | None
    if form == "leading":
        opening = _stands_alone(text, words, 0, 0)
        found = None if cut_off and not re.search(r"\w\W", text[opening.end :]) else opening
    elif form == "labelled":
        found = _labelled(reply, text, words, cut_off)
    else:
        # What was cut off might have been another digit, or another verdict.
        found = None if cut_off else _unanimous(_marked(text, words, form))
    if found is None or found.word is None:
        return None
    reason = found.reason
    if reason is None:
        is_last = _NOTHING.fullmatch(text, found.end)
        reason = reply[: found.start].rstrip("*#_ \t\r\n") if is_last else reply
    return Verdict(found.word, reason.strip(), found.position)


def _read_word(text: str, words: Collection[str], start: int, after: int) -> _Statement:
    """The statement whose marker runs from `start` to `after`."""
    found = _word_pattern(*words).match(text, after)
    if not found:
        return _Statement(None, start, after, after)
    if is_numeric(words):
        on_scale = not found["top"] or _integer(found["top"]) == str(max(map(int, words)))
        word = _integer(found["word"]) if on_scale else None
    else:
        word = next((w for w in words if w.casefold() == found["word"].casefold()), None)
    return _Statement(word if word in words else None, start, found.start("word"), found.end())


@cache
def _word_pattern(*words: str) -> re.Pattern[str]:
    spellings = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    value = _NUMBER if is_numeric(words) else rf"(?P<word>{spellings})(?!\w)"
    return re.compile(_OPENING + value, re.I)


def is_numeric(words: Collection[str]) -> bool:
    return all(word.removeprefix("-").isdecimal() for word in words)


def _integer(digits: str) -> str | None:
    """In ASCII, whatever the script."""
    return str(int(digits)) if len(digits) < 10 else None


def _stands_alone(text: str, words: Collection[str], start: int, after: int) -> _Statement:
    """As `_read_word`, but invalid where the text runs on: `3-4`, `no doubt`, `yes, but`."""
    found = _read_word(text, words, start, after)
    closing = _CLOSING.match(text, found.end)
    end = closing.end() if closing else found.end
    rest = text[end:].partition("\n")[0]
    # On a line below its marker, `1. The summary` is the start of a list.
    is_list = "\n" in text[after : found.position] and start < after and re.search(r"\w", rest)
    runs_on = text[found.end : end + 2].startswith("-") and rest[1:2].isalpha()
    is_hedged = _HEDGE.match(rest) or _whole(rest.lstrip(",;. "), words).word
    if not _CLEAN_BREAK.match(text, end) or is_hedged or is_list or runs_on:
        return _Statement(None, start, found.position, end)
    return _Statement(found.word, start, found.position, end)


def _labelled(reply: str, text: str, words: Collection[str], cut_off: bool) -> _Statement | None:
    """JSON, `Verdict: yes` or `Score: 4`; else the verdict alone, or an opening yes or no."""
    labels = ("score", "rating", "verdict") if is_numeric(words) else ("verdict",)
    statements = []
    for start, end, fields in _json_objects(reply):
        before, after = text[:start], text[end:]
        if cut_off and not before.strip() and not after.strip():
            cut_off = False  # One whole object leaves nothing to come.
        is_quotation = re.search(r"\w[^\n]*\Z", before) and not _NOTHING.fullmatch(after)
        if not is_quotation and (label := next((key for key in labels if key in fields), None)):
            value, reason = fields[label], fields.get("reason")
            spelt = str(value) if type(value) in (str, int, float) else ""
            key = list(re.finditer(rf'"{label}"\s*:\s*"?', reply[start:end], re.I))
            position = start + (key[-1].end() if key else 0)
            word = _whole(spelt, words).word
            statements.append(
                _Statement(word, start, position, end, reason if isinstance(reason, str) else "")
            )
        text = before + "~" * (end - start) + after
    if cut_off:
        return None
    for marker in re.finditer(rf"(?<![^\W_])(?:{'|'.join(labels)})([\"']?)[ _]*[:：]", text, re.I):
        found = _stands_alone(text, words, marker.start(), marker.end())
        if marker[1] or not _is_quoted(text, found):
            statements.append(found)
    is_yes_no = {word.casefold() for word in words} == {"yes", "no"}
    opening = _stands_alone(text, words, 0, 0) if is_yes_no else _whole(text, words)
    statements += [opening] if opening.word else []
    return _final(text, sorted(statements, key=lambda found: found.start)) if statements else None


def _json_objects(reply: str) -> Iterator[tuple[int, int, dict[str, object]]]:
    end = 0
    for opening in _JSON_START.finditer(reply):
        if opening.start() < end:
            continue
        try:
            fields, end = json.JSONDecoder(strict=False).raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            continue
        yield opening.start(), end, {key.casefold(): value for key, value in fields.items()}


def _is_quoted(text: str, found: _Statement) -> bool:
    """Whether the judge is citing a grade that the answer gave itself."""
    line = text[: found.start].rpartition("\n")[2]
    if line.lstrip().startswith(">"):
        return True
    is_open = line.count('"') % 2 or line.count("“") > line.count("”") or "«" in line[-3:]
    return bool((is_open or line.endswith(("'", "‘"))) and re.search(r"\w", line))


def _final(text: str, statements: list[_Statement]) -> _Statement | None:
    """The last statement, unless it reads as an aside or, differing from another, a part-score."""
    last = statements[-1]
    line = text[: last.start].rpartition("\n")[2]
    is_prominent = (_SENTENCE_START.search(line[-80:]), _NOTHING.fullmatch(text, last.end))
    enough = any if _unanimous(statements) else all
    return last if _NOTHING.fullmatch(line) or enough(is_prominent) else None


def _unanimous(statements: list[_Statement]) -> _Statement | None:
    return statements[-1] if len({found.word for found in statements}) == 1 else None


def _whole(text: str, words: Collection[str]) -> _Statement:
    found = _read_word(text, words, 0, 0)
    return found if _NOTHING.fullmatch(text, found.end) else _Statement(None, 0, 0, 0)


def _marked(text: str, words: Collection[str], form: Format) -> list[_Statement]:
    if form == "bare":
        return [_whole(text, words)]
    if form == "result":
        return [_stands_alone(text, words, *marker.span()) for marker in _RESULT.finditer(text)]
    if form == "output" and (only := _ONLY_OUTPUT.fullmatch(text)):
        matches = [only]
    else:
        matches = list((_BETTER_OUTPUT if form == "output" else _BRACKETS).finditer(text))
    return [
        _Statement(_whole(found[1], words).word, found.start(), found.start(1), found.end())
        for found in matches
    ]
