"""`judgekit score`."""

from typing import Any

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.core.errors import ExitStatus
from judgekit.options.score import ScoreOptions


@command(ScoreOptions)
def run(given: dict[str, Any], as_json: JsonFlag = False) -> None:
    """With neither --model nor --predictions, it runs a bundled sample on small local models."""
    from judgekit.commands.score.command import score
    from judgekit.core.terminal import make_console, tell
    from judgekit.report.terminal.gates import show_gates
    from judgekit.report.terminal.score import show_scores

    result = score(**given)
    emit(result, as_json, show_scores)
    show_gates(result.gates, make_console(stderr=as_json), result.incomplete)
    if result.incomplete:
        tell(f"Incomplete. {result.incomplete}")
        raise typer.Exit(ExitStatus.INCOMPLETE)
    if not all(gate.passed for gate in result.gates):
        raise typer.Exit(ExitStatus.GATE_FAILED)
