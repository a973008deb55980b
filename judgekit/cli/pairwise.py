"""`judgekit pairwise`."""

from typing import Any

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.options.pairwise import PairwiseOptions


@command(PairwiseOptions)
def run(given: dict[str, Any], as_json: JsonFlag = False) -> None:
    from judgekit.commands.pairwise import pairwise
    from judgekit.report.terminal.pairwise import show_pairwise

    result = pairwise(**given)
    emit(result, as_json, show_pairwise)
    raise typer.Exit(result.exit_status())
