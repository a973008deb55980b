"""The report's sentences: the decision that opens it and the methods paragraph that ends it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judgekit.agreement.paired import counted
from judgekit.core.records import Score
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.version import VERSION
from judgekit.findings.results import Agreement
from judgekit.report.page.sections import Section
from judgekit.runs.run import Run

_OUTCOMES = {
    "yes": "can stand in",
    "no": "cannot stand in",
    "undecided": "is not yet shown to stand in",
}


@dataclass(frozen=True)
class Decision:
    sentence: str
    detail: str | None = None
    verdict: str | None = None

    def halves(self) -> tuple[str, str]:
        """The finding, and the grounds that follow its colon."""
        finding, colon, grounds = self.sentence.partition(": ")
        return finding + colon, grounds


def decision(tasks: Sequence[Section], suites: Sequence[Section]) -> Decision:
    found = [task.agreement for task in tasks if task.agreement]
    if len(found) == 1:
        where = f"On {found[0].task}, " if len(tasks) > 1 else ""
        reason = found[0].reason
        return Decision(where + reason, found[0].next_step, found[0].verdict)
    if found:
        verdicts = {one.verdict for one in found}
        return Decision(_tally(found), None, verdicts.pop() if len(verdicts) == 1 else None)
    scored = [section for section in suites[:1] or tasks if section.scores]
    ranked = [(one, ranking) for one in scored if (ranking := one.ranking(one.metrics[0]))]
    if not ranked:
        return Decision("No answer has a score.", "The failures below say why.")
    if len(ranked) == 1:
        return _leader(*ranked[0])
    if all(len(ranking) == 1 for _, ranking in ranked):
        systems = _listed(ranking[0].system for _, ranking in ranked)
        return Decision(f"{systems} scored on {len(ranked)} tasks, with no system to compare.")
    wins = Counter(r[0].system for _, r in ranked if len(r) > 1 and r[0].value != r[1].value)
    if not wins:
        return Decision(f"No system leads on any of the {len(ranked)} tasks.")
    leads = _listed(f"{system} on {count}" for system, count in wins.most_common(3))
    return Decision(f"Of {len(ranked)} tasks, the best score is that of {leads}.", _UNTESTED)


_UNTESTED = "judgekit compare tests whether the differences are more than chance."


def _tally(found: Sequence[Agreement]) -> str:
    metrics, targets = {one.metric for one in found}, {one.target for one in found}
    metric = metrics.pop() if len(metrics) == 1 else "The metric"
    target = " or ".join("the judge" if name == "judge" else name for name in sorted(targets))
    counts = Counter[str](one.verdict for one in found)
    first, *others = [verdict for verdict in _OUTCOMES if counts[verdict]]
    share = f"{counts[first]} of" if others else "any of the" if first != "yes" else "all"
    clauses = [f"{metric} {_OUTCOMES[first]} for {target} on {share} {len(found)} tasks"]
    clauses += [f"{'cannot' if v == 'no' else 'is undecided'} on {counts[v]}" for v in others]
    return _listed(clauses) + "."


def _leader(section: Section, ranking: list[Score]) -> Decision:
    def value(score: Score) -> str:
        return section.show(score.value, score.metric)

    best = ranking[0]
    low, high = (section.show(end, best.metric) for end in (best.low, best.high))
    interval = "" if best.low is None else f" (95% interval {low} to {high})"
    result = f"{best.metric} {value(best)}{interval}"
    where = "" if section.name == "answers" else f" on {section.name}"
    if len(ranking) == 1:
        return Decision(f"{best.system} scores {result}{where}.")
    second = ranking[1]
    if second.value == best.value:
        tied = _listed(score.system for score in ranking if score.value == best.value)
        return Decision(f"{tied} share the best score{where}: {best.metric} {value(best)}.")
    against = f"against {value(second)} for {second.system}"
    return Decision(f"{best.system} scores best{where}: {result}, {against}.", _UNTESTED)


def scope(table: Table) -> str:
    tasks = set(table["task"])
    inputs = counted(len(set(zip(table["task"], table["id"], strict=True))), "input")
    systems = counted(len(set(table["system"])), "system")
    where = f" in {len(tasks)} tasks" if len(tasks) > 1 else ""
    return f"{counted(len(table), 'answer')} from {systems} to {inputs}{where}"


def methods(source: Run, tasks: Sequence[Section]) -> str:
    """Only what the source records: of a column in a user's file, nothing is claimed."""
    scores = [score for task in tasks for score in task.scores.values()]
    named = [task.name for task in tasks if task.name != "answers"]
    where = f" ({_listed(named)})" if 0 < len(named) <= 8 else ""
    sentences = [f"We evaluated {scope(source.table)}{where} with judgekit {VERSION}."]
    if source.settings.get("sample"):
        sentences.append("The items were judgekit's small model-written sample, not the benchmark.")
    if limit := source.settings.get("limit"):
        sentences.append(f"Each task was limited to {counted(limit, 'item')}.")
    sentences += _scoring(scores)
    if scores:
        sentences.append(
            "Scores have 95% intervals over inputs: Student's t for means, Wilson's for "
            "right-or-wrong scores, and otherwise a percentile bootstrap."
        )
    if any(score.calls_saved is not None for score in scores):
        sentences.append(
            "Only a random sample was judged; the judge's means and their intervals are "
            "prediction-powered estimates (PPI++) that use ROUGE on the rest."
        )
    if any(score.missing for score in scores):
        sentences.append("Missing scores were left out of the means, not counted as zero.")
    found = [task.agreement for task in tasks if task.agreement]
    return " ".join(sentences + (_agreement(found) if found else []))


