"""Agreement in the terminal: the decision first, and the statistics on request."""

from rich.console import Console

from judgekit.agreement.checks import digits_to_tell
from judgekit.agreement.differences import ALPHA
from judgekit.agreement.paired import counted
from judgekit.agreement.results import Check
from judgekit.core.terminal import interval, make_table, number, p_value, plain
from judgekit.findings.results import Agreement, AgreeResult, People, Recommendation, TargetEstimate
from judgekit.report.terminal.agreement_details import show_details, show_people_details

_COLOURS = {"yes": "green", "no": "red", "undecided": "yellow"}


def show_verdicts(agreement: list[Agreement], console: Console) -> None:
    """A sentence a verdict, each after an empty line."""
    for found in agreement:
        console.print()
        _show_verdict(found, console, f"{found.task}: " if len(agreement) > 1 else "")
    if len(agreement) == 1 and agreement[0].next_step:
        console.print(plain(agreement[0].next_step))
    elif any(found.next_step for found in agreement):
        console.print(plain("\n`judgekit agree` on this run says what would settle each."))


def show_agreement(result: AgreeResult, console: Console, *, details: bool = False) -> None:
    tasks = list(dict.fromkeys(found.task for found in result.agreement))
    for task in tasks:
        if len(tasks) > 1:
            console.rule(plain(task, "bold"), align="left")
        ranked = [found for found in result.agreement if found.task == task]
        choices = [choice for choice in result.recommendations if choice.task == task]
        if choices:
            _show_choice(choices[0], ranked, console, details)
        else:
            _show_single(ranked[0], console)
        for found in ranked if details else ():
            show_details(found, console)
        _show_people([one for one in result.people if one.task == task], console, details)
        for target in dict.fromkeys(one.target for one in result.estimates if one.task == task):
            own = [one for one in result.estimates if (one.task, one.target) == (task, target)]
            _show_estimates(own, console)
        console.print()
    if not details:
        console.print(plain("--details shows the statistics and the largest disagreements.", "dim"))


def _show_verdict(found: Agreement, console: Console, label: str = "") -> None:
    word = plain(f"{found.verdict.capitalize()}. ", f"bold {_COLOURS[found.verdict]}")
    console.print(plain(label, "bold"), word, plain(found.reason), sep="")


def _needed(check: Check) -> str:
    return f"{'≥' if check.good_side == 'above' else '≤'} {check.threshold:g}"


def _figures(check: Check) -> str:
    return interval(check, digits_to_tell(check.threshold, check.low, check.high))


def _scope(found: Agreement) -> str:
    systems = counted(len(found.systems), "system")
    size = f"{counted(found.rows, 'answer')} from {systems} to {counted(found.inputs, 'input')}."
    return " ".join([size, *found.notes])


def _show_single(found: Agreement, console: Console) -> None:
    _show_verdict(found, console)
    if found.next_step:
        console.print(plain(found.next_step))
    questions = "Does it follow each answer?", "Does it order systems?", "Is it even-handed?"
    rows = [
        (check.name, question, check.status, _figures(check), _needed(check))
        for check, question in zip(found.checks, questions, strict=True)
    ]
    console.print()
    console.print(make_table(("check", "", "result", "value [95%]", "needs"), rows, text_columns=3))
    console.print()
    pearsons = (number(level.pearson.value) for level in (found.item, found.system))
    console.print(plain("Pearson correlation: {} over answers, {} over systems.".format(*pearsons)))
    console.print(plain(_scope(found), "dim"))
    if found.verdict == "no" and found.metric == "rouge1":
        hint = "To try others: --metric rouge1_recall --metric rougeL --metric chrf"
        console.print(plain(hint, "dim"))


def _show_choice(
    choice: Recommendation, ranked: list[Agreement], console: Console, details: bool
) -> None:
    console.print(plain(choice.reason, "bold"), "", sep="\n")
    headers = ["metric", "verdict", *(f"{c.name} {_needed(c)}" for c in ranked[0].checks)]
    rows = [
        [found.metric, found.verdict, *(f"{number(c.value, 2)} {c.status}" for c in found.checks)]
        for found in ranked
    ]
    console.print(make_table(headers, rows, text_columns=2))
    for found in ranked:
        console.print()
        _show_verdict(found, console)
        if found.next_step:
            console.print(plain(found.next_step))
    console.print()
    for gap in choice.differences:
        if details or choice.ranking[0] in (gap.better, gap.worse):
            clear = gap.p_value is not None and gap.p_value <= ALPHA
            verb = "beats" if clear else "is not shown to beat"
            test = "p" if len(choice.differences) == 1 else "Holm's p"
            line = f"{gap.better} {verb} {gap.worse} on answers: r +{interval(gap, 2)}"
            console.print(plain(f"{line}, {test} {p_value(gap.p_value)}."))
    for scope in dict.fromkeys(map(_scope, ranked)):
        console.print(plain(scope, "dim"))


def _show_people(found: list[People], console: Console, details: bool) -> None:
    shown = [people for people in found if people.judge or details]
    if shown:
        console.print(plain("\nAgainst people", "bold"))
    for people in shown:
        label = f"{people.criterion}: " if people.criterion else ""
        console.print(plain(" ".join([label + people.reason, *people.notes])))
        if details:
            show_people_details(people, console)
    if shown and not any(people.ceiling for people in found):
        hint = "A second rater on the same answers would show how well people agree."
        console.print(plain(hint, "dim"))


def _show_estimates(estimates: list[TargetEstimate], console: Console) -> None:
    target, predictor = estimates[0].target, estimates[0].predictor
    console.print(plain(f"\nEstimated {target} score, with {predictor} on the rest", "bold"))
    rows = [
        (one.system, interval(one), f"{one.labelled:,} of {one.inputs:,}", f"{one.labels_saved:,}")
        for one in estimates
    ]
    console.print(make_table(("system", "estimate [95%]", "labelled", "labels saved"), rows))
    warnings = dict.fromkeys(warning for one in estimates for warning in one.warnings)
    caveat = "This holds only if the labelled answers were drawn at random."
    console.print(plain(" ".join([caveat, *warnings]), "dim"))
