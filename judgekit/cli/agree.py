"""`judgekit agree`."""

from typing import Annotated, Any, Literal

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.core.errors import ExitStatus
from judgekit.options.agree import AgreeOptions

DetailsFlag = Annotated[
    bool, typer.Option("--details", help="Show the statistics and the largest disagreements.")
]
RequireFlag = Annotated[
    Literal["yes"] | None,
    typer.Option("--require", help="Exit with 1 unless every verdict is yes."),
]


@command(AgreeOptions)
def run(
    given: dict[str, Any],
    details: DetailsFlag = False,
    require: RequireFlag = None,
    as_json: JsonFlag = False,
) -> None:
    from judgekit.commands.agree import agree
    from judgekit.core.terminal import tell
    from judgekit.report.terminal.agreement import show_agreement

    result = agree(**given)
    for note in result.notes:
        tell(note)
    emit(result, as_json, lambda shown, console: show_agreement(shown, console, details=details))
    failed = [found for found in result.agreement if require and found.verdict != require]
    for found in failed:
        tell(f"Required yes, but {found.metric} on {found.task} is {found.verdict}.")
    if failed:
        raise typer.Exit(ExitStatus.GATE_FAILED)
