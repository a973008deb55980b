"""`judgekit audit`."""

from typing import Any

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.options.audit import AuditOptions


@command(AuditOptions)
def run(given: dict[str, Any], as_json: JsonFlag = False) -> None:
    from judgekit.commands.audit import audit
    from judgekit.report.terminal.audit import show_audit

    result = audit(**given)
    emit(result, as_json, show_audit)
    raise typer.Exit(result.exit_status())
