"""What `score` returns, which is also a run's summary.json."""

from typing import Any

from judgekit.core.records import Result, Score, Slice, Spent, Usage
from judgekit.core.task_info import TaskInfo
from judgekit.findings.gates.results import ScoreGate
from judgekit.findings.results import Agreement, People


class ScoreResult(Result):
    scores: list[Score] = []
    agreement: list[Agreement] = []
    """For each judged task, whether ROUGE tracks the judge."""
    usage: Usage = Usage()
    """Of this command."""
    spent: Spent = Spent()
    """Over all the commands on this run."""
    slices: list[Slice] = []
    """With `by`: the scores of each group of rows."""
    people: list[People] = []
    """Where answers have been labelled, how well each judge agrees with the labels."""
    gates: list[ScoreGate] = []
    tasks: list[TaskInfo] = []
    notes: list[str] = []
    incomplete: str | None = None
    """Why scores are lacking, and what to do. The command then exits with status 3."""
    folder: str | None = None
    """None for a dry run, which writes nothing."""
    dry_run: bool = False
    sample: bool = False
    """Whether the items are the bundled sample, and so no benchmark."""

    def table(self) -> list[dict[str, Any]]:
        shown = {"task", "system", "metric", "primary", "value", "low", "high", "n", "missing"}
        return [score.model_dump(include=shown) for score in self.scores]
