"""What a run has to do, checked in full before anything is paid for."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from judgekit.answering.plan import Plan, make_plan
from judgekit.answering.systems import System, open_system
from judgekit.commands.score.judging import Panel
from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.judge.asking import check_weighting
from judgekit.judge.grading import check_rows, judge_signature, open_judges
from judgekit.judge.rubric import load_rubric
from judgekit.metrics.built_in import find_metric
from judgekit.models.cache import cache_folder
from judgekit.models.session import Session
from judgekit.models.spec import ModelSpec
from judgekit.options.calls import CallOptions
from judgekit.options.declare import as_tuple, flag_name
from judgekit.options.score import ScoreOptions
from judgekit.runs.folder import Manifest
from judgekit.runs.run import Run
from judgekit.runs.saved_answers import read_saved
from judgekit.tasks.catalogue import find_tasks
from judgekit.tasks.schema import Task

SAMPLE_SUITE = "frenchbench-gen"
SAMPLE_MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLE_JUDGE = "hf/google/flan-t5-base"
SAMPLE_MAX_TOKENS = 48

_ONLY_FOR_MODELS = (
    *("model", "data", "upstream", "sample", "shots", "iterations", "wording", "api_base"),
    *("param", "temperature", "num_beams", "max_tokens", "chat", "choice_method", "ray"),
)
# Endpoints and parameters may hold secrets; the models' own descriptions stand for them.
_UNRECORDED = (
    *(field.name for field in fields(CallOptions) if field.name != "window"),
    *("api_base", "param", "judge_api_base", "judge_param", "judge_attempts"),
    *("out", "ray", "ray_gpus", "ray_workers", "predictions"),
)


@dataclass(frozen=True)
class Work:
    """Either plans and systems, or saved answers."""

    plans: list[Plan]
    systems: list[System]
    saved: Run | None
    infos: dict[str, TaskInfo]
    suites: dict[str, list[str]]
    """The suites asked for, with their tasks."""
    panel: Panel
    manifest: Manifest
    notes: list[str]


def with_defaults(options: ScoreOptions) -> ScoreOptions:
    """Check that the options go together, and fill in the embedded default."""
    if options.predictions is not None:
        for field in fields(options):
            if field.name in _ONLY_FOR_MODELS and getattr(options, field.name) != field.default:
                raise InputError(
                    f"{flag_name(field.name)} is for generating answers, and --predictions "
                    "brings them. Use one or the other."
                )
    elif options.sample and options.data:
        raise InputError("--sample and --data each name the data. Use one or the other.")
    elif not options.model:
        options = replace(
            options,
            model=SAMPLE_MODEL,
            judge=options.judge or SAMPLE_JUDGE,
            sample=options.data is None,
            max_tokens=options.max_tokens or (None if options.data else SAMPLE_MAX_TOKENS),
        )
    if options.sample and not options.task:
        options = replace(options, task=SAMPLE_SUITE)
    if options.predictions is None and not options.task:
        raise InputError("Name a task with --task. `judgekit tasks` lists them.")
    for name in ("rubric", "judge_sample", "judge_api_base", "judge_param"):
        if getattr(options, name) and not options.judge:
            raise InputError(f"{flag_name(name)} needs a judge. Name one with --judge.")
    return replace(options, model=list(dict.fromkeys(options.model)))


def prepare(options: ScoreOptions, session: Session) -> Work:
    names = list(as_tuple(options.task))
    named = find_tasks(names)
    suites = {name: [task.name for task in named if name in task.suites] for name in names}
    suites = {suite: members for suite, members in suites.items() if members}
    plans: list[Plan] = []
    systems: list[System] = []
    saved = None
    if options.predictions is None:
        systems = [open_system(name, session, options) for name in options.model]
        judges = open_judges(session, options)
        runnable, notes = _runnable(named, names, options)
        plans = _plans(runnable, systems, options)
        tasks = {plan.task.name: plan.task for plan in plans}
        infos = {plan.task.name: plan.info for plan in plans}
        hashes = {plan.task.name: plan.splits.hashes for plan in plans}
        notes += [note for plan in plans for note in plan.splits.notes]
    else:
        saved, tasks = read_saved(options, named)
        judges = open_judges(session, options)
        infos, hashes, notes = (
            saved.tasks,
            {"predictions": {"rows": _hash(saved.table)}},
            saved.notes,
        )
    for info in infos.values():
        _check_metrics(info, tasks.get(info.name), saved)
    if any("bertscore" in info.metrics for info in infos.values()):
        # Its model is a local one, which needs the extra and must exist.
        session.open(ModelSpec(f"hf/{options.bertscore_model}")).describe()

    rubric_names = _rubric_names(infos, tasks, options)
    panel = Panel(judges, {task: load_rubric(name) for task, name in rubric_names.items()}, options)
    for task, table in (
        saved.table.split("task") if saved and judges else _blank_rows(plans)
    ).items():
        if task in panel.rubrics:
            check_rows(table, panel.rubrics[task])
            for judge in judges:
                check_weighting(judge, panel.rubrics[task], options)

    signatures = {
        plan.task.name: {
            system.name: f"{system.signature(plan)}|data:{plan.data_hash}" for system in systems
        }
        for plan in plans
    }
    for task, rubric in panel.rubrics.items():
        signatures.setdefault(task, {})["judge"] = judge_signature(judges, rubric, options)
    manifest = Manifest(
        settings=_settings(options)
        | {"predictions": saved and saved.name, "rubrics": rubric_names},
        models={system.name: system.describe() for system in systems},
        judges={judge.name: judge.describe() for judge in judges},
        signatures=signatures,
        data=hashes,
        tasks=list(infos.values()),
    )
    return Work(plans, systems, saved, infos, suites, panel, manifest, list(notes))


def _runnable(
    tasks: list[Task], names: list[str], options: ScoreOptions
) -> tuple[list[Task], list[str]]:
    """A suite runs without its tasks that have no public source, and then has no average."""
    lacking = [
        task
        for task in tasks
        if task.suites
        and task.name not in names
        and not (options.data or task.data.hub or task.data.files)
    ]
    if len(lacking) == len(tasks):
        return tasks, []
    notes = [f"{task.name} is left out: it has no public source. Pass --data." for task in lacking]
    return [task for task in tasks if task not in lacking], notes


def _plans(tasks: list[Task], systems: list[System], options: ScoreOptions) -> list[Plan]:
    if any(system.name.startswith("encoder/") for system in systems):
        from judgekit.answering.fine_tuning import check_trainable

        for task in tasks:
            check_trainable(task)
    downloads = cache_folder(options.cache_dir) / "downloads"
    plans = [make_plan(task, options, alone=len(tasks) == 1, downloads=downloads) for task in tasks]
    for plan in plans:
        for system in systems:
            system.check(plan)
    return plans


def _blank_rows(plans: list[Plan]) -> dict[str, Table]:
    """A row of each task, to show which columns its answers will have."""
    units = [plan.units()[0] for plan in plans]
    return {unit.plan.task.name: Table.from_rows([unit.row(unit.items[0], "")]) for unit in units}


def _check_metrics(info: TaskInfo, task: Task | None, saved: Run | None) -> None:
    columns = saved.table.numeric_columns() if saved else []
    for name in info.metrics:
        needs = find_metric(name, columns).needs
        if "gold_label" in needs and task and not saved and not _has_labels(task):
            raise InputError(f"{name} scores labels, which {info.name} lacks. Use exact_match.")
        if (
            "gold_tags" in needs
            and info.kind != "entities"
            and not (saved and "gold_tags" in saved.table)
        ):
            raise InputError(f"{name} scores entity tags, which {info.name} lacks. Remove it.")


def _has_labels(task: Task) -> bool:
    return any(wording.label for wording in task.wordings().values())


def _rubric_names(
    infos: dict[str, TaskInfo], tasks: dict[str, Task], options: ScoreOptions
) -> dict[str, str]:
    """Labels and tags are scored exactly, so they are judged only if a rubric is named."""
    if not options.judge:
        return {}
    chosen = {
        name: options.rubric
        or (tasks[name].rubric if name in tasks else None)
        or ("correctness" if info.kind == "generation" else None)
        for name, info in infos.items()
    }
    if not any(chosen.values()):
        raise InputError(
            "These tasks are scored on their labels, which needs no judge. Remove --judge, or "
            "name a --rubric to judge them anyway."
        )
    return {name: str(rubric) for name, rubric in chosen.items() if rubric}


def _settings(options: ScoreOptions) -> dict[str, Any]:
    given = {field.name: getattr(options, field.name) for field in fields(options)}
    return {
        name: str(value) if isinstance(value, Path) else value
        for name, value in given.items()
        if name not in _UNRECORDED
    }


def _hash(table: Table) -> str:
    """In slices, so that a million rows are never one string."""
    starts = range(0, len(table), 50_000)
    slices = {
        name: [fingerprint(values[start : start + 50_000], 16) for start in starts]
        for name, values in table.columns.items()
    }
    return fingerprint(slices, 16)
