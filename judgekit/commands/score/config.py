"""Config files: reading one as options, and writing the one that repeats a run."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError

from judgekit.commands.score.settings import ALWAYS_RECORDED, RECORDED_IF_GIVEN
from judgekit.core.errors import InputError, suggestion
from judgekit.core.signature import Signature
from judgekit.core.user_code import PREFIX
from judgekit.core.writing import atomic_file, check_replaceable
from judgekit.core.yaml_files import load_yaml
from judgekit.judge.rubric import built_in_rubrics
from judgekit.options.declare import Flag
from judgekit.options.score import ScoreOptions
from judgekit.runs.folder import CONFIG
from judgekit.runs.manifest import Manifest
from judgekit.runs.rubrics import rubric_path

_FIELDS = {field.name: field for field in fields(ScoreOptions) if field.name != "config"}
_FILES = ("task", "predictions", "data", "rubric", "wording", "references", "inputs", "add_to")
_CODE = ("model", "metric", "proxy")
_HEADING = "# Repeats this run: judgekit score --config THIS_FILE\n"


def with_config(options: ScoreOptions) -> ScoreOptions:
    """The config file's options, under those that the caller gave."""
    if options.config is None:
        return options
    path = Path(options.config).expanduser()
    content = load_yaml(path, typed=True)
    if not isinstance(content, dict):
        raise InputError(
            f"{path} must hold `option: value` lines, such as `task: frenchbench-gen`."
        )
    values = {}
    for key, value in content.items():
        name = str(key).lstrip("-").replace("-", "_").lower()
        if name not in _FIELDS:
            hint = suggestion(name, _FIELDS) or " The keys are the options of `judgekit score`."
            raise InputError(f"{path}: unknown key {key!r}.{hint}")
        if name in values:
            raise InputError(f"{path}: the key {name!r} is given twice. Remove one.")
        if value is not None:
            value = _typed(name, value, path)
            values[name] = _beside(path.parent, value) if name in _FILES + _CODE else value
    return ScoreOptions(**values | options.given())


def _typed(name: str, value: Any, path: Path) -> Any:
    field = _FIELDS[name]
    flag: Flag = field.metadata["flag"]
    kind: Any = field.type
    is_one_of_several = flag.repeated and not isinstance(value, list | dict)
    adapter: TypeAdapter[Any] = TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True))
    if flag.repeated and isinstance(value, dict):
        return value
    try:
        return adapter.validate_python([value] if is_one_of_several else value)
    except ValidationError as error:
        expected = error.errors()[0]["msg"].replace("Input", "It", 1)
        raise InputError(f"{path}: the value of {name!r} is not usable. {expected}.") from None


def _beside(folder: Path, value: Any) -> Any:
    """A relative path means the file beside the config, if there is one."""
    if isinstance(value, list):
        return [_beside(folder, one) for one in value]
    if isinstance(value, dict) and "name" in value:
        return value | {key: _beside(folder, value[key]) for key in {"name", "rubric"} & {*value}}
    if not isinstance(value, str) or folder == Path():
        return value
    if value.startswith(PREFIX):
        file, _, function = value.removeprefix(PREFIX).rpartition(":")
        return f"{PREFIX}{_beside(folder, file)}:{function}" if file else value
    # A bare word may be a built-in name, which a folder of that name must not capture.
    is_path = Path(value).suffix or "/" in value or (folder / value).is_dir()
    return os.path.normpath(folder / value) if is_path and (folder / value).exists() else value


def entry_of(system: str, description: dict[str, Any]) -> dict[str, Any]:
    """The mapping that names a model which run.json describes."""
    entry = {
        "name": description["model"],
        "alias": None if system == description["model"] else system,
        "api_base": description.get("endpoint"),
        "param": description.get("params"),
        "system_prompt": description.get("system_prompt"),
        "version": description.get("version"),
    }
    return {key: value for key, value in entry.items() if value}


def settings_as_options(manifest: Manifest) -> dict[str, Any]:
    """A run's settings that are not at their default."""
    settings = manifest.settings
    names = (name for name in (*ALWAYS_RECORDED, *RECORDED_IF_GIVEN) if name in settings)
    changed = (n for n in names if settings[n] not in (None, [], (), _FIELDS[n].default))
    zero = {"temperature": 0.0} if settings.get("zero_temperature") else {}
    return {name: settings[name] for name in changed} | zero


def write_config(folder: Path, manifest: Manifest) -> None:
    """It holds no key: addresses are stored without theirs, and parameters may not have any."""
    settings, values = manifest.settings, settings_as_options(manifest)
    if settings["predictions"]:
        values["predictions"] = settings.get("made_from", {}).get("paths") or str(folder)
    for option, described in (
        ("model", manifest.models),
        ("judge", manifest.judges),
        ("extra_judge", manifest.judges),
    ):
        entries = [entry_of(name, described[name]) for name in values.pop(option, ())]
        for entry in entries:
            system = entry.get("alias", entry["name"])
            entry |= settings.get("per_model", {}).get(f"{option} {system}", {})
        if entries:
            values[option] = [entry if len(entry) > 1 else entry["name"] for entry in entries]
    if "metric" in values:
        values["metric"] = [settings.get("own_metrics", {}).get(n, n) for n in values["metric"]]
    if "proxy" in values:
        values["proxy"] = settings.get("own_metrics", {}).get(values["proxy"], values["proxy"])
    if values.get("rubric", "correctness") not in built_in_rubrics():
        signed = (Signature.parse(own.get("judge", "")) for own in manifest.signatures.values())
        copies = (rubric_path(folder, one["rubric"]) for one in signed if "rubric" in one)
        values["rubric"] = next((str(copy) for copy in copies if copy.exists()), values["rubric"])
    try:
        check_replaceable(
            folder / CONFIG, "judgekit's", lambda head: head.startswith(_HEADING.encode())
        )
    except InputError:
        return  # The user's own config is in the run folder, and it repeats the run too.
    with atomic_file(folder / CONFIG) as file:
        file.write(_HEADING + yaml.safe_dump(values, allow_unicode=True, sort_keys=False))
