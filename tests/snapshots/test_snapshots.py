"""Each command's output on real data is as stored.

After a deliberate change, run `python -m tests.snapshots --update sentences` (or `numbers`), and
read the differences that it lists. The data is not in this repository: tests/conftest.py finds it.
"""

import pytest

from tests.snapshots import store
from tests.snapshots.cases import CASES, write_inputs


@pytest.fixture(scope="module")
def inputs(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(data, folder)
    return folder


@pytest.fixture(scope="module", params=CASES)
def taken(request, inputs):
    return store.take(request.param, inputs)


@pytest.mark.parametrize("kind", store.KINDS)
def test_the_output_is_as_stored(taken, kind):
    found = [
        f"{file}: {difference}"
        for file, content in taken.items()
        if file.startswith(kind)
        for difference in store.differences(file, content)
    ]
    assert not found, "\n".join(found)


def test_a_changed_or_lost_number_is_a_difference_and_a_new_key_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "HERE", tmp_path)
    store.write("case.json", {"/scores/0": {"value": 0.5, "n": 3}})
    assert not store.differences("case.json", {"/scores/0": {"value": 0.5, "n": 3, "new": 1}})
    assert store.differences("case.json", {"/scores/0": {"value": 0.5001}}) == [
        "/scores/0 value: was 0.5, is 0.5001",
        "/scores/0 n: was 3, is '(gone)'",
    ]
