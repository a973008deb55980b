"""`judgekit tasks`."""

from typing import Any

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.options.tasks import TasksOptions


@command(TasksOptions)
def run(given: dict[str, Any], as_json: JsonFlag = False) -> None:
    from judgekit.commands.tasks import list_tasks
    from judgekit.report.terminal.tasks import show_tasks

    emit(list_tasks(TasksOptions(**given)), as_json, show_tasks)
