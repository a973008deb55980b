"""Reading splits of a data set on the Hugging Face Hub. Its loading script is never run."""

import logging
import re
import sys
import time
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import datasets
import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils.tqdm import progress_bar_states

from judgekit.core.errors import InputError
from judgekit.core.terminal import tell
from judgekit.tasks import hub_copies
from judgekit.tasks.hub_failures import causes, explain
from judgekit.tasks.schema import DataSource
from judgekit.tasks.sources import RUN_ONLINE_ONCE, Row

CONVERTED = "refs/convert/parquet"
"""The revision in which the Hub keeps its own Parquet copy of a data set."""
_CONVERTED_FILE = re.compile(r"(?P<config>.+)/(?P<part>partial-)?(?P<split>[^/]+)/[^/]+\.parquet")
_RETRY_AFTER_SECONDS = 60
_timed_out_at: dict[str, float] = {}


@dataclass(frozen=True)
class HubRows:
    rows: dict[str, list[Row]]
    commits: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_hub(repo: str, source: DataSource, splits: Sequence[str], *, offline: bool) -> HubRows:
    """The splits, all from one commit. A downloaded copy is used if the Hub cannot give them."""
    with _quiet_libraries():
        if Path(repo).is_dir():
            return _read_folder(repo, source, splits)
        copies = hub_copies.find(repo, source, splits)
        notes: list[str] = []
        if offline or datasets.config.HF_HUB_OFFLINE or huggingface_hub.constants.HF_HUB_OFFLINE:
            if not copies:
                cause = "--offline" if offline else "HF_HUB_OFFLINE or HF_DATASETS_OFFLINE"
                raise InputError(
                    f"There is no downloaded copy of {repo} ({', '.join(splits)}), and {cause} "
                    f"forbids a download. {RUN_ONLINE_ONCE}"
                )
            copy = copies[0]
        else:
            try:
                copy = _current_copy(repo, source, splits, copies, notes)
            except Exception as error:  # The Hub's clients share no base class for their failures.
                cause, next_step = explain(error, repo, source)
                if not copies:
                    raise InputError(f"{cause} {next_step}") from None
                copy = copies[0]
                notes.append(f"{cause} The downloaded copy of commit {copy.name[:8]} is used.")
        notes += [
            f"The Hub's Parquet copy of {repo} holds only the first part of split {split!r}."
            for split in splits
            if hub_copies.is_partial(copy, split)
        ]
        rows = {split: hub_copies.read(copy, split) for split in splits}
        return HubRows(rows, {repo: copy.name}, notes)


def _read_folder(folder: str, source: DataSource, splits: Sequence[str]) -> HubRows:
    """A clone of a repository on this disk."""
    try:
        loaded = datasets.load_dataset(folder, source.config, split=list(splits))
    except Exception as error:
        raise InputError(" ".join(explain(error, folder, source))) from None
    return HubRows({split: rows.to_list() for split, rows in zip(splits, loaded, strict=True)})


def _current_copy(
    repo: str, source: DataSource, splits: Sequence[str], copies: list[Path], notes: list[str]
) -> Path:
    """The folder that holds the splits of the Hub's current commit, downloaded if need be."""
    api = huggingface_hub.HfApi()
    info = _first_contact(api, repo, source.revision, has_copy=bool(copies))
    name, commit = str(info.id), str(info.sha)
    # A name with no owner, such as conll2003, is a short form and not an outdated name.
    if "/" in repo and name.lower() != repo.lower():
        notes.append(f"{repo} has been renamed to {name} on the Hub, and is read from there.")
    scripts = {f"{known.rpartition('/')[2]}.py" for known in (repo, name)}
    top_level = api.list_repo_tree(name, repo_type="dataset", revision=commit)
    is_converted = source.revision == CONVERTED
    if not is_converted and any(entry.path in scripts for entry in top_level):
        is_converted, commit = True, _converted_commit(api, name)
        if source.revision:
            notes.append(
                f"{repo} has a loading script, so the Hub's Parquet copy is read, "
                f"and `revision: {source.revision}` has no effect."
            )
    if current := [copy for copy in copies if copy.name == commit]:
        return current[0]

    if sys.stderr.isatty():
        tell(f"Downloading {repo} ({', '.join(splits)}) from the Hugging Face Hub.")
    copy = hub_copies.own_folder(repo, source) / commit
    copy.parent.mkdir(parents=True, exist_ok=True)
    # With an empty cache folder, `datasets` cannot hide a failure by using an older download.
    with TemporaryDirectory(dir=copy.parent) as scratch:
        partial: set[str] = set()
        if is_converted:
            files, partial = _converted_files(api, name, commit, source.config, splits)
            builder = datasets.load_dataset_builder("parquet", data_files=files, cache_dir=scratch)
        else:
            builder = _builder_of_splits(name, commit, source.config, splits, scratch)
        hub_copies.save(builder, Path(scratch), copy, partial)
    return copy


