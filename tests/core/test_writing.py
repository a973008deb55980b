import os
from pathlib import Path

import pytest

from judgekit.core.errors import InputError
from judgekit.core.writing import atomic_binary_file, atomic_file, check_replaceable


def write(name):
    path = check_replaceable(Path(name), "a report", lambda head: head.startswith(b"report"))
    with atomic_file(path) as file:
        file.write("report 2")


@pytest.mark.parametrize("before", [None, "", "report 1"])
def test_a_new_an_empty_and_our_own_file_are_written(before):
    if before is not None:
        Path("out").write_text(before)
    write("out")
    assert Path("out").read_text() == "report 2"


@pytest.mark.parametrize("name", ["answers", "link", "broken", "folder", "pipe", "answers/out"])
def test_anything_else_is_refused(name):
    Path("answers").write_text("mine")
    Path("link").symlink_to("answers")
    Path("broken").symlink_to("nowhere")
    Path("folder").mkdir()
    os.mkfifo("pipe")
    with pytest.raises(InputError, match=name):
        write(name)
    assert Path("answers").read_text() == "mine"


def test_a_link_to_our_own_file_is_written_through_and_the_file_stays_private():
    real = Path("real")
    real.write_text("report 1")
    real.chmod(0o600)
    Path("link").symlink_to(real)
    write("link")
    assert Path("link").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("report 2", 0o600)


@pytest.mark.parametrize(("opener", "half"), [(atomic_file, "ne"), (atomic_binary_file, b"ne")])
def test_a_failed_write_leaves_the_old_file(opener, half):
    def fail():
        with opener(Path("out")) as file:
            file.write(half)
            raise OSError("full")

    Path("out").write_text("old")
    with pytest.raises(OSError, match="full"):
        fail()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out", "old")]
