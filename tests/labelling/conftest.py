from pathlib import Path

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.labelling.runs import read_csv, write_csv


@pytest.fixture
def sheet(cli):
    def write(*options):
        Path("out.csv").unlink(missing_ok=True)
        assert cli("label", "run", "--to-sheet", "out.csv", *options).exit_code == 0
        return read_csv("out.csv")

    return write


@pytest.fixture
def hand_in(cli):
    def read(rows, label, *options, rater="ana", **dialect):
        name = write_csv("in.csv", [row | {"label": label(row)} for row in rows], **dialect)
        named = ("--rater", rater) if rater else ()
        return cli("label", "run", "--from-sheet", name, *named, *options)

    return read
