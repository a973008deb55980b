"""One writer at a time for a run folder. Readers and `label` need no lock."""

import getpass
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from judgekit.core.errors import InputError


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """The operating system releases the lock when its holder ends, however that happens."""
    from filelock import FileLock, Timeout

    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock, holder = FileLock(folder / ".lock"), folder / ".lock-holder"
    try:
        lock.acquire(timeout=0)
    except Timeout:
        who = ""
        with suppress(OSError):
            who = f" ({holder.read_text(encoding='utf-8')})"
        raise InputError(
            f"Another judgekit command{who} is writing to {folder}. Wait until it ends, or choose "
            "another --out."
        ) from None
    try:
        since = datetime.now().strftime("%Y-%m-%d %H:%M:%S")
        who = f"process {os.getpid()} of {_user()} on {platform.node()}, since {since}"
        holder.write_text(who, encoding="utf-8")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "an unnamed user"
