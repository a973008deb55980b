"""The way into the readers: from paths, dictionaries or a data frame to tables of answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.options.reading import ReadOptions
from judgekit.readers.aligned import aligned_rows, companions
from judgekit.readers.answers import read_answers
from judgekit.readers.columns import (
    KNOWN_NAMES,
    chosen_roles,
    plain_name,
)
from judgekit.readers.formats import from_memory, read_raw
from judgekit.readers.text_files import format_of, stem_of

RUN_FILE = "run.json"
"""The file that makes a folder a run folder."""


@dataclass
class Answers:
    name: str
    """How messages refer to it: a path, or "the data frame"."""
    table: Table
    notes: list[str]
    """How the columns were understood. They are meant to be shown."""
    tasks: dict[str, TaskInfo] = field(default_factory=dict)
    """What the file itself says about its tasks."""


def read_memory(rows: Any, options: ReadOptions) -> Answers:
    """A list of dictionaries, or a data frame."""
    name = "the data frame" if hasattr(rows, "columns") else "the list of rows"
    return Answers(name, *read_answers(from_memory(rows, name), name, "system", options))


def read_paths(given: Sequence[Any], options: ReadOptions) -> list[Answers | Path]:
    """Each file's answers. A run folder stays a path, and any other folder stands for its files."""
    paths = [path for one in given for path in _expand(Path(one).expanduser(), options)]
    stems = Counter(map(stem_of, paths))
    return [
        path
        if path.is_dir()
        else _read_file(path, stem_of(path) if stems[stem_of(path)] == 1 else str(path), options)
        for path in paths
    ]


def _expand(path: Path, options: ReadOptions) -> list[Path]:
    if not path.exists():
        neighbours = [other.name for other in path.parent.glob("*")]
        hint = suggestion(path.name, neighbours) or " Check the path."
        raise InputError(f"There is no file or folder {path}.{hint}")
    if not path.is_dir() or (path / RUN_FILE).exists():
        return [path]
    if beside := [file.resolve() for file in companions(options).values()]:
        found = [
            file
            for file in path.iterdir()
            if format_of(file) == ".txt" and file.resolve() not in beside
        ]
    else:
        found = [*path.rglob("samples_*.jsonl*"), *path.rglob("*.eval")]
        found += path.rglob("????-??-??T*_*_*.json")
    if not found:
        raise InputError(
            f"{path} is not a run folder (it has no run.json) and holds no lm-eval or Inspect "
            "log. Name a file in it; for a folder of .txt files, add --references FILE."
        )
    return sorted(found)


def _read_file(path: Path, system: str, options: ReadOptions) -> Answers:
    if companions(options):
        raw = aligned_rows(path, options)
    else:
        chosen = map(plain_name, chosen_roles(options.column).values())
        raw = read_raw(path, options.encoding, options.sheet, KNOWN_NAMES.union(chosen))
    try:
        table, notes = read_answers(raw, str(path), system, options)
    except InputError as error:
        if format_of(path) != ".txt" or companions(options):
            raise
        raise InputError(f"{error} For an answer a line, add --references FILE.") from None
    answers = Answers(str(path), table, notes)
    return _as_log(answers, raw.tool, options.language) if raw.tool else answers


def _as_log(answers: Answers, tool: str, language: str | None) -> Answers:
    columns = answers.table.columns
    for name in ("doc", "metadata"):  # Kept until now for --column to pick from.
        columns.pop(name, None)
    scores = [name for name in columns if name.startswith(f"{plain_name(tool)}_")]
    answers.notes.append(
        f"{answers.name}: read as an {tool} log of {answers.table['system'][0]}. "
        f"Its scores: {', '.join(scores) or 'none'}."
    )
    if "gold_label" in columns:
        for task in dict.fromkeys(answers.table["task"]):
            answers.tasks[task] = TaskInfo(
                name=task, language=language, kind="choice", metrics=["accuracy"]
            )
    return answers
