"""Loading the splits that a run needs, as prepared items."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.tasks import local_files, sources
from judgekit.tasks.catalogue import hook
from judgekit.tasks.items import Item
from judgekit.tasks.schema import Task
from judgekit.tasks.sources import Row


@dataclass(frozen=True)
class Splits:
    test: list[Item]
    shots: list[Item]
    """The pool of examples. It is `test` itself where the task has no split for them."""
    train: list[Item]
    validation: list[Item]
    hashes: dict[str, str]
    """The hash of each split's rows, as published."""
    notes: list[str]
    commits: dict[str, str] = field(default_factory=dict)
    """The commit that was read from each Hub repository. It is empty for local data."""


def load_splits(
    task: Task,
    data: Path | None = None,
    *,
    roles: Iterable[str] = ("shots",),
    upstream: bool = False,
    downloads: Path | None = None,
    offline: bool = False,
) -> Splits:
    """The test split, and those of `roles`: shots, train, validation.

    `data` is the task's own folder or file. With `upstream` it holds what the task's recipe cuts
    the splits from; otherwise it holds the splits. With `offline`, nothing is downloaded.
    """
    source = task.data
    names = {"test": source.test} | {role: getattr(source, role) for role in roles}
    notes: list[str] = []
    if "shots" in names and names["shots"] is None:
        names["shots"] = "shots" if "shots" in source.files else source.test
    if unnamed := [role for role, name in names.items() if name is None]:
        raise InputError(f"{task.name} has no {unnamed[0]} split. Set `data.{unnamed[0]}`.")

    commits: dict[str, str] = {}

    def read_splits(wanted: Iterable[str]) -> dict[str, tuple[str, list[Row]]]:
        """For each split, where its rows come from, and the rows."""
        splits = list(dict.fromkeys(wanted))
        on_hub = [name for name in splits if source.hub and not (data or source.files.get(name))]
        found = {}
        if source.hub and on_hub:
            from judgekit.tasks.hub import read_hub

            hub = read_hub(source.hub, source, on_hub, offline=offline)
            commits.update(hub.commits)
            notes.extend(hub.notes)
            found = {name: (f"{source.hub}, split {name}", hub.rows[name]) for name in on_hub}
        return {
            name: found.get(name) or _read_files(task, name, data, downloads, offline)
            for name in splits
        }

    references = local_files.reference_file(data) if data and source.references else None
    if source.recipe and (upstream or data is None):
        given = {name: rows for name, (_, rows) in read_splits(source.upstream_splits).items()}
        with _layout_errors(task, str(data or task.name), next(chain(*given.values()), {})):
            cut = hook(source.recipe)(given)
        read = {name: (f"{task.name}, split {name}", cut[name]) for name in names.values()}
    elif (
        data
        and names.keys() <= {"test", "shots"}
        and (lone := local_files.lone_file(data, source.test, references))
    ):
        if names.get("shots", source.test) != source.test:
            notes.append(f"{task.name}: {lone.name} has no splits, so shots are its other rows.")
        names = dict.fromkeys(names, source.test)
        read = {source.test: (str(lone), sources.read_file(lone))}
    else:
        read = read_splits(names.values())

    if source.references and (references or (not data and local_files.REFERENCES in source.files)):
        where, answers = (
            (str(references), sources.read_file(references))
            if references
            else _read_files(task, local_files.REFERENCES, None, downloads, offline)
        )
        origin, rows = read[source.test]
        with _layout_errors(task, where, next(iter(answers), {})):
            read[source.test] = origin, hook(source.references)(rows, answers)

    items = {name: _prepare(task, origin, rows) for name, (origin, rows) in read.items()}
    origin, published = read[source.test]
    if left_out := len(published) - len(items[source.test]):
        notes.append(f"{task.name}: {left_out} of the rows in {origin} are not items of this task.")
    shots, train, validation = (
        items[names[role]] if role in names else [] for role in ("shots", "train", "validation")
    )
    hashes = {name: fingerprint(rows, 16) for name, (_, rows) in read.items()}
    return Splits(items[source.test], shots, train, validation, hashes, notes, commits)


def _read_files(
    task: Task, split: str, data: Path | None, downloads: Path | None, offline: bool
) -> tuple[str, list[Row]]:
    source = task.data
    if data is not None:
        paths = [data] if data.is_file() and len(source.upstream_splits) == 1 else None
        if paths is None and data.is_file():
            raise InputError(f"{task.name} needs split {split!r}. Give --data a folder of splits.")
        paths = paths or local_files.split_files(data, split)
        return str(paths[0]), [row for path in paths for row in sources.read_file(path)]
    if location := source.files.get(split):
        if "://" not in location:
            return location, sources.read_file(Path(location))
        return location, sources.read_file(
            sources.download(location, downloads or Path("downloads"), offline=offline)
        )
    raise InputError(f"{task.name} has no source for its {split!r} split. Pass --data.")


@contextmanager
def _layout_errors(task: Task, where: str, row: Row) -> Iterator[None]:
    """Built-in functions expect the published layout. This explains their failure on another."""
    try:
        yield
    except KeyError as error:
        raise InputError(
            f"{where}: {task.name} needs the column {error}, and the row has {', '.join(row)}. "
            "Check that the file is in the published layout"
            + (", with --upstream if it is the upstream's." if task.data.recipe else ".")
        ) from None
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{where}: {str(error).rstrip('.')}. Check the data.") from None


def _prepare(task: Task, origin: str, rows: list[Row]) -> list[Item]:
    prepare = hook(task.prepare) if task.prepare else dict
    items = []
    for position, published in enumerate(rows):
        where = f"{origin}, row {position + 1}"
        with _layout_errors(task, where, published):
            row = prepare(dict(published))
        if row is not None:
            item = Item(str(position), row, published, where)
            items.append(Item(item.text(task.id), row, published, where) if task.id else item)
    if not items:
        raise InputError(f"{origin} has no rows for {task.name}. Check the data.")
    [(commonest, count)] = Counter(item.id for item in items).most_common(1)
    if count > 1:
        raise InputError(
            f"{origin}: {count} rows have {task.id} {commonest!r}. Make the ids unique, or remove "
            "`id` from the task to number the rows."
        )
    return items
