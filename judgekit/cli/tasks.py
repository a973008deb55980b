"""`judgekit tasks`."""

from typing import Any

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.core.errors import ExitStatus
from judgekit.options.tasks import TasksOptions


@command(TasksOptions)
def run(given: dict[str, Any], as_json: JsonFlag = False) -> None:
    from judgekit.commands.tasks import check_tasks, list_tasks, unused_options
    from judgekit.core.terminal import make_console, tell
    from judgekit.report.terminal.tasks import show_check, show_check_totals, show_tasks
    from judgekit.tasks.listing import CheckResult

    options = TasksOptions(**given)
    for note in unused_options(options):
        tell(f"Note: {note}")
    if not options.check:
        emit(list_tasks(options), as_json, show_tasks)
        return
    checks = []
    for check in check_tasks(options):
        show_check(check, make_console(stderr=as_json))
        checks.append(check)
    emit(CheckResult(tasks=checks), as_json, show_check_totals)
    if any(check.status == "failed" for check in checks):
        raise typer.Exit(ExitStatus.BAD_INPUT)
