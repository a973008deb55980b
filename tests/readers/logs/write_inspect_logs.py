"""Has inspect_ai write the logs in `inspect/`, with a scripted mock model.

Run it in an empty folder outside any repository, or the logs will record the git remote.
"""

import sys

import rich.traceback
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    ContentReasoning,
    ContentText,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import choice, f1, includes
from inspect_ai.solver import multiple_choice

# The failed sample's traceback would hold this machine's paths.
sys.tracebacklimit = 0
rich.traceback.walk_tb = lambda _: []

REPLIES = {
    "Capital of Iran?": "تهران",
    "Who wrote Candide?": [ContentReasoning(reasoning="Not Hugo."), ContentText(text="Voltaire")],
    "Code of James Bond?": "It must be",
    "Largest planet?": "ANSWER: B",
    "Smallest prime?": "ANSWER: C",
    "Colour of snow?": "I cannot say.",
    "Even numbers?": "ANSWER: C,A",
}


def reply(messages, *_):
    [content] = [said for asked, said in REPLIES.items() if asked in messages[-1].text]
    stop_reason = "max_tokens" if content == "It must be" else "stop"
    output = ModelOutput.from_content("mockllm", content, stop_reason=stop_reason)
    output.usage = ModelUsage()  # Or the mock downloads a tokeniser to count with.
    return output


chat = [ChatMessageSystem(content="Be brief."), ChatMessageUser(content="Who wrote Candide?")]
questions = [
    Sample("Capital of Iran?", target=["Tehran", "تهران"], id="iran", metadata={"stars": 5}),
    Sample(chat, target="Voltaire", id="candide", metadata={"stars": 4}),
    Sample(
        "Think hard. " * 20 + "Code of James Bond?", target="007", id="bond", metadata={"stars": 1}
    ),
    Sample("A question on which the model fails?", target="None", id="failed"),
]
options = [
    Sample("Largest planet?", ["Mars", "Jupiter", "Venus"], "B"),
    Sample("Smallest prime?", ["2", "3", "1"], "A"),
    Sample("Colour of snow?", ["black", "red", "white"], "C"),
    Sample("Options on which the model fails?", ["this", "that"], "A"),
]
several = [Sample("Even numbers?", ["2", "3", "4"], ["A", "C"])]

model = get_model("mockllm/model", custom_outputs=reply)
settings = {"model": model, "log_dir": "inspect", "fail_on_error": False, "display": "none"}
for log_format in ("eval", "json"):
    quiz = Task(questions, scorer=[includes(), f1()], name="quiz")
    eval(quiz, log_format=log_format, **settings)
eval(Task(options, solver=multiple_choice(), scorer=choice(), name="options", epochs=2), **settings)
solver = multiple_choice(multiple_correct=True)
eval(Task(several, solver=solver, scorer=choice(), name="several"), **settings)
halted = Task(questions, scorer=includes(), name="halted")
eval(halted, max_samples=1, **settings | {"fail_on_error": True})
