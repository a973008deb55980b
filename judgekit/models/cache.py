"""The cache of raw replies. It evicts nothing, unpickles nothing, and processes can share it."""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache

from judgekit.core.errors import InputError
from judgekit.models.entries import Entry, decode_entry
from judgekit.options.declare import PathLike

_NOTE = "note:"


def cache_folder(given: PathLike | None) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(given or os.environ.get("JUDGEKIT_CACHE_DIR") or caches / "judgekit").expanduser()


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """Even diskcache's JSONDisk unpickles a row that is marked as pickled (CVE-2025-69872)."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise sqlite3.DataError("a key is pickled")
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> bytes:
        if mode != diskcache.core.MODE_RAW or not isinstance(value, bytes):
            raise sqlite3.DataError("a row is pickled, or is not judgekit's")
        return value


class ReplyCache:
    """Entries by key, and beside them a few small notes, such as the id of a running batch."""

    def __init__(self, folder: PathLike | None = None) -> None:
        self.folder = cache_folder(folder)

    @cached_property
    def _rows(self) -> Any:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Every value stays in SQLite, where writing it is atomic.
        return diskcache.Cache(
            self.folder,
            disk=_BytesOnly,
            disk_min_file_size=2**30,
            eviction_policy="none",
            cull_limit=0,
        )

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            yield self._rows
        except (sqlite3.Error, diskcache.Timeout) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise OSError(
                    errno.ENOSPC, f"Cannot write to the cache in {self.folder}"
                ) from error
            raise InputError(
                f"The cache in {self.folder} cannot be used ({error}). Move it away, or name "
                "another with --cache-dir; `judgekit cache import RUN` restores a run's replies."
            ) from error

    def get(self, key: str) -> Entry | None:
        with self._opened() as rows:
            line = rows.get(key)
        return None if line is None else decode_entry(line, f"An entry in {self.folder}")

    def add(self, entry: Entry) -> bool:
        """Store an entry, unless its key is taken: a paid reply is never overwritten."""
        endpoint = entry.identity.get("endpoint")
        with self._opened() as rows, rows.transact():
            if endpoint not in (known := self.endpoints(entry.model)):
                self.write_note(f"endpoints {entry.model}", [*known, endpoint], entry.model)
            return bool(rows.add(entry.key, entry.encode(), tag=entry.model))

    def endpoints(self, model: str) -> list[str | None]:
        """Where the stored replies of a model came from. None is its provider's own address."""
        return self.read_note(f"endpoints {model}") or []

    def read_note(self, name: str) -> Any:
        with self._opened() as rows:
            return json.loads(rows.get(_NOTE + name, b"null"))

    def write_note(self, name: str, value: Any, model: str | None = None) -> None:
        """A note that names a model is cleared with it."""
        with self._opened() as rows:
            rows.set(_NOTE + name, json.dumps(value).encode(), tag=model)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the changes inside are made, or none."""
        with self._opened() as rows, rows.transact():
            yield

    def __iter__(self) -> Iterator[Entry]:
        with self._opened() as rows:
            for key in rows:
                if not key.startswith(_NOTE) and (entry := self.get(key)):
                    yield entry

    def clear(self, model: str) -> None:
        with self._opened() as rows:
            rows.evict(model)

    def close(self) -> None:
        """Close this thread's connection."""
        if "_rows" in vars(self):
            self._rows.close()
