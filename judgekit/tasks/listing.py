"""The results of `judgekit tasks` and `judgekit tasks --check`."""

from typing import Any, Literal

from judgekit.core.records import Record, Result


class Listed(Record):
    name: str
    suites: list[str]
    description: str
    language: str | None
    kind: str
    metrics: list[str]
    shots: int
    tags: list[str]
    source: str
    licence: str
    checked: bool
    """Whether the source's layout has been checked against its real files."""
    notes: list[str]
    prompt: str | None = None
    prompt_from: str | None = None


class TasksResult(Result):
    tasks: list[Listed]

    def table(self) -> list[dict[str, Any]]:
        return [task.model_dump(exclude={"prompt", "prompt_from"}) for task in self.tasks]


class TaskCheck(Record):
    name: str
    suites: list[str]
    status: Literal["ok", "failed", "skipped"]
    """A task is skipped when it has no public source, unless it was asked for by name."""
    reason: str | None = None
    """Why the task failed or was skipped, with the next step."""
    items: int | None = None
    source: str | None = None
    commits: dict[str, str] = {}
    notes: list[str] = []
    prompt: str | None = None


class CheckResult(Result):
    tasks: list[TaskCheck]

    def table(self) -> list[dict[str, Any]]:
        return [task.model_dump(exclude={"prompt"}) for task in self.tasks]
