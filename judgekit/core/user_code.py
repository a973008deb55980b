"""Loading a function that the user names as python/FILE.py:FUNCTION."""

import inspect
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.core.fingerprint import fingerprint

PREFIX = "python/"


def is_function(given: Any) -> bool:
    return callable(given) or (isinstance(given, str) and given.startswith(PREFIX))


def function_name(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # functools.partial
    return str(getattr(inner, "__name__", type(inner).__name__))


def function_address(function: Callable[..., Any]) -> str:
    """How the command line would name it, as far as that is known."""
    file = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "")
    where = os.path.relpath(file) if Path(file).is_file() else "FILE.py"
    return f"{PREFIX}{where}:{function_name(function)}"


def load_function(given: str | Callable[..., Any]) -> Callable[..., Any]:
    if callable(given):
        return given
    file, _, name = given.removeprefix(PREFIX).rpartition(":")
    if not (file and name):
        raise InputError(f"Write {given!r} as {PREFIX}FILE.py:FUNCTION.")
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"There is no file {file}, which {given} names. Check the path.")
    module = _run_file(path.resolve())
    if not callable(function := getattr(module, name, None)):
        known = [name for name, value in vars(module).items() if inspect.isfunction(value)]
        hint = suggestion(name, known) or f" It has: {', '.join(known) or 'none'}."
        raise InputError(f"{file} has no function {name!r}.{hint}")
    return function  # type: ignore[no-any-return]


def _run_file(path: Path) -> ModuleType:
    """From its source, as Python's cached bytecode can miss an edit made in the same second."""
    source = path.read_bytes()
    name = f"{path.stem}_{fingerprint([path, source])}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        if str(path.parent) not in sys.path:
            sys.path.insert(0, str(path.parent))
        try:
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise InputError(f"{path} failed as it was loaded.\n{user_traceback(error)}") from None
    return sys.modules[name]


def user_traceback(error: BaseException) -> str:
    """The traceback from the point where judgekit called the user's code."""
    entry, ours = error.__traceback__, str(Path(__file__).parents[1]) + os.sep
    while entry and entry.tb_frame.f_code.co_filename.startswith(ours):
        entry = entry.tb_next
    return "".join(traceback.format_exception(type(error), error, entry)).rstrip()
