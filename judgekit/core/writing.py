"""Writing files so that a kill or a full disk never leaves half of one, and none is destroyed."""

import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from judgekit.core.errors import InputError

HEAD_BYTES = 65_536

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def to_json(value: Any, *, indent: int | None = None) -> str:
    """Strict JSON: NaN is an error here, as a missing value must be null."""
    if indent is None:
        return _ENCODER.encode(value)
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=str, indent=indent)


def check_replaceable(path: Path, kind: str, is_ours: Callable[[bytes], bool]) -> Path:
    """Raise InputError unless the path is new, an empty file, or a file of the command's own kind.

    `kind` completes "it is not ...", as in "a judgekit report". `is_ours` gets the file's first
    64 KB. Write to the path that is returned: for a symbolic link, it is the file behind the link.
    """
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if head and not is_ours(head):
            raise InputError(
                f"{path} already exists and is not {kind}, so it was left as it is. Name another "
                "file, or delete this one first."
            )
        return path.resolve() if path.is_symlink() else path
    if os.path.lexists(path):
        what = "a folder" if path.is_dir() else "not an ordinary file"
        raise InputError(f"{path} is {what}. Name a file to write.")
    if blocking := next((parent for parent in path.parents if parent.is_file()), None):
        raise InputError(f"{path} cannot be written, as {blocking} is a file. Name another path.")
    return path


@contextmanager
def atomic_binary_file(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is whole, and keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if path.is_file():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path) -> Iterator[TextIO]:
    """`atomic_binary_file` for UTF-8 text."""
    with atomic_binary_file(path) as file:
        # A lone surrogate becomes \udXXX, which is also how JSON spells it.
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        yield text
        text.detach()


def write_json(path: Path, value: Any) -> None:
    with atomic_file(path) as file:
        file.write(to_json(value, indent=2) + "\n")


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic_file(path) as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def whole_lines(path: Path) -> Iterator[bytes]:
    """The lines of a `LineFile`, without a last line that a kill cut short."""
    if path.exists():
        with path.open("rb") as lines:
            yield from (line for line in lines if line.endswith(b"\n"))


class LineFile:
    """A file that only grows, a line at a time. It is created when the first line is added."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None

    def append(self, line: bytes) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab")
            self._file.truncate(sum(map(len, whole_lines(self.path))))
        self._file.write(line)
        self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
