"""The gates of `agree --require`."""

from judgekit.core.records import Gate
from judgekit.findings.results import Agreement, AgreeResult, GroupAgreement, Question


def agreement_gates(result: AgreeResult, question: Question, *, any_metric: bool) -> list[Gate]:
    """A gate for each metric on each task and group. Only a yes passes.

    With `any_metric`, each task's recommended metric is held to them, and there must be one.
    """
    entries = [*result.agreement, *result.groups]
    gates = []
    for choice in result.recommendations if any_metric else ():
        name = f"a metric is recommended in place of {choice.target} on {choice.task}"
        gates.append(Gate(name=name, passed=choice.metric is not None, reason=choice.reason))
        entries = [one for one in entries if one.task != choice.task or one.metric == choice.metric]
    return gates + [_gate(one, question) for one in entries]


def _gate(found: Agreement, question: Question) -> Gate:
    answer, where = found.answer(question), found.task
    if isinstance(found, GroupAgreement):
        where += f", where {found.column} is {found.group}"
    return Gate(
        name=f"{question} is yes for {found.metric} against {found.target} on {where}",
        passed=answer.verdict == "yes",
        reason=" ".join(filter(None, (answer.reason, answer.next_step))),
    )
