"""`judgekit label`."""

from typing import Any

from judgekit.cli.command import command
from judgekit.options.label import LabelOptions


@command(LabelOptions)
def run(given: dict[str, Any]) -> None:
    from judgekit.commands.label import label

    label(LabelOptions(**given))
