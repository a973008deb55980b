"""Work for Ray's workers, which import it by name."""

import os
import signal
from pathlib import Path

from judgekit.core.errors import InputError


def square(unit):
    """The first worker to meet the number 3 is killed, as by the kernel."""
    number, folder = unit
    victim = Path(folder) / "victim"
    if number == 3 and not victim.exists():
        victim.write_text(str(os.getpid()), encoding="utf-8")
        os.kill(os.getpid(), signal.SIGKILL)
    if number < 0:
        raise InputError(f"{number} is negative.")
    return number**2, os.getpid()
