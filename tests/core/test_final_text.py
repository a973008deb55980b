import pytest

from judgekit.core.final_text import final_text, has_reasoning, join_parts

ANALYSIS = "<|channel|>analysis<|message|>"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


@pytest.mark.parametrize(
    "raw",
    [
        "<think>Lyon?</think>Nice",
        "<THINKING>Lyon?</Thinking>Nice",
        "[THINK]Lyon?[/THINK]Nice",
        "<think>Lyon?</thinking>Nice",
        "analysis It is not Lyon. assistant finalNice",
        "◁think▷Lyon?◁/think▷Nice",
        "<seed:think>Lyon?</seed:think>Nice",
        "Perhaps Lyon </think>Nice",
        "Perhaps Lyon.[/THINK]Nice",
        "<think>a</think><think>b</think>Nice",
        "<think>a</think>Lyon<think>b</think>Nice",
        "<think>[THINK]a</think>Nice",
        "<think>End with `</think>`. ```</think>Nice",
        "Nice<think>Or Lyon?</think>\n",
        "<think>Lyon?</think>\n<answer>Nice</answer>",
        "<|START_THINKING|>Lyon?<|END_THINKING|><|START_RESPONSE|>Nice<|END_RESPONSE|>",
        f"{ANALYSIS}Lyon?{FINAL}Nice<|return|>",
        f"Lyon?{FINAL}Nice",
        "analysisIs it Lyon?assistantfinalNice",
    ],
)
def test_only_the_final_text_is_left(raw):
    assert final_text(raw) == "Nice"
    assert has_reasoning(raw)


@pytest.mark.parametrize(
    "raw",
    [
        "<think>Lyon",
        " [think] Lyon",
        "<think>a</think>\n<think>Lyon",
        "Let me see.\n<thinking>Lyon",
        f"{ANALYSIS}Lyon",
        f"{ANALYSIS}Lyon<|end|>",
        "analysisWe need a city. Lyon",
    ],
)
def test_reasoning_that_is_never_closed_has_no_final_text(raw):
    assert final_text(raw) is None
    assert has_reasoning(raw)


@pytest.mark.parametrize(
    "raw",
    [
        "",
        " a < b [1] ",
        "analysis of variance",
        "analysisResult = 3",
        "The tag <think> opens it",
        "The tag </think> closes it.",
        "It goes between <think> and </think>",
        "Wrap it in <think>your steps</think> tags.",
        "Use `<think>a</think>` for that.",
        'text.split("</think>")[-1]',
        "Like this:\n```\n<think>\nsteps\n</think>\n```\nThat is all.",
        f"It starts with `{ANALYSIS}`.",
    ],
)
def test_an_answer_that_mentions_a_marker_is_unchanged(raw):
    assert final_text(raw) == raw
    assert not has_reasoning(raw)


def test_text_parts_are_joined_after_the_reasoning():
    parts = [
        {"type": "text", "text": "Ni"},
        {"type": "thinking", "thinking": [{"type": "text", "text": "a"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "b"}]},
        {"text": "c", "thought": True},
        {"type": "redacted_thinking", "data": "xyz"},
        {"type": "image_url", "image_url": {"url": "x"}},
        {"type": "tool_result", "content": "Lyon"},
        "ce",
    ]
    assert join_parts(parts) == "<think>a\nb\nc</think>Nice"
    assert [join_parts(content) for content in ("Nice", None, [])] == ["Nice", "", ""]
