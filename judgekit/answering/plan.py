"""A task made ready to run, and its independent units of work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from typing import Any

from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.core.task_info import TaskInfo
from judgekit.options.answering import DataOptions
from judgekit.tasks.catalogue import reworded
from judgekit.tasks.items import Gold, Item, gold
from judgekit.tasks.loading import Splits, load_splits
from judgekit.tasks.local_files import task_folder
from judgekit.tasks.prompts import Asker, ask
from judgekit.tasks.schema import Task, Wording
from judgekit.tasks.shots import bootstrap_indices

LM_EVAL = "lm-eval"


@dataclass(frozen=True)
class Plan:
    task: Task
    """With the run's shots, token limit, iterations and wording in place of its defaults."""
    splits: Splits
    items: list[Item]
    wording: str
    """Whose wording, and which, for the signature."""
    seed: int
    resamples_test: bool

    @property
    def is_published_wording(self) -> bool:
        return self.wording.startswith(LM_EVAL)

    @property
    def asker(self) -> Asker:
        if self.is_published_wording:
            from judgekit.tasks import lm_eval_wording

            return lm_eval_wording.ask
        return ask

    @property
    def data_hash(self) -> str:
        """Of the whole test split, so that runs with different limits can be compared."""
        return self.splits.hashes[self.task.data.test][:8]

    @property
    def info(self) -> TaskInfo:
        return self.task.info()

    def units(self) -> list["Unit"]:
        """One a template, or one an iteration. An item drawn twice is asked once."""
        wordings = self.task.wordings()
        if self.task.iterations is None:
            return [Unit(self, wording, self.items, name) for name, wording in wordings.items()]
        draws = bootstrap_indices(len(self.items), self.task.iterations, self.seed)
        units = []
        for iteration, drawn in enumerate(draws):
            counts = Counter(drawn.tolist() if self.resamples_test else range(len(self.items)))
            items = [self.items[position] for position in sorted(counts)]
            weights = {self.items[position].id: count for position, count in counts.items()}
            name = f"iteration {iteration + 1}"
            units.append(Unit(self, wordings[None], items, name, iteration, weights))
        return units


@dataclass(frozen=True)
class Unit:
    plan: Plan
    wording: Wording
    items: list[Item]
    variant: str | None = None
    iteration: int | None = None
    weights: dict[str, int] | None = None

    def only(self, item: Item) -> "Unit":
        return replace(self, items=[item])

    def gold(self, item: Item) -> Gold:
        return gold(self.plan.task, self.wording, item)

    def row(self, item: Item, system: str) -> dict[str, Any]:
        """The item's row before it is answered."""
        task, right = self.plan.task, self.gold(item)
        row: dict[str, Any] = {"id": item.id, "task": task.name, "system": system}
        if self.variant is not None:
            row["variant"] = self.variant
        if self.weights is not None:
            row["weight"] = self.weights[item.id]
        shown = self.wording.input or f"{self.wording.instruction}\n\n{self.wording.template}"
        row |= {"input": item.fill(shown).strip(), "prediction": None}
        # lm-eval scores the first reference alone.
        row["references"] = right.references[: 1 if self.plan.is_published_wording else None]
        if right.choices:
            row |= {"gold_label": right.label, "predicted_label": None}
        if task.kind == "entities":
            row |= {"gold_tags": item.texts("tags"), "predicted_tags": None}
        return row


def make_plan(
    task: Task,
    options: DataOptions,
    *,
    alone: bool,
    downloads: Path,
    models: Sequence[str] = (),
    offline: bool = False,
) -> Plan:
    """Load the task's data and check every item, so that bad input is found before any call."""
    task, wording = _with_wording(task, options.wording)
    resamples_test = task.iterations is not None
    if options.iterations and task.variants:
        raise InputError(f"{task.name} has several templates, so it takes no --iterations.")
    given = {name: getattr(options, name) for name in ("shots", "max_tokens", "iterations")}
    task = task.model_copy(update={key: value for key, value in given.items() if value is not None})

    encoders = [name.startswith("encoder/") for name in models]
    roles = ["shots"] if task.shots and not (encoders and all(encoders)) else []
    roles += ["train", "validation"] if any(encoders) else []
    data = _data_path(task, options, alone)
    splits = load_splits(
        task, data, roles=roles, upstream=options.upstream, downloads=downloads, offline=offline
    )
    plan = Plan(task, splits, splits.test[: options.limit], wording, options.seed, resamples_test)
    for name, template in task.wordings().items():
        for item in plan.items:
            Unit(plan, template, [item], name).row(item, "")
    return plan


def _with_wording(task: Task, source: str | Path | None) -> tuple[Task, str]:
    if source == LM_EVAL:
        installed = next(iter(metadata.distributions(name="lm_eval")), None)
        return task, f"{LM_EVAL}@{installed and installed.version}"
    if source is not None:
        task = reworded(task, Path(source))
    prompting = {"instruction", "template", "lettered_template", "labels"}
    wordings = [wording.model_dump(include=prompting) for wording in task.wordings().values()]
    owner = "judgekit" if task.suites and source is None else "own"
    return task, f"{owner}@{fingerprint([wordings, task.stop, task.shot_choice])}"


def _data_path(task: Task, options: DataOptions, alone: bool) -> Path | None:
    if options.data is not None:
        return task_folder(task, Path(options.data), alone=alone)
    if not options.sample:
        return None
    folder = Path(str(files("judgekit.prompts") / "sample" / task.name))
    if not folder.is_dir():
        raise InputError(
            f"The bundled sample covers frenchbench-gen, and not {task.name}. "
            "Name a --model, without --sample, to run on the task's own data."
        )
    return folder
