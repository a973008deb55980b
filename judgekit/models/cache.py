"""The cache of raw replies, which every run on a machine shares."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError
from judgekit.models.database import Database
from judgekit.models.endpoints import redact
from judgekit.models.entries import Entry, Json, decode_entry, request_key
from judgekit.options.declare import PathLike

_NOTE = "note:"


def cache_folder(given: PathLike | None) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(given or os.environ.get("JUDGEKIT_CACHE_DIR") or caches / "judgekit").expanduser()


class ReplyCache(Database):
    """Entries by key, and a few notes, such as the id of a running batch.

    Reading from a cache that does not exist finds nothing, and creates nothing.
    """

    def __init__(self, folder: PathLike | None = None) -> None:
        super().__init__(cache_folder(folder))
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file. Name a folder with --cache-dir.")
        self._known_endpoints: dict[str, list[str | None]] = {}

    def get(self, key: str) -> Entry | None:
        line = self._read(key)
        return None if line is None else decode_entry(line, f"An entry in {self.folder}")

    def find(self, key: str, identity: Json, request: Json) -> Entry | None:
        """The entry with this key, or the same request stored under an unredacted address."""
        return self.get(key) or self._find_unredacted(identity, request)

    def add(self, entry: Entry, key: str | None = None) -> bool:
        """Store an entry, unless its request has one: a paid reply is never overwritten."""
        if self._find_unredacted(entry.identity, entry.request):
            return False
        self._note_endpoint(entry.model, entry.identity.get("endpoint"))
        with self._opened() as rows:
            return bool(rows.add(key or entry.key, entry.encode(), tag=entry.model))

    def endpoints(self, model: str) -> list[str | None]:
        """Where the stored replies of a model came from. None is its provider's own address."""
        return self.read_note(f"endpoints {model}") or []

    def unredacted(self, identity: Json) -> list[Json]:
        """This identity as older caches hold it: with a key in its address."""
        model, endpoint = identity["model"], identity.get("endpoint")
        if model not in self._known_endpoints:
            self._known_endpoints[model] = self.endpoints(model)
        return [
            identity | {"endpoint": stored}
            for stored in self._known_endpoints[model]
            if stored != endpoint and redact(stored) == endpoint
        ]

    def read_note(self, name: str) -> Any:
        return json.loads(self._read(_NOTE + name) or b"null")

    def write_note(self, name: str, value: Any, model: str | None = None) -> None:
        """A note that names a model is cleared with it. Writing None deletes the note."""
        with self._opened() as rows:
            if value is None:
                rows.delete(_NOTE + name)
            else:
                rows.set(_NOTE + name, json.dumps(value).encode(), tag=model)

    def __iter__(self) -> Iterator[Entry]:
        with self._opened() as rows:
            for key in rows:
                if not key.startswith(_NOTE) and (entry := self.get(key)):
                    yield entry

    def clear(self, model: str) -> None:
        with self._opened() as rows:
            rows.evict(model)
        self._known_endpoints.pop(model, None)

    def _read(self, key: str) -> bytes | None:
        if not self.exists:
            return None
        with self._opened() as rows:
            value: bytes | None = rows.get(key)
        return value

    def _find_unredacted(self, identity: Json, request: Json) -> Entry | None:
        found = (self.get(request_key(old, request)) for old in self.unredacted(identity))
        return next(filter(None, found), None)

    def _note_endpoint(self, model: str, endpoint: str | None) -> None:
        if endpoint in self._known_endpoints.get(model, ()):
            return
        with self.transaction():
            known = list(dict.fromkeys([*self.endpoints(model), endpoint]))
            self.write_note(f"endpoints {model}", known, model)
        self._known_endpoints[model] = known