def _first_contact(api: Any, repo: str, revision: str | None, *, has_copy: bool) -> Any:
    """The repository's record. A suite that has its data waits for a silent Hub only once."""
    timed_out_at = _timed_out_at.get(api.endpoint)
    if has_copy and timed_out_at and time.monotonic() < timed_out_at + _RETRY_AFTER_SECONDS:
        raise TimeoutError("timed out")
    try:
        return api.dataset_info(repo, revision=revision, timeout=5 if has_copy else 20)
    except Exception as error:
        if any(isinstance(cause, TimeoutError) for cause in causes(error)):
            _timed_out_at[api.endpoint] = time.monotonic()
        raise


def _builder_of_splits(
    name: str, commit: str, config: str | None, splits: Sequence[str], scratch: str
) -> Any:
    """Reads the files as the repository's card describes them, but only those of `splits`."""
    try:
        builder = datasets.load_dataset_builder(name, config, revision=commit, cache_dir=scratch)
    except ValueError:
        configs = datasets.get_dataset_config_names(name, revision=commit, cache_dir=scratch)
        if config or len(configs) > 1:
            _require("configuration", [config or "default"], configs, name)
        raise
    files = builder.config.data_files
    _require("split", splits, [str(split) for split in files], name)
    for unused in [split for split in files if str(split) not in splits]:
        del files[unused]
    builder.info.size_in_bytes = None  # Otherwise the disk must have room for every split.
    return builder


def _converted_commit(api: Any, name: str) -> str:
    try:
        return str(api.dataset_info(name, revision=CONVERTED, timeout=20).sha)
    except errors.RevisionNotFoundError:
        raise InputError(
            f"{name} is loaded by a script, which judgekit never runs, and the Hub has no Parquet "
            "copy of it."
        ) from None


def _converted_files(
    api: Any, name: str, commit: str, config: str | None, splits: Sequence[str]
) -> tuple[dict[str, list[str]], set[str]]:
    """Each split's downloaded files, and the splits of which the Hub converted only a part."""
    paths = sorted(api.list_repo_files(name, repo_type="dataset", revision=commit))
    found = [match for path in paths if (match := _CONVERTED_FILE.fullmatch(path))]
    configs = list(dict.fromkeys(match["config"] for match in found))
    config = config or (configs[0] if len(configs) == 1 else "default")
    _require("configuration", [config], configs, name)
    found = [match for match in found if match["config"] == config]
    _require("split", splits, dict.fromkeys(match["split"] for match in found), name)
    partial = set(splits) - {match["split"] for match in found if not match["part"]}
    return {
        split: [
            api.hf_hub_download(name, match[0], repo_type="dataset", revision=commit)
            for match in found
            if match["split"] == split and bool(match["part"]) == (split in partial)
        ]
        for split in splits
    }, partial


def _require(kind: str, needed: Sequence[str], present: Collection[str], name: str) -> None:
    if absent := [one for one in needed if one not in present]:
        raise InputError(
            f"{name} has no {kind} {absent[0]!r}. The Hub has: {', '.join(present) or 'none'}."
        )


@contextmanager
def _quiet_libraries() -> Iterator[None]:
    """Hides the libraries' bars and warnings, then gives the user's own settings back."""
    with warnings.catch_warnings(action="ignore"), ExitStack() as restore:
        for logger in map(logging.getLogger, ("datasets", "huggingface_hub")):
            restore.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        if not datasets.are_progress_bars_disabled():
            restore.callback(datasets.enable_progress_bars)
        datasets.disable_progress_bars()
        restore.callback(progress_bar_states.update, dict(progress_bar_states))
        restore.callback(progress_bar_states.clear)
        huggingface_hub.utils.disable_progress_bars()
        # `datasets` reports each load to a host other than the Hub, which the user did not name.
        counts = "HF_UPDATE_DOWNLOAD_COUNTS"
        restore.callback(setattr, datasets.config, counts, getattr(datasets.config, counts))
        setattr(datasets.config, counts, False)
        yield
