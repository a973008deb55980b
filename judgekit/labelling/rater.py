"""One rater at work on one run: what to ask, and what has been answered."""

import getpass
import os
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from judgekit.core.errors import InputError, alternatives
from judgekit.core.writing import to_json
from judgekit.judge.rubric import Rubric, built_in_rubrics, load_rubric
from judgekit.labelling.questions import Question, draw_questions, question_key
from judgekit.options.label import LabelOptions
from judgekit.runs.folder import RUN, read_run
from judgekit.runs.labels import Label, labels_path, read_labels
from judgekit.runs.run import Run


@dataclass
class Sitting:
    rater: str
    path: Path
    questions: list[Question]
    verdicts: dict[str, str]
    """This rater's, by question key."""
    judged: bool
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def remaining(self) -> int:
        return sum(question.key not in self.verdicts for question in self.questions)

    def save(self, labels: Sequence[Label]) -> None:
        """On disk before this returns."""
        lines = "".join(to_json(label.model_dump(exclude_defaults=True)) + "\n" for label in labels)
        self.path.parent.mkdir(exist_ok=True)
        with self._lock, self.path.open("a+b", buffering=0) as file:
            size, data = file.tell(), lines.encode(errors="backslashreplace")
            file.seek(max(size - 1, 0))
            if file.read(1) not in (b"", b"\n"):  # An editor may have dropped the last line end.
                data = b"\n" + data
            if file.write(data) < len(data):
                file.truncate(size)  # Half a line would make the file unreadable.
                raise OSError(f"no space left for {self.path}")
            os.fsync(file.fileno())
            self.verdicts |= _verdicts(labels)


def open_sitting(options: LabelOptions) -> Sitting:
    folder = Path(options.run)
    if not (folder / RUN).exists():
        raise InputError(
            f"{folder} is not a run folder. To label an answers file, make one first: "
            "judgekit score --predictions FILE --out DIR"
        )
    source, by_rater = read_run(folder), read_labels(folder)
    rater = _rater_name(options.rater, source)
    earlier = {label.task: label.rubric for labels in by_rater.values() for label in labels}
    rubrics = {task: _rubric(source, task, options, earlier) for task in _tasks(source, options)}
    # A sheet may have been written with any sample.
    items = len(source.table) if options.from_sheet else options.items
    questions = draw_questions(source.table, rubrics, items, options.seed)
    if not questions:
        raise InputError(f"{folder} has no answers to label. Finish the run first.")
    verdicts = _verdicts(by_rater.get(rater, []))
    return Sitting(rater, labels_path(folder, rater), questions, verdicts, "judge" in source.table)


def _verdicts(labels: Sequence[Label]) -> dict[str, str]:
    return {question_key(label.answer, label.criterion): label.verdict for label in labels}


def _rater_name(given: str | None, source: Run) -> str:
    # In lower case, as some file systems would give Ana and ana one file.
    name = (given or re.sub(r"\W", "-", getpass.getuser())).lower()
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or name == "raters":
        raise InputError(
            f"{name!r} cannot name a file and a column. Give --rater up to 40 letters, digits, "
            "hyphens or underscores."
        )
    if f"judge_{name}" in source.table:
        raise InputError(
            f"The run has a column judge_{name}, so human_{name} would be taken for a criterion. "
            "Give --rater another name."
        )
    return name


def _tasks(source: Run, options: LabelOptions) -> list[str]:
    known = list(dict.fromkeys(source.table["task"]))
    for task in options.task:
        if task not in known:
            raise InputError(f"{source.name} has no task {task!r}.{alternatives(task, known)}")
    tasks = list(options.task) or [task for task in known if source.task(task).kind == "generation"]
    if not tasks:
        raise InputError(
            f"{source.name} has no free-text task. To label another, name it: --task {known[0]}"
        )
    return tasks


def _rubric(source: Run, task: str, options: LabelOptions, earlier: dict[str, str]) -> Rubric:
    of_run = (source.settings.get("rubrics") or {}).get(task)
    named = options.rubric or of_run or earlier.get(task, "correctness")
    if not options.rubric and named not in built_in_rubrics() and not Path(named).is_file():
        raise InputError(f"{task} is rated by the rubric {named}. Give its file with --rubric.")
    rubric = load_rubric(named)
    if rubric.is_pairwise:
        raise InputError(
            f"The rubric {rubric.name} compares two answers. Give one that grades one."
        )
    if earlier.get(task, rubric.name) != rubric.name:
        raise InputError(
            f"{task} has labels by the rubric {earlier[task]}, which cannot be averaged with "
            f"{rubric.name}'s. Pass that --rubric, or move {source.name}/labels away."
        )
    return rubric
