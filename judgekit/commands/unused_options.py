"""Telling the user that an option has no effect."""

from collections.abc import Iterable

from judgekit.options.declare import Options, flag_name


def no_effect(options: Options, names: Iterable[str], because: str) -> list[str]:
    """A note on those of these options that were given, or no note if none was."""
    flags = [flag_name(name) for name in options.changed(*names)]
    verb = "has" if len(flags) == 1 else "have"
    return [f"{', '.join(flags)} {verb} no effect here, as {because}."] if flags else []
