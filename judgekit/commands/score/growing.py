"""`--add-to`: a run's own settings, with what this command adds to them.

A run folder is data. Its settings are reused, but never an address, a key variable or code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgekit.commands.score.config import entry_of, settings_as_options
from judgekit.commands.score.judges import further_columns
from judgekit.commands.score.settings import ALWAYS_RECORDED, names_of
from judgekit.core.errors import InputError
from judgekit.core.user_code import is_function
from judgekit.judge.rubric import load_rubric
from judgekit.models.endpoints import public_url
from judgekit.models.spec import ModelSpec
from judgekit.options.declare import flag_name
from judgekit.options.reading import ReadOptions
from judgekit.options.sampling import SamplingOptions
from judgekit.options.score import ScoreOptions
from judgekit.runs.folder import read_manifest
from judgekit.runs.manifest import Manifest
from judgekit.runs.own_metrics import read_metrics
from judgekit.runs.rubrics import rubric_path
from judgekit.runs.run import Run

_MAY_BE_GIVEN = {
    *("model", "judge", "metric", "limit", "rubric", "data", "window"),
    *names_of(ReadOptions),
    *names_of(SamplingOptions),
}
_PLAIN_PARAMS = {
    *("temperature", "top_p", "top_k", "min_p", "seed", "stop", "max_tokens", "verbosity"),
    *("max_completion_tokens", "reasoning_effort", "thinking", "response_format", "user"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty", "chat_template_kwargs"),
}
"""Other parameters could name an address, so they too must come from the command."""


@dataclass(frozen=True)
class Growth:
    run: Run
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Growth":
        return cls(Run.open(folder, labels=False), read_manifest(folder))

    def judges(self) -> list[ModelSpec]:
        """As recorded, addresses included: for naming columns and for reading stored replies."""
        settings = self.manifest.settings
        names = [*settings["judge"], *settings.get("extra_judge", ())]
        return ModelSpec.read_each([entry_of(name, self.manifest.judges[name]) for name in names])

    def options(self, options: ScoreOptions) -> ScoreOptions:
        """The options for the work. They name only the models and judges that may be asked."""
        given, own = options.given(), settings_as_options(self.manifest)
        self._check(options, own)
        if is_function(own.get("proxy")):  # judgekit records a function's name, never its file.
            del own["proxy"]
        if options.precision:
            own.pop("judge_sample", None)
        more_items = bool(options.limit and options.limit > own.get("limit", options.limit))
        if options.predictions is None:
            own = {n: value for n, value in own.items() if n not in names_of(ReadOptions)}
        named = ModelSpec.read_each(options.model)
        unnamed = [n for n in own.get("model", ()) if n not in [spec.system for spec in named]]
        held = self._entries(unnamed if more_items else [], "model", [options.api_base])
        models = [*held, *options.model]
        has_new_rows = bool(models) or options.predictions is not None
        self._check_own_metrics(options, has_new_rows)
        values = own | given | {"model": models, "metric": options.metric}
        values |= self._judges(options, has_new_rows)
        if not models:
            values["task"] = given.get("task", own.get("task", ()) if has_new_rows else ())
        return ScoreOptions(**values)

    def _check(self, options: ScoreOptions, own: dict[str, Any]) -> None:
        now = options.given()
        if options.out and Path(options.out).resolve() != Path(self.run.name).resolve():
            raise InputError("--add-to changes the run in its own folder. Remove --out.")
        stored = ScoreOptions(**own)
        for name in (n for n in ALWAYS_RECORDED if n in now and n not in _MAY_BE_GIVEN):
            if now[name] != (was := getattr(stored, name)):
                raise InputError(
                    f"--add-to keeps the run's settings, and its {flag_name(name)} is {was!r}. "
                    "Remove the flag, or start another run; cached replies are reused."
                )
        is_saved = self.manifest.settings["predictions"] is not None
        if is_saved and options.model:
            raise InputError(
                f"{self.run.name} scores saved answers, so it has no prompts for a model. Add the "
                "model's answers with --predictions FILE."
            )
        if options.predictions is not None and not is_saved:
            raise InputError(f"{self.run.name} asks models. Add one with --model.")
        limit = own.get("limit")
        if options.limit and options.limit != limit:
            if limit is None or options.limit < limit:
                raise InputError(
                    f"The run has {limit or 'all the'} items, and --limit cannot remove any."
                )
            if any(info.iterated for info in self.manifest.tasks):
                raise InputError(
                    "With more items, each iteration draws another sample of them, so this run "
                    "cannot grow. Start another with the new --limit; cached replies are reused."
                )
            if is_saved and options.predictions is None:
                raise InputError("To add more items, name the answers again with --predictions.")
        for name in options.changed(*names_of(SamplingOptions)):
            if not (options.judge or own.get("judge")):
                raise InputError(f"{flag_name(name)} needs a judge. Name one with --judge.")
        if options.judge_sample and "precision" in own:
            raise InputError("The run has a --precision. To judge more, give a smaller one.")
        size = own.get("judge_sample")
        if options.judge_sample and size and options.judge_sample < size:
            raise InputError(f"The run's --judge-sample is {size}. It can only grow.")

    def _check_own_metrics(self, options: ScoreOptions, has_new_rows: bool) -> None:
        settings = self.manifest.settings
        functions = [one for one in (*options.metric, options.proxy) if is_function(one)]
        supplied, _ = read_metrics(functions)
        for name in settings.get("own_metrics", {}):
            is_metric = any(name in info.metrics for info in self.manifest.tasks)
            is_used = is_metric or name == (options.proxy or settings.get("proxy"))
            if has_new_rows and is_used and name not in supplied:
                flag = "--metric" if is_metric else "--proxy"
                raise InputError(
                    f"The run's metric {name} is a function, and code is never taken from a run "
                    f"folder. To score the new rows, add {flag} python/FILE.py:{name}"
                )

    def _judges(self, options: ScoreOptions, has_new_rows: bool) -> dict[str, Any]:
        settings = self.manifest.settings
        entries = [*options.judge, *options.extra_judge]
        if not (settings["judge"] or self.run.table.has_values("judge")):
            return {}
        rubric = options.rubric and load_rubric(options.rubric)
        columns = further_columns(self.judges()) | dict.fromkeys(settings["judge"], "judge")
        named: dict[str, Any] = {}
        for entry, spec in zip(entries, ModelSpec.read_each(entries), strict=False):
            entry = dict(entry) if isinstance(entry, dict) else {"name": entry}
            if rubric and rubric.key not in self._rubrics(columns.get(spec.system, "judge")):
                entry["rubric"] = str(options.rubric)
                if spec.system in columns:  # The same model, asked something else.
                    entry["alias"] = f"{spec.system.rpartition('/')[2]}-{rubric.name}"
            named[entry.get("alias", spec.system)] = entry
        is_asked = has_new_rows or options.changed(*names_of(SamplingOptions))
        bases = [options.judge_api_base, options.api_base]

        def group(names: list[str], option: str) -> list[Any]:
            if not (is_asked or named.keys() & set(names)):
                return []
            return [named.get(name) or self._entries([name], option, bases)[0] for name in names]

        further = []
        for name in settings.get("extra_judge", ()):
            for entry in group([name], "extra_judge"):
                if "rubric" in settings.get("per_model", {}).get(f"extra_judge {name}", {}):
                    key = min(self._rubrics(columns[name]))
                    entry["rubric"] = str(rubric_path(Path(self.run.name), key))
                further.append(entry)
        further += [entry for name, entry in named.items() if name not in columns]
        is_first = rubric and settings["judge"] and rubric.key in self._rubrics("judge")
        if rubric and not (is_first or named):
            raise InputError("The run's judge keeps its rubric. Name a --judge for this --rubric.")
        first = group(settings["judge"], "judge")
        return {
            "judge": first,
            "extra_judge": further,
            "rubric": options.rubric if is_first else None,
        }

    def _rubrics(self, column: str) -> set[str]:
        return {self.run.signature(task, column).get("rubric", "") for task in self.run.tasks} - {
            ""
        }

    def _entries(self, names: Sequence[str], option: str, bases: list[str | None]) -> list[Any]:
        """The run's models or judges that the command does not name, at the command's address."""
        described = self.manifest.models if option == "model" else self.manifest.judges
        flag, base_flag = (
            ("--model", "--api-base") if option == "model" else ("--judge", "--judge-api-base")
        )
        addresses = {one.get("endpoint") for one in described.values()} - {None}
        entries = [entry_of(name, described[name]) for name in names]
        for name, entry in zip(names, entries, strict=True):
            own = self.manifest.settings.get("per_model", {}).get(f"{option} {name}", {})
            if (
                is_function(entry["name"])
                or "api_key_env" in own
                or entry.get("param", {}).keys() - _PLAIN_PARAMS
            ):
                raise InputError(
                    f"{name} must be asked again. Its code, key variable or parameters are never "
                    f"taken from a run folder, so name it with {flag} or in a --config file."
                )
            if was := entry.pop("api_base", None):
                same = [base for base in bases if base and public_url(base.rstrip("/")) == was]
                if not (base := same[0] if same else bases[0] if len(addresses) == 1 else None):
                    raise InputError(
                        f"{name} must be asked again, and an address is never taken from a run "
                        f"folder. If it is still at {was}, add {base_flag} {was}"
                        + (", or name each model in a --config file." if len(addresses) > 1 else "")
                    )
                entry["api_base"] = base
        return entries
