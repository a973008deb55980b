"""What `judgekit tasks` returns."""

from typing import Any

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
