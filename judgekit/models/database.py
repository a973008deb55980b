"""A diskcache folder that holds bytes only, evicts nothing, and that processes can share."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache

from judgekit.core.errors import InputError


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


class Database:
    """Its folder is created when it is first opened."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def exists(self) -> bool:
        return "_rows" in vars(self) or (self.folder / diskcache.core.DBNAME).exists()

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

    @contextmanager
    def transaction(self) -> Iterator[Any]:
        """All of the changes inside are made, or none. Other writers wait for it to end."""
        with self._opened() as rows, rows.transact():
            yield rows

    def close(self) -> None:
        """Close this thread's connection."""
        if "_rows" in vars(self):
            self._rows.close()
