"""Keeping users' and models' text as text in a spreadsheet, Markdown and LaTeX."""

import re
import unicodedata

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
# Latin-1 and Latin Extended-A, without the letters that LaTeX has no definition for.
_OTHER_SCRIPT = r"(?:[^\x00-\u017f\u2013\u2014\u2018\u2019\u201c\u201d\u2026]|[ĦħĸĿŀŉŦŧſ])"
_NOT_LATIN = re.compile(rf"{_OTHER_SCRIPT}(?: ?{_OTHER_SCRIPT})*")
_NON_LATIN_HELP = r"""% Text in another script is printed as (name 1), (name 2) and so on. To print
% the text itself, define this in the preamble, for example with XeLaTeX and polyglossia:
% \newcommand{\nonlatin}[2]{\textpersian{#1}}
\providecommand{\nonlatin}[2]{#2}
"""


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
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(str.maketrans(_LATEX))
    # At the start of a row these would be read as arguments of the line break before them.
    return "{}" + escaped if escaped.startswith(("[", "*")) else escaped


def latex_for_any_engine(document: str) -> str:
    """pdfLaTeX stops at text in a script such as Persian. So such text goes into a command that
    prints a numbered label, until the author defines it to print the text in a fitting font."""
    numbers = {text: at for at, text in enumerate(dict.fromkeys(_NOT_LATIN.findall(document)), 1)}
    if not numbers:
        return document
    wrapped = _NOT_LATIN.sub(lambda t: rf"\nonlatin{{{t[0]}}}{{(name {numbers[t[0]]})}}", document)
    return _NON_LATIN_HELP + wrapped


def one_line(text: str) -> str:
    return plain(" ".join(text.split())).plain
