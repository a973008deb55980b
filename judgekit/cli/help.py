"""Help in plain text. Drawing it with rich would take longer than all the rest of `--help`."""

from collections import defaultdict
from typing import Any

import typer
from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    """Lists the options in sections. Without rich, typer would put them all in one list."""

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
    """A command's help text. Nothing is parsed, because parsing makes typer import pydantic."""
    group: Any = typer.main.get_command(app)
    command = group.commands[name]
    return str(command.get_help(typer.Context(command, info_name=f"judgekit {name}")))
