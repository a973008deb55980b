"""Looking after the cache: its size by model, clearing, export and import."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.core.records import Record, Result
from judgekit.core.writing import atomic_file
from judgekit.models.cache import ReplyCache
from judgekit.models.entries import read_entries


class CachedModel(Record):
    model: str
    replies: int
    bytes: int


class CacheContents(Result):
    """What the cache holds, or the part of it that was cleared or exported."""

    folder: str
    replies: int
    models: list[CachedModel]

    def table(self) -> list[dict[str, Any]]:
        return [model.model_dump() for model in self.models]


class Imported(Result):
    added: int
    present: int
    """Already in the cache, with the same reply."""
    conflicting: int
    """Already in the cache with another reply, which was kept."""

    def table(self) -> list[dict[str, Any]]:
        return [self.model_dump()]


def contents(cache: ReplyCache, models: Sequence[str] = ()) -> CacheContents:
    """Of the models named, or of all."""
    replies: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for entry in cache:
        replies[entry.model] += 1
        sizes[entry.model] += len(entry.encode())
    for name in models:
        if name not in replies:
            raise InputError(
                f"The cache in {cache.folder} holds nothing of {name!r}."
                f"{suggestion(name, replies)} `judgekit cache` lists its models."
            )
    rows = [
        CachedModel(model=name, replies=replies[name], bytes=sizes[name])
        for name in sorted(set(models) or replies)
    ]
    return CacheContents(
        folder=str(cache.folder), replies=sum(row.replies for row in rows), models=rows
    )


def clear(cache: ReplyCache, models: Sequence[str]) -> CacheContents:
    cleared = contents(cache, models)
    for row in cleared.models:
        cache.clear(row.model)
    return cleared


def export(cache: ReplyCache, path: Path, models: Sequence[str] = ()) -> CacheContents:
    exported = contents(cache, models)
    with atomic_file(path) as file:
        chosen = (entry for entry in cache if not models or entry.model in models)
        file.writelines(entry.encode().decode() for entry in chosen)
    return exported


def import_replies(cache: ReplyCache, path: Path) -> Imported:
    """From an export or a run folder. A file with a bad line adds nothing."""
    path = path / "replies.jsonl" if path.is_dir() else path
    counts = Counter(added=0, present=0, conflicting=0)
    with path.open("rb") as lines, cache.transaction():
        for entry in read_entries(lines, path):
            if cache.add(entry):
                counts["added"] += 1
            else:
                counts["present" if cache.get(entry.key) == entry else "conflicting"] += 1
    return Imported(**counts)
