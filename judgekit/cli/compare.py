"""`judgekit compare`."""

from typing import Annotated, Any, Literal

import typer

from judgekit.cli.command import JsonFlag, command, emit
from judgekit.options.compare import CompareOptions

FormatFlag = Annotated[
    Literal["terminal", "markdown", "latex", "csv"],
    typer.Option("--format", help="How to print the tables."),
]
DetailsFlag = Annotated[bool, typer.Option("--details", help="Show every pair of systems.")]


@command(CompareOptions)
def run(
    given: dict[str, Any],
    form: FormatFlag = "terminal",
    details: DetailsFlag = False,
    as_json: JsonFlag = False,
) -> None:
    from judgekit.commands.compare import compare
    from judgekit.core.terminal import tell
    from judgekit.report.terminal.comparison import show_comparison
    from judgekit.report.terminal.comparison_formats import to_csv, to_latex, to_markdown

    result = compare(**given)
    for note in result.notes:
        tell(note)
    if as_json or form == "terminal":
        emit(
            result, as_json, lambda shown, console: show_comparison(shown, console, details=details)
        )
    else:
        write = {"markdown": to_markdown, "latex": to_latex, "csv": to_csv}[form]
        print(write(result, details=details), end="")
