"""Finding the answer in a reply that may open with reasoning."""

from collections.abc import Sequence


def extract_answer(raw: str, stop: Sequence[str], cut_off: bool) -> str | None:
    """The text after any reasoning and before the first stop string, without outer whitespace.

    None if the reply ended before an answer began. `cut_off` says that it met the token limit.
    """
    # A chat template may have opened the tag, so only the closing one is sure to be there.
    text = raw.rpartition("</think>")[2]
    if text.lstrip().startswith("<think>") or (cut_off and not text.strip()):
        return None
    # A blank line before the answer does not end it, but "\nQuestion:" does.
    start = len(text) - len(text.lstrip())
    found = (text.find(string, 0 if string.strip() else start) for string in stop if string)
    return text[: min((at for at in found if at >= 0), default=len(text))].strip()
