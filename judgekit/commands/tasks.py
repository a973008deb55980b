"""What `judgekit tasks` says of each task, with a prompt as a run would build it."""

from importlib.resources import files

from judgekit.answering.plan import make_plan
from judgekit.models.cache import cache_folder
from judgekit.options.score import ScoreOptions
from judgekit.options.tasks import TasksOptions
from judgekit.tasks.catalogue import built_in_tasks, find_tasks
from judgekit.tasks.listing import Listed, TasksResult
from judgekit.tasks.prompts import Asking
from judgekit.tasks.schema import Task


def list_tasks(options: TasksOptions) -> TasksResult:
    tasks = find_tasks([options.name]) if options.name else list(built_in_tasks())
    prompt = _prompt(tasks[0], options) if len(tasks) == 1 else {}
    return TasksResult(tasks=[_listed(task).model_copy(update=prompt) for task in tasks])


def _listed(task: Task) -> Listed:
    data = task.data
    hub = data.hub and f"{data.hub}{f' ({data.config})' if data.config else ''}"
    return Listed(
        **task.model_dump(include={"name", "suites", "description", "language", "kind", "shots"}),
        metrics=task.info().metrics,
        tags=task.tags,
        source=hub or next(iter(data.files.values()), "none: pass --data"),
        licence=data.licence,
        checked=data.checked,
        notes=task.notes,
    )


def _prompt(task: Task, options: TasksOptions) -> dict[str, str]:
    """The first item's prompt where its data is at hand, and otherwise the bare template."""
    is_given = options.data is not None or options.download or not task.suites
    sample = not is_given and (files("judgekit.prompts") / "sample" / task.name).is_dir()
    if not is_given and not sample:
        wording = next(iter(task.wordings().values()))
        return {
            "prompt": f"{wording.instruction}\n\n{wording.template}".strip(),
            "prompt_from": "the template; add --data or --download to fill it",
        }
    run = ScoreOptions(
        data=options.data, sample=sample, shots=options.shots, wording=options.wording, limit=1
    )
    plan = make_plan(task, run, alone=True, downloads=cache_folder(None) / "downloads")
    unit = plan.units()[0]
    asking = Asking(plan.task.shots, iteration=unit.iteration)
    [question] = plan.asker(plan.task, unit.wording, plan.splits, unit.items, asking)
    return {
        "prompt": str(question.prompt(len(question.shots), chat=False)),
        "prompt_from": "the bundled model-written sample" if sample else unit.items[0].origin,
    }
