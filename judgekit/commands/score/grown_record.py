"""The run.json of a run that has grown, and the checks that it is still one experiment."""

from typing import Any

from judgekit.commands.score.settings import names_of
from judgekit.core.errors import InputError
from judgekit.core.signature import Signature
from judgekit.options.sampling import SamplingOptions
from judgekit.runs.manifest import GROWN_FORMAT, Manifest


def merged(old: Manifest, new: Manifest) -> Manifest:
    """The run's record, with what is new in this command's."""
    for task, hashes in new.data.items():
        was = old.data.get(task, {})
        if new.models and any(was.get(split, own) != own for split, own in hashes.items()):
            raise InputError(
                f"The data of {task} has changed since the run. Restore it, or start another run."
            )
    for was_all, now_all in ((old.models, new.models), (old.judges, new.judges)):
        for name in was_all.keys() & now_all.keys():
            _check_same(name, was_all[name], now_all[name])
    _check_asked_alike(old, new)
    settings = dict(old.settings)
    for name, value in new.settings.items():
        was_value = settings.get(name)
        if name in ("model", "judge", "extra_judge", "by"):
            settings[name] = list(dict.fromkeys([*(was_value or ()), *value]))
        elif name in ("per_model", "own_metrics", "rubrics"):
            settings[name] = (
                value | (was_value or {}) if name == "rubrics" else (was_value or {}) | value
            )
        elif name in ("limit", "data", *names_of(SamplingOptions)) or (
            name == "rubric" and not old.judges
        ):
            settings[name] = value
    if new.settings["metric"]:
        kept = dict.fromkeys(name for info in old.tasks for name in info.metrics)
        settings["metric"] = list(dict.fromkeys([*kept, *new.settings["metric"]]))
    tasks = dict.fromkeys([*old.signatures, *new.signatures])
    return Manifest(
        format=GROWN_FORMAT,
        settings=settings,
        models=old.models | new.models,
        judges=old.judges | new.judges,
        signatures={t: old.signatures.get(t, {}) | new.signatures.get(t, {}) for t in tasks},
        data={t: own | (new.data.get(t, {}) if new.models else {}) for t, own in old.data.items()},
        tasks=new.tasks,
        versions=old.versions | new.versions,
    )


def _check_same(name: str, was: dict[str, Any], now: dict[str, Any]) -> None:
    """A server may have moved, but all else that decides the replies must be as it was."""
    if changed := [key for key in was | now if key != "endpoint" and was.get(key) != now.get(key)]:
        raise InputError(
            f"The run already has {name}, with another {changed[0]}. Name it as it was, or give "
            "this one an `alias` in a --config file."
        )
    if was.get("endpoint") and not now.get("endpoint"):
        raise InputError(f"The run asked {name} at {was['endpoint']}. Give its API base again.")


def _check_asked_alike(old: Manifest, new: Manifest) -> None:
    """A task file may have been edited since."""
    for task, systems in new.signatures.items():
        before, now = (
            {Signature.parse(one).get("wording") for one in own.values()} - {None}
            for own in (old.signatures.get(task, {}), systems)
        )
        if before and now - before:
            raise InputError(
                f"The wording of {task} has changed since the run, so new answers could not be "
                "compared with its own. Restore the task, or start another run."
            )