def _parts(scores: Iterable[Score], key: str) -> list[str]:
    """The distinct values of one part of the signatures."""
    signed = (Signature.parse(score.signature) for score in scores)
    return list(dict.fromkeys(parts[key] for parts in signed if key in parts))


def _scoring(scores: list[Score]) -> list[str]:
    sentences = []
    if shots := _parts(scores, "shots"):
        held = "no" if shots == ["0"] else f"up to {' or '.join(shots)}"
        sentences.append(f"Prompts held {held} examples.")
    if computed := _parts(scores, "metric"):
        sentences.append(f"Answers were scored with {_listed(computed)}.")
    rouge = [score for score in scores if score.metric.startswith("rouge")]
    if tokenisers := _parts(rouge, "tok"):
        sentences.append(
            f"ROUGE used the {' or '.join(tokenisers)} tokeniser, no stemming and the best "
            "reference."
        )
    if judges := _parts(scores, "judge"):
        rubrics = _listed(rubric.partition("@")[0] for rubric in _parts(scores, "rubric"))
        sentences.append(f"The judge was {_listed(judges)}, asked by the rubric {rubrics}.")
    if columns := _parts(scores, "column"):
        sentences.append(f"Scores for {_listed(columns)} were supplied, not computed.")
    return sentences


def _agreement(found: list[Agreement]) -> list[str]:
    first = found[0]
    answers, ranking, offset = (check.threshold for check in first.checks)
    sentences = [
        "We took a metric to stand in for its target if the 95% intervals showed a Pearson "
        f"correlation over answers of at least {answers:g}, at least {100 * ranking:g}% of the "
        "gaps between systems (by size) ordered rightly, and no system favoured or penalised by "
        f"more than {offset:g} standard deviations; these thresholds are conventions.",
    ]
    resampled = (one.method for one in found if one.item.pearson.low is not None)
    sentences += [f"Agreement has {method}" for method in dict.fromkeys(resampled)]
    if len(found) > 1:
        return [*sentences, f"Task by task: {_tally(found)}"]
    levels = [
        f"{r.value:z.2f}{'' if r.low is None else f' [{r.low:z.2f}, {r.high:z.2f}]'} over {level}"
        for level, r in (("answers", first.item.pearson), ("systems", first.system.pearson))
        if r.value is not None
    ]
    if levels:
        sentences.append(
            f"On {counted(first.rows, 'answer')}, the correlation of {first.metric} with "
            f"{first.target} was {_listed(levels)}."
        )
    return [*sentences, first.reason]


def _listed(names: Iterable[str]) -> str:
    *most, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(most)} and {last}" if most else last
