import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("words", [["--help"], ["score", "--help"]])
def test_import_and_help_load_nothing_heavy_and_open_no_socket(words):
    script = """
import sys
opened = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and opened.append(event))
import judgekit, judgekit.cli
try:
    judgekit.cli.main()
finally:
    heavy = {"litellm", "openai", "torch", "transformers", "datasets", "numpy", "pydantic"}
    print("found", sorted(heavy & set(sys.modules)), opened)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, *words], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0
    assert done.stdout.endswith("found [] []\n")
    assert "score" in done.stdout


def test_the_poisoned_litellm_is_excluded():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    [litellm] = [need for need in project["project"]["dependencies"] if need.startswith("litellm")]
    assert "!=1.82.7,!=1.82.8" in litellm
