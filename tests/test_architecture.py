import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", ["metrics", "agreement"])
def test_pure_layers_import_no_other_layer(layer):
    modules = list((ROOT / "judgekit" / layer).rglob("*.py"))
    ours = {name for path in modules for name in imported(path) if name.startswith("judgekit.")}
    assert layer in {name.split(".")[1] for name in ours} <= {layer, "records"}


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


def test_every_package_is_shipped_and_the_poisoned_litellm_is_excluded():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = {path.parent.relative_to(ROOT) for path in (ROOT / "judgekit").rglob("*.py")}
    packages = {".".join(folder.parts) for folder in folders} | {"judgekit.prompts"}
    assert set(project["tool"]["setuptools"]["packages"]) == packages
    [litellm] = [need for need in project["project"]["dependencies"] if need.startswith("litellm")]
    assert "!=1.82.7,!=1.82.8" in litellm
