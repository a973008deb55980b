"""Why a verdict that is clearly written may still not count: the judge withdrew it, used another
scale, or graded only a part."""

import re
from collections.abc import Collection, Iterator, Sequence

from judgekit.core.language_words import pattern_for, words_for
from judgekit.judge.verdict_words import (
    NOTHING,
    Statement,
    is_numeric,
    is_yes_or_no,
    stands_alone,
    whole,
)

_START = r"(?<![^\W_])"
_LABEL = re.compile(_START + pattern_for("verdict", "score"), re.I)
_SENTENCE = re.compile(r"(?:[^\n.!?。؟]|\.(?=\d))+")
_QUOTATION = re.compile(r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|^ *>.*', re.M)
_RETHINK = re.compile(rf"[\W_]*(?:\w+, +)?{pattern_for('rethink')}", re.I)
_PAUSE = re.compile(
    rf" *(?:$|[,:;،…–—-]|(?:I|the|it|this|that|there)\b|{pattern_for('yes', 'no')})", re.I
)
_RETRACT = re.compile(_START + pattern_for("retract"), re.I)
_FAULTY = re.compile(_START + pattern_for("faulty"), re.I)
_UNDO = re.compile(_START + pattern_for("undo"), re.I)
_JUDGE = re.compile(_START + pattern_for("judge"), re.I)
_THAT_GRADE = re.compile(r"\b(?:cette|ma|la|esa|mi|diese|die) not[ea]\b", re.I)
_REJECTS = re.compile(rf"\W*{pattern_for('that')} +{pattern_for('wrong', 'faulty')}", re.I)
_FINAL_ANSWER = re.compile(r"\W*(?:final|revised)(?: answer| decision)? *[:–—-]", re.I)
_OVERALL = pattern_for("overall")
_SUMS_UP = re.compile(rf"(?:^|[\n.!?])[\W_]{{0,9}}{_OVERALL}", re.I)
_NAMES_WHOLE = re.compile(rf"{_START}{_OVERALL}[ _]*\w*[\W_]*$", re.I)
_LONE_NUMBER = re.compile(r"[ \d.,/]+(?:\n|$)")
_HEADING = re.compile(r"[^\w\n]*\n\W*+(?:\w++[^\w\n.!?]*){1,4}(?:[:\n]|$)")

_N = r"(?<![\d.])\d{1,3}(?!\d)"
_TO = rf"(?:[-–—]|{pattern_for('to')})"
_RANGE = rf"(?P<low>{_N})(?: *\([^()\n]*\))? *{_TO} *(?P<top>{_N})"
_SCALE, _OUT_OF = pattern_for("scale"), rf"(?:[/／]|{_START}{pattern_for('out_of')})"
_NAMES_SCALE = re.compile(rf'{_SCALE}|max|out.?of|"range|"total|10')
_TEN = re.compile(_START + pattern_for("ten"), re.I)
_SCALES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?<![\w-]){_SCALE}[^\d\n.]{{0,16}}{_RANGE}",
        rf"{_RANGE}[ -]*(?:\w+[ -])?{_SCALE}",
        rf"{_START}{_SCALE}\W*(?:(?:{_TO}|{_OUT_OF}) *)?(?P<top>{_N})(?= *(?:[,;:)}}\n]|\.?$))",
        rf"(?<![\d–-])(?P<top>{_N})[ -]p\w+[ -]{_SCALE}",
        rf"{_START}(?:max(?:imum)?[ _]?(?:{pattern_for('score')}|points|value|possible)?|out_?of)"
        rf"[\"']? *[:=>] *[\"']?(?P<top>{_N})",
        rf"\"total\": *(?P<top>{_N})",
        rf"\"min\w*\": *(?P<low>{_N}),\s*\"max\w*\": *(?P<top>{_N})",
        r"(?<!\d )\bout of (?P<top>5|10|20|100)(?! *[\w%]|[.,]\d)",
        rf"(?<![\d.,–-])(?:(?P<low>[01])|one|zero) *(?:{_TO}|and) *"
        r"(?P<top>10|100)(?! *[\w%]|[.,]\d)",
        r"(?P<top>10|100) *(?:=|is|being) *(?:the )?(?:best|highest|max|perfect)",
        rf"\"(?:scale|range)\": *\[(?P<low>{_N}), *(?P<top>{_N})\]",
    )
]
# These state a scale only when they stand directly beside the grade.
_SCALES_BESIDE = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"[\W_]*(?:\w+ )?{_RANGE} *(?:[)\]]|\.?$)",
        rf"[\W_]*(?:{_OUT_OF}|max\w*\.?)(?: [^\W\d]+){{0,3}}? *(?P<top>{_N})(?! *[^\W\d_p])",
    )
]
_FRACTION = re.compile(rf"(?P<grade>{_N}) *{_OUT_OF} *(?P<top>5|10|20|100)(?! *[\w/])", re.I)


