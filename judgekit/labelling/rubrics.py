"""Which tasks of a run are labelled, and by which rubric. A task's labels all share one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from judgekit.core.errors import InputError, alternatives
from judgekit.judge.rubric import Rubric, built_in_rubrics, load_rubric
from judgekit.runs.labels import Label, read_labels
from judgekit.runs.rubrics import rubric_path, store_rubric, stored_rubric
from judgekit.runs.run import Run


def choose_tasks(run: Run, wanted: Sequence[str]) -> list[str]:
    known = list(dict.fromkeys(run.table["task"]))
    for task in wanted:
        if task not in known:
            raise InputError(f"{run.name} has no task {task!r}.{alternatives(task, known)}")
    tasks = list(wanted) or [task for task in known if run.task(task).kind == "generation"]
    if not tasks:
        raise InputError(
            f"{run.name} has no free-text task. To label another, name it: --task {known[0]}"
        )
    return tasks


def choose_rubric(run: Run, folder: Path, task: str, given: Rubric | None) -> Rubric:
    """The one given, or else that of the task's labels, or the judge's, or `correctness`."""
    if given and given.is_pairwise:
        raise InputError(
            f"The rubric {given.name} compares two answers. Give a --rubric that grades one answer."
        )
    by_rater = read_labels(folder, run.table).values()
    labels = [label for own in by_rater for label in own.values() if label.task == task]
    if not labels:
        return given or run.rubric(task) or load_rubric("correctness")
    names = list(dict.fromkeys(f"{label.rubric}@{label.fingerprint}" for label in labels))
    for rubric in [given] if given else known_rubrics(run, folder, task, names):
        if all(_fits(label, rubric) for label in labels):
            return rubric
    used = " and ".join(name.removesuffix("@None") for name in names)
    start_again = f"To start again with another rubric, move {folder / 'labels'} away."
    if not given:
        raise InputError(
            f"{task} has labels by the rubric {used}. Give its file with --rubric. {start_again}"
        )
    raise InputError(
        f"{task} has labels by the rubric {used}. The wording or scale of {given.key} is "
        f"different, so the labels cannot be averaged. Use the first rubric. {start_again}"
    )


def known_rubrics(run: Run, folder: Path, task: str, names: Sequence[str]) -> Iterator[Rubric]:
    """The stored rubrics that have these keys, then the judge's, then the built-in ones."""
    yield from filter(None, (stored_rubric(folder, name) for name in names))
    with suppress(InputError):  # The judge's rubric may be gone, and yet not be the one needed.
        yield run.rubric(task) or load_rubric("correctness")
    yield from (one for one in map(load_rubric, built_in_rubrics()) if not one.is_pairwise)


def keep_rubrics(folder: Path, rubrics: Iterable[Rubric]) -> None:
    """A label or a sheet names its rubric, and the run keeps the content."""
    for rubric in rubrics:
        if not rubric_path(folder, rubric.key).exists():
            store_rubric(folder, rubric)


def _fits(label: Label, rubric: Rubric) -> bool:
    """A label that has only its rubric's name still shows part of the scale and the criteria."""
    return (
        label.is_by(rubric.name, rubric.fingerprint())
        and rubric.scores().get(label.verdict or "") == label.score
        and label.criterion in (rubric.criteria or [None])
        and label.criteria == (len(rubric.criteria) or 1)
    )
