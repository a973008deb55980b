"""Blanking out what only decorates a verdict: emphasis, emoji, LaTeX, tags and odd spaces."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache

import regex

from judgekit.core.language_words import any_of, words_for
from judgekit.judge.verdict_words import is_numeric

# Symbols and brackets. A sign or a question mark drawn as an emoji has a meaning, so it stays.
_SYMBOL = regex.compile(
    r"[[\p{Zs}\p{So}\p{Ps}\p{Pe}\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0e\ufe0f\u20e3"
    r"\u200b\u200d\u200e\u200f\u061c\u202a-\u202e\u2060\u2066-\u2069\ufeff]--[\x00-\x7f（）【】„❓❔⁉➕➖]]",
    regex.VERSION1,
)
_MARKUP = re.compile(r"[*`$\t]|\\[()\[\]]|&(?:nbsp|quot);|:[a-z]+_[a-z_]+:|<\|\w+\|>")
_STYLED_LETTER = re.compile("[Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff]")
_LATEX = re.compile(
    r"\\(?:(?:text)?color\{\w+\}|boxed|fbox|text(?!color)\w*|math\w+|emph|underline) *\{([^{}]*)\}"
)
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

    def blank(found: re.Match[str] | regex.Match[str]) -> str:
        return found[0] if found[0] in kept else " " * len(found[0])

    text = _MARKUP.sub(blank, reply)
    if not text.isascii():
        text = _SYMBOL.sub(blank, text)
        if kept.isascii():
            text = _STYLED_LETTER.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    if is_numeric(words):
        text = _with_digits(text)
    for _ in range(_DEEPEST_LATEX if "\\" in text else 0):
        text = _LATEX.sub(_contents, text)
    if "<" not in text:
        return text
    if "<s>" not in text:
        text = re.sub(r"</s>\s*$", blank, text)  # The token that ends a reply.
    closed = {found[2].casefold() for found in _TAG.finditer(text) if found[1]} | {"br"}
    return _ANGLED.sub(_contents, _TAG.sub(lambda found: _without_tag(found, closed), text))


def _with_digits(text: str) -> str:
    """The usual tops of scales in digits, as in "out of ten"."""
    digits, word = _number_words()
    return word.sub(lambda found: digits.get(found[0].lower(), found[0]).rjust(len(found[0])), text)


@cache
def _number_words() -> tuple[dict[str, str], re.Pattern[str]]:
    digits = dict(entry.split(" = ") for entry in words_for("numbers"))
    return digits, re.compile(rf"\b{any_of(digits)}", re.I)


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
