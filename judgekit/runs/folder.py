"""The run folder: claiming it for a command, and reading it back."""

import json
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.core.records import Record, Score, Usage
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.core.version import VERSION
from judgekit.core.writing import to_json, write_json
from judgekit.runs.run import Run

FORMAT = 1
RUN, ROWS, SUMMARY = "run.json", "rows.jsonl", "summary.json"
REPLIES, REPORT = "replies.jsonl", "report.html"
DEFAULT_PARENT = Path("judgekit-runs")

_PACKAGES = ("litellm", "openai", "transformers", "torch", "datasets", "sacrebleu", "numpy")
_INFORMATIVE = ("data", "predictions", "judge_sample")
"""Settings that may differ on resuming: hashes stand for the paths, and a sample may grow."""


class Manifest(Record):
    """run.json: all that decides a run's results."""

    format: int = FORMAT
    settings: dict[str, Any]
    models: dict[str, dict[str, Any]] = {}
    judges: dict[str, dict[str, Any]] = {}
    signatures: dict[str, dict[str, str]] = {}
    """By task: how each system is asked, and how the judge is."""
    data: dict[str, dict[str, str]]
    """By task, the hash of each split; or that of the saved answers."""
    tasks: list[TaskInfo]
    versions: dict[str, str] = {}

    def identity(self) -> dict[str, Any]:
        settings = {key: value for key, value in self.settings.items() if key not in _INFORMATIVE}
        rest = self.model_dump(mode="json", include={"models", "judges", "signatures", "data"})
        return {"settings": json.loads(json.dumps(settings, default=str)), **rest}

    def default_folder(self, name: str) -> Path:
        """The same command gets the same folder, and so resumes."""
        legal = re.sub(r"[^\w-]+", "-", name).strip("-")[:60]
        return DEFAULT_PARENT / f"{legal}-{fingerprint(self.identity())}"


def claim(folder: Path, manifest: Manifest) -> None:
    """Start a run in `folder`, or go on with the same run there."""
    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a folder.")
    if not (folder / RUN).exists():
        for name in (ROWS, SUMMARY, REPORT, REPLIES):
            if (folder / name).exists():
                raise InputError(f"{folder / name} would be overwritten. Choose another --out.")
    elif _holds_results(folder):
        earlier = _read_manifest(folder)
        changes = list(_differences(earlier.identity(), manifest.identity()))
        was, now = (run.settings.get("judge_sample") for run in (earlier, manifest))
        if now is not None and (was is None or now < was):
            changes.append(f"judge_sample was {was or 'all'} and is now {now}")
        if changes:
            raise InputError(
                f"{folder} holds a run with other settings: {'; '.join(changes[:3])}. Repeat that "
                "run's command to finish it, or choose another --out; cached replies are reused."
            )
    write_json(folder / RUN, manifest.model_copy(update={"versions": _versions()}).model_dump())


def _holds_results(folder: Path) -> bool:
    """A run that failed before its first reply, as with a wrong URL, does not bind the folder."""
    if (folder / REPLIES).exists() and (folder / REPLIES).stat().st_size:
        return True
    return (folder / SUMMARY).exists() and any(
        score["n"] for score in _read_json(folder / SUMMARY)["scores"]
    )


def _differences(was: Any, now: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _differences(was.get(key), now.get(key), (*path, key))
    elif was != now and not (isinstance(was, dict) or isinstance(now, dict)):
        name = " ".join(part for part in path if part != "settings")
        yield f"{name} was {to_json(was)} and is now {to_json(now)}"
    elif was != now:
        yield f"{' '.join(path)} is {'new' if was is None else 'gone'}"


def _versions() -> dict[str, str]:
    versions = {"judgekit": VERSION, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or run into a new --out."
        ) from None


def _read_manifest(folder: Path) -> Manifest:
    content = _read_json(folder / RUN)
    found = content.get("format") if isinstance(content, dict) else None
    if isinstance(found, int) and found > FORMAT:
        raise InputError(f"{folder} has format {found}, from a later judgekit. Upgrade judgekit.")
    try:
        return Manifest.model_validate(content)
    except ValidationError:
        raise InputError(f"{folder / RUN} is not judgekit's. Name another folder.") from None


def _read_rows(path: Path) -> Iterator[dict[str, Any]]:
    shared: dict[str, str] = {}
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                row = json.loads(line)
                for name in ("id", "task", "system"):  # One copy of each, for a million rows.
                    row[name] = shared.setdefault(row[name], row[name])
            except (ValueError, KeyError, TypeError):
                raise InputError(
                    f"{path}, line {number} is damaged. Repeat the run's command to write the "
                    "file again; no reply is paid for twice."
                ) from None
            yield row


def shown_notes(folder: Path, notes: list[str], incomplete: str | None) -> list[str]:
    return [f"The run in {folder} is incomplete. {incomplete}", *notes] if incomplete else notes


def read_run(folder: Path) -> Run:
    manifest = _read_manifest(folder)
    if not (folder / SUMMARY).exists() or not (folder / ROWS).exists():
        raise InputError(f"The run in {folder} did not finish. Repeat its command to finish it.")
    summary = _read_json(folder / SUMMARY)
    return Run(
        str(folder),
        Table.from_rows(_read_rows(folder / ROWS)),
        manifest.settings.get("language"),
        {info.name: info for info in manifest.tasks},
        folder,
        TypeAdapter(list[Score]).validate_python(summary["scores"]),
        Usage.model_validate(summary["usage"]),
        manifest.settings,
        shown_notes(folder, summary["notes"], summary["incomplete"]),
    )
