"""A suite's score: the unweighted mean over its tasks."""

from collections import Counter
from collections.abc import Mapping, Sequence

from judgekit.agreement.intervals import independent_mean
from judgekit.core.fingerprint import fingerprint
from judgekit.core.records import Estimate, Score
from judgekit.core.version import VERSION
from judgekit.metrics import metric_names

MIXED = "average"
"""The metric's name where the tasks' primary metrics differ."""


def suite_scores(
    suites: Mapping[str, Sequence[str]], scores: Sequence[Score]
) -> tuple[list[Score], list[str]]:
    """For each system, the mean of the primary scores, and of any metric that all tasks share."""
    averages, notes = [], []
    for suite, tasks in suites.items():
        for system in dict.fromkeys(score.system for score in scores):
            own = [score for score in scores if score.system == system and score.task in tasks]
            primary = [score for score in own if score.primary and score.value is not None]
            if lacking := sorted(set(tasks) - {score.task for score in primary}):
                notes.append(f"No {suite} average for {system}, which lacks {', '.join(lacking)}.")
                continue
            metrics = {score.metric for score in primary}
            name = metrics.pop() if len(metrics) == 1 else MIXED
            averages.append(_average(suite, name, primary, primary=True))
            for metric in dict.fromkeys(score.metric for score in own):
                shared = [s for s in own if s.metric == metric and s.value is not None]
                # Not the judge, whose rubrics differ from task to task.
                if metric != name and metric in metric_names.NAMES and len(shared) == len(tasks):
                    averages.append(_average(suite, metric, shared, primary=False))
    return averages, notes


def _average(suite: str, metric: str, scores: list[Score], *, primary: bool) -> Score:
    mean = independent_mean([Estimate(value=s.value, low=s.low, high=s.high) for s in scores])
    parts = fingerprint(sorted((s.task, s.signature.partition("|version:")[0]) for s in scores))
    return Score(
        task=suite,
        system=scores[0].system,
        metric=metric,
        primary=primary,
        **mean.model_dump(),
        n=sum(score.n for score in scores),
        missing=sum(score.missing for score in scores),
        signature=f"metric:{metric}|mean-of:{len(scores)}|tasks:{parts}|version:{VERSION}",
        failures=sum((Counter(score.failures) for score in scores), Counter()),
        cut_off=sum(score.cut_off for score in scores),
        unparsed=sum(score.unparsed for score in scores),
    )
