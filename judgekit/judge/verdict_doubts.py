"""Why a verdict that is clearly written may still not count: the judge withdrew it, used another
scale, or graded only a part."""

import re
from collections.abc import Collection, Iterator, Sequence

from judgekit.core.language_words import pattern_for
from judgekit.judge.verdict_words import Statement, is_numeric, is_yes_or_no, stands_alone, whole

_START = r"(?<![^\W_])"
_LABEL = re.compile(_START + pattern_for("verdict", "score"), re.I)
_SENTENCE = re.compile(r"(?:[^\n.!?。؟]|\.(?=\d))+")
_QUOTATION = re.compile(r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|^ *>.*', re.M)
_RETHINK = re.compile(rf"[\W_]*(?:\w+, +)?{pattern_for('rethink')}", re.I)
_PAUSE = re.compile(rf" *(?:$|[,:;،…–—-]|I\b|{pattern_for('yes', 'no')})", re.I)
_RETRACT = re.compile(_START + pattern_for("retract"), re.I)
_FAULTY = re.compile(_START + pattern_for("faulty"), re.I)
_OVERALL = pattern_for("overall")
_SUMS_UP = re.compile(
    rf"(?:^|[\n.!?])[\W_]{{0,9}}{_OVERALL}|{_START}{_OVERALL}[ _]*\w*[\W_]*$", re.I
)
_HEADING = re.compile(r"[^\w\n]*\n\W*+(?:\w++[^\w\n.!?]*){1,4}(?:[:\n]|$)")

_N = r"(?<![\d.])\d{1,3}(?!\d)"
_TO = rf"(?:[-–—]|{pattern_for('to')})"
_RANGE = rf"(?P<low>{_N})(?: *\([^()\n]*\))? *{_TO} *(?P<top>{_N})"
_SCALE, _OUT_OF = pattern_for("scale"), rf"(?:[/／]|{_START}{pattern_for('out_of')})"
_NAMES_SCALE = re.compile(rf'{_SCALE}|max|out_?of|"range')
_SCALES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?<![\w-]){_SCALE}[^\d\n.]{{0,16}}{_RANGE}",
        rf"{_RANGE}[ -]*(?:\w+[ -])?{_SCALE}",
        rf"{_START}{_SCALE}\W*(?:(?:{_TO}|{_OUT_OF}) *)?(?P<top>{_N})(?= *(?:[,;:)}}\n]|\.?$))",
        rf"(?<![\d–-])(?P<top>{_N})[ -]p\w+[ -]{_SCALE}",
        rf"{_START}(?:max(?:imum)?[ _]?(?:{pattern_for('score')}|points|value|possible)?|out_?of)"
        rf"[\"']? *[:=] *[\"']?(?P<top>{_N})",
        rf"\"(?:scale|range)\": *\[(?P<low>{_N}), *(?P<top>{_N})\]",
    )
]
# These state a scale only when they stand directly beside the grade.
_SCALES_BESIDE = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"[\W_]*(?:\w+ )?{_RANGE} *(?:[)\]]|\.?$)",
        rf"[\W_]*(?:{_OUT_OF}|max\w*\.?)(?: [^\W\d]+){{0,3}}? *(?P<top>{_N})(?! *[^\W\d_p])",
        rf"[\W_]*(?:\w+ )?(?P<top>{_N}) *(?:=|is|being) *(?:the )?(?:best|highest|max|perfect)",
    )
]
_FRACTION = re.compile(rf"(?P<grade>{_N}) *{_OUT_OF} *(?P<top>5|10|20|100)(?! *[\w/])", re.I)


def is_withdrawn(text: str, found: Statement, words: Collection[str]) -> bool:
    """Whether what follows the verdict takes it back, doubts it or gives another."""
    for sentence in _SENTENCE.findall(_QUOTATION.sub(" ", text[found.end :])):
        other = stands_alone(sentence, words, 0, 0).word if is_yes_or_no(words) else None
        # "Note" is French for a grade, but in English it opens a remark.
        labels = {label.casefold() for label in _LABEL.findall(sentence)} - {"note", "nota"}
        is_about_verdict = labels or re.search(
            r"\b(?:cette|ma|la|esa|mi) not[ea]\b", sentence, re.I
        )
        if (
            _rethinks(sentence)
            or _RETRACT.search(sentence)
            or (is_about_verdict and _FAULTY.search(sentence))
            or other not in (None, found.word)
        ):
            return True
    last_line = text[found.end :].rstrip().partition("\n")[2].rpartition("\n")[2]
    return whole(last_line, words).word not in (None, found.word)


def is_on_another_scale(text: str, found: Statement, words: Collection[str]) -> bool:
    """Whether the reply describes a scale whose ends are not the rubric's."""
    if not is_numeric(words):
        return False
    low, top = min(map(int, words)), max(map(int, words))
    return any(
        int(scale["top"]) != top or int(scale.groupdict().get("low") or low) != low
        for scale in _stated_scales(text, found)
    )


def is_part_score(text: str, statements: Sequence[Statement], words: Collection[str]) -> bool:
    """Whether the last of several different verdicts is about one part, and not the whole."""
    last = statements[-1]
    earlier = [found for found in statements if found.word not in (None, last.word)]
    if not earlier:
        return False
    between = text[statements[-2].end : last.start]
    if (
        _SUMS_UP.search(between)
        or re.search(_START + _OVERALL, text[last.start : last.position], re.I)
        or _RETRACT.search(between)
        or any(map(_rethinks, _SENTENCE.findall(between)))
    ):
        return False
    if is_numeric(words):
        is_named = "(" in text[last.start : last.position]
        return bool(between.strip()) or is_named or last.reason is not None
    return bool(text[: earlier[0].start].strip() and _HEADING.match(between))


def _rethinks(sentence: str) -> bool:
    """A single word needs a pause after it: "Wait, no" rethinks, and "Wait times" does not."""
    found = _RETHINK.match(sentence)
    return found is not None and (
        " " in found[0].rpartition(",")[2].strip() or bool(_PAUSE.match(sentence, found.end()))
    )


def _stated_scales(text: str, found: Statement) -> Iterator[re.Match[str]]:
    for pattern in _SCALES if _NAMES_SCALE.search(text.casefold()) else ():
        yield from pattern.finditer(text)
    after = text[found.end :].lstrip().partition("\n")[0]
    in_marker = "".join(text[found.start : found.position].partition("(")[1:])
    for pattern in _SCALES_BESIDE:
        yield from filter(None, map(pattern.match, (after, in_marker)))
    for fraction in _FRACTION.finditer(text):
        if str(int(fraction["grade"])) == found.word:
            yield fraction
