"""The example of docs/gates.md passes its gates, and fails them once it has the bug."""

from pathlib import Path

import pytest

from tests.test_docs import ROOT, blocks, commands


def test_a_bug_in_the_function_fails_the_same_commands(cli):
    found = blocks(ROOT / "docs" / "gates.md")
    names = {}
    for remark, language, text in found:
        if remark.startswith("file: "):
            Path(remark.removeprefix("file: ")).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
    [baseline], gated = (commands(text) for _, language, text in found if language == "sh")
    assert [cli(*words[1:]).exit_code for words in (baseline, *gated)] == [0, 0, 0]
    names["test_the_help_desk"]()

    code = Path("helpdesk.py")
    code.write_text(code.read_text().replace(r"\w+", "[a-z]+"))
    for words in gated:
        done = cli(*words[1:])
        assert done.exit_code == 1
        failed = done.stdout[done.stdout.index("FAILED") :]
        assert "topic = orders" in failed and "topic = prices" not in failed
        assert "q101, q103" in failed
    [shown] = (text for _, language, text in found if language == "text")
    assert " ".join(shown.split()) in " ".join(done.stdout.split())
    with pytest.raises(AssertionError, match="topic = orders"):
        names["test_the_help_desk"]()
