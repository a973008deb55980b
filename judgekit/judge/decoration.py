"""Blanking out what only decorates a verdict: emphasis, emoji, LaTeX, tags and odd spaces."""

import re
from collections.abc import Collection

import regex

from judgekit.core.language_words import words_for

# A question mark drawn as an emoji still expresses doubt, so it stays.
_MARKS = regex.compile(
    r"[[*`$\t\p{Zs}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}"
    r"✓✗✘☐★☆\ufe0e\ufe0f\u20e3"
    r"\u200b\u200d\u200e\u200f\u061c\u202a-\u202e\u2060\u2066-\u2069\ufeff]--[ ❓❔⁉]]"
    r"|\\[()\[\]]|&nbsp;|:[a-z]+_[a-z_]+:|<\|\w+\|>|(?<!<s>.*)</s>\s*$",
    regex.VERSION1,
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in (*range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B))}
_LATEX = re.compile(r"\\(?:boxed|fbox|text\w*|math\w+|emph|underline) *\{([^{}]*)\}")
_TAG = re.compile(r"<(/?)([^\W\d][\w-]*)(?: +[\w-]+=[^<>\n]*)? */?>")
_ANGLED = re.compile(r"<+(\w+)>+")
_STRUCK_OUT = ("s", "del", "strike")
_BLOCKS = ("br", "p", "div", "li", "reason", "explanation")
_DEEPEST_LATEX = 4


def undecorated(reply: str, words: Collection[str]) -> str:
    """The reply with spaces in place of decoration, so that every position stays the same.

    `<verdict>` becomes ` verdict:`. A symbol that is one of the rubric's `words` is kept.
    """
    kept = "".join(words)
    text = _MARKS.sub(lambda found: found[0] if found[0] in kept else " " * len(found[0]), reply)
    text = text if text.isascii() or not kept.isascii() else text.translate(_FULL_WIDTH)
    for _ in range(_DEEPEST_LATEX if "\\" in text else 0):
        text = _LATEX.sub(_contents, text)
    if "<" not in text:
        return text
    closed = {found[2].casefold() for found in _TAG.finditer(text) if found[1]} | {"br"}
    return _ANGLED.sub(_contents, _TAG.sub(lambda found: _without_tag(found, closed), text))


def _contents(found: re.Match[str]) -> str:
    return (" " * (found.start(1) - found.start()) + found[1]).ljust(len(found[0]))


def _without_tag(tag: re.Match[str], closed: set[str]) -> str:
    name = tag[2].casefold()
    if name not in closed or name in _STRUCK_OUT:
        return tag[0]
    if re.split("[_-]", name)[-1] in words_for("verdict", "score"):
        shown = "\n" if tag[1] else f" {tag[2]}:"
    else:
        shown = "\n" if name in _BLOCKS else ""
    return shown.ljust(len(tag[0]))
