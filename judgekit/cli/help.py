"""Help in plain text. Drawing it with rich would take longer than all the rest of `--help`."""

from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    """Lists options under their panels' headings, which typer's plain help ignores."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                panel = getattr(parameter, "rich_help_panel", None)
                sections[panel or f"{parameter.param_type_name.title()}s"].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def command_help(app: typer.Typer, name: str) -> str:
    """Without parsing anything, for which typer would import pydantic."""
    group: Any = typer.main.get_command(app)
    command = group.commands[name]
    return str(command.get_help(typer.Context(command, info_name=f"judgekit {name}")))
