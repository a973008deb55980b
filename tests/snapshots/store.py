"""Taking a case's snapshot, storing it, and listing how it differs from the stored one.

A command's JSON is stored one object a line, under its path. Sentences and signatures are kept
apart from the numbers, so that a rewritten sentence cannot hide a changed number.
"""

import contextlib
import difflib
import json
import math
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.snapshots.cases import run

HERE = Path(__file__).parent
KINDS = ("numbers", "sentences")
SENTENCES = {"signature", "notes", "description", "prompt", "licence"}
"""Beside these fields, any text of three words or more counts as a sentence."""
LEFT_OUT = {"input", "prediction", "references", "judge_reason", "file_bytes"}
"""Text from the data, and a size that depends on SQLite's version."""


def take(name, inputs):
    """The content of each of a case's files, by its path in this folder."""

    def printed(*more):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(inputs, folder, dirs_exist_ok=True)
            return run(name, *more)

    files = {f"sentences/{name}.txt": [line.rstrip() for line in printed().splitlines()]}
    if name != "report":  # It has no --json.
        parts = {kind: defaultdict(dict) for kind in KINDS}
        for path, key, value in _leaves(json.loads(printed("--json")), ""):
            is_sentence = key in SENTENCES or _has_sentence(value)
            parts[KINDS[is_sentence]][path or "/"][key] = value
        files |= {f"{kind}/{name}.json": part for kind, part in parts.items()}
    return files


def _leaves(content, path):
    for key, value in content.items():
        if key in LEFT_OUT:
            continue
        if isinstance(value, list) and any(isinstance(one, dict) for one in value):
            yield path, f"{key} (count)", len(value)
            value = dict(enumerate(value))
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{path}/{key}")
        else:
            yield path, str(key), _rounded(value)


def _has_sentence(value):
    if isinstance(value, list):
        return any(map(_has_sentence, value))
    return isinstance(value, str) and len(value.split()) >= 3


def _rounded(value):
    if isinstance(value, list):
        return list(map(_rounded, value))
    return float(f"{value:.6g}") if isinstance(value, float) else value


def write(file, content):
    if isinstance(content, dict):
        pairs = [
            f'"{path}": {json.dumps(one, ensure_ascii=False)}' for path, one in content.items()
        ]
        content = ["{", ",\n".join(pairs), "}"]
    (HERE / file).parent.mkdir(exist_ok=True)
    (HERE / file).write_text("\n".join(content) + "\n", encoding="utf-8")


def differences(file, content):
    """Every stored key must keep its value. New keys are allowed."""
    if not (HERE / file).exists():
        return ["No snapshot is stored."]
    stored = (HERE / file).read_text(encoding="utf-8")
    if isinstance(content, list):
        return list(difflib.unified_diff(stored.splitlines(), content, n=0, lineterm=""))[2:]
    return [
        f"{path} {key}: was {was!r}, is {now!r}"
        for path, fields in json.loads(stored).items()
        for key, was in fields.items()
        if not _same(was, now := content.get(path, {}).get(key, "(gone)"))
    ]


def _same(was, now):
    if isinstance(was, list) and isinstance(now, list):
        return len(was) == len(now) and all(map(_same, was, now))
    if isinstance(was, float) and isinstance(now, float):
        return math.isclose(was, now, rel_tol=1.1e-5, abs_tol=1e-12)  # The last digit may flip.
    return was == now
