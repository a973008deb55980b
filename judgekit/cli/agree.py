"""`judgekit agree`."""

from typing import Annotated, Any

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.core.errors import ExitStatus
from judgekit.options.agree import AgreeOptions

DetailsFlag = Annotated[
    bool,
    typer.Option(
        "--details",
        help="Also show the statistics, and the answers on which the scores differ most.",
    ),
]


@command(AgreeOptions)
def run(given: dict[str, Any], details: DetailsFlag = False, as_json: JsonFlag = False) -> None:
    from judgekit.commands.agree import agree
    from judgekit.core.terminal import make_console, tell
    from judgekit.report.terminal.agreement import show_agreement
    from judgekit.report.terminal.gates import show_gates

    result = agree(**given)
    for note in result.notes:
        tell(note)
    if details and as_json:
        tell("--details has no effect with --json, which always holds the details.")
    emit(result, as_json, lambda shown, console: show_agreement(shown, console, details=details))
    show_gates(result.gates, make_console(stderr=as_json))
    if not all(gate.passed for gate in result.gates):
        raise typer.Exit(ExitStatus.GATE_FAILED)
