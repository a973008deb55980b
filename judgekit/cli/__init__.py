"""The command line. Each command's file parses, calls the library and prints."""

import atexit
import gc
import inspect
import sys
from collections.abc import Container
from importlib import import_module
from typing import Annotated

import typer

from judgekit.cli.help import SectionedCommand, command_help
from judgekit.core.version import VERSION

COMMANDS = {
    "score": "Score models or saved answers with ROUGE and a judge.",
    "agree": "Say whether a metric can stand in for the judge, or the judge for people.",
    "compare": "Rank systems on the items they share, and say which really differ.",
    "pairwise": "Have a judge compare systems with a baseline, in both orders.",
    "audit": "Test a judge for noise and bias on a sample of your answers.",
    "report": "Write one HTML page, which works offline, on any runs or answers files.",
    "label": "Rate a random sample of a run's answers, blind to system and verdict.",
    "tasks": "List the tasks, or show one with its prompt.",
    "cache": "Show the stored replies by model; clear, export or import them.",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"judgekit {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """How good is this model, can I trust ROUGE to tell me, and can I trust the judge?"""


def build_app(loaded: Container[str] = COMMANDS) -> typer.Typer:
    """Commands outside `loaded` are only listed, which saves importing them."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # These print local variables, which may hold a key.
    )
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        command = import_module(f"judgekit.cli.{name}").run if name in loaded else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            text = f"{summary}\n\n{inspect.getdoc(command) or ''}"
            app.command(name, cls=SectionedCommand, help=text, short_help=summary)(command)
    return app


def main() -> None:
    # Most objects come from imports and live to the end, so searching them for garbage is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    app = build_app(loaded=sys.argv[1:])
    match sys.argv[1:]:
        case [name, "--help"] if name in COMMANDS:
            print(command_help(app, name))
        case _:
            app(prog_name="judgekit")