def is_withdrawn(text: str, found: Statement, words: Collection[str]) -> bool:
    """Whether what follows the verdict takes it back, doubts it or gives another."""
    after = _QUOTATION.sub(" ", text[found.end :])
    sentences = [one for one in _SENTENCE.findall(after) if not NOTHING.fullmatch(one)]
    # After a no, "That is wrong" speaks of the answer, and agrees with the verdict.
    is_no = str(found.word).casefold() in words_for("no")
    if sentences and not is_no and _REJECTS.match(sentences[0]):
        return True
    last_line = after.rstrip().partition("\n")[2].rpartition("\n")[2]
    others = [whole(last_line, words).word]
    for sentence in sentences:
        if _takes_back(sentence):
            return True
        if final := _FINAL_ANSWER.match(sentence):
            others.append(stands_alone(sentence, words, 0, final.end()).word or "unclear")
        elif is_yes_or_no(words):
            others.append(stands_alone(sentence, words, 0, 0).word)
    return any(other not in (None, found.word) for other in others)


def is_on_another_scale(reply: str, text: str, found: Statement, words: Collection[str]) -> bool:
    """Whether the reply describes a scale whose ends are not the rubric's.

    `text` is the reply without decoration. The reply itself may have the scale in a tag.
    """
    if not is_numeric(words):
        return False
    low, top = min(map(int, words)), max(map(int, words))
    return any(
        int(scale["top"]) != top or int(scale.groupdict().get("low") or low) != low
        for scale in _stated_scales(reply, text, found)
    )


def is_part_score(text: str, statements: Sequence[Statement], words: Collection[str]) -> bool:
    """Whether the last of several different verdicts is about one part, and not the whole."""
    last = statements[-1]
    earlier = [
        found
        for found in statements
        if found.word != last.word and (found.word or _LONE_NUMBER.match(text, found.position))
    ]
    if not earlier:
        return False
    between = text[statements[-2].end : last.start]
    heading = _HEADING.match(between)
    if (
        _NAMES_WHOLE.search(text[last.start : last.position])
        or _NAMES_WHOLE.search(between[-40:].rpartition("\n")[2])
        or _SUMS_UP.search(heading[0] if heading else between)
        or any(map(_takes_back, _SENTENCE.findall(between)))
    ):
        return False
    if is_numeric(words):
        is_named = "(" in text[last.start : last.position]
        return bool(between.strip()) or is_named or last.reason is not None
    return bool(heading and text[: earlier[0].start].strip())


def _takes_back(sentence: str) -> bool:
    # "Note" is French for a grade, but in English it opens a remark.
    labels = {label.casefold() for label in _LABEL.findall(sentence)} - {"note", "nota"}
    is_about_verdict = labels or _THAT_GRADE.search(sentence)
    return bool(
        _rethinks(sentence)
        or _RETRACT.search(sentence)
        or (is_about_verdict and _FAULTY.search(sentence))
        or (_UNDO.search(sentence) and (len(sentence.split()) <= 3 or _JUDGE.search(sentence)))
    )


def _rethinks(sentence: str) -> bool:
    """A single word needs a pause after it: "Wait, no" rethinks, and "Wait times" does not."""
    found = _RETHINK.match(sentence)
    return found is not None and (
        " " in found[0].rpartition(",")[2].strip() or bool(_PAUSE.match(sentence, found.end()))
    )


def _stated_scales(reply: str, text: str, found: Statement) -> Iterator[re.Match[str]]:
    prose = _TEN.sub("10", f"{text}\n{reply}" if "<" in reply else text)
    for pattern in _SCALES if _NAMES_SCALE.search(prose.casefold()) else ():
        yield from pattern.finditer(prose)
    after = _TEN.sub("10", text[found.end :].lstrip().partition("\n")[0])
    in_marker = "".join(text[found.start : found.position].partition("(")[1:])
    for pattern in _SCALES_BESIDE:
        yield from filter(None, map(pattern.match, (after, in_marker)))
    for fraction in _FRACTION.finditer(text):
        if str(int(fraction["grade"])) == found.word:
            yield fraction
