"""Keeping users' and models' text as text in a spreadsheet, Markdown and LaTeX."""

import re

from judgekit.core.terminal import plain

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")
_MARKDOWN = re.compile(r"[\\`*_<>|&~$#]|\](?=[(\[:])")
_LINKED = re.compile(r"@|:(?=//)|www(?=\.)|#(?=\d)", re.IGNORECASE)
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def spreadsheet_safe(text: str) -> str:
    """A CSV cell, with an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def markdown_safe(text: str) -> str:
    """Text for a table's cell, on one line."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def markdown_comment_safe(text: str) -> str:
    """For a pull request, where an address would also become a link and @NAME notify a person."""
    return _LINKED.sub("\\g<0>&#8288;", markdown_safe(text))  # An invisible word joiner.


def latex_safe(text: str) -> str:
    escaped = one_line(text).translate(str.maketrans(_LATEX))
    # At the start of a row these would be read as arguments of the line break before them.
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped


def one_line(text: str) -> str:
    return plain(" ".join(text.split())).plain
