"""`judgekit compare`."""

import os
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.findings.comparison.by_task import suite_averages, task_contest, told_apart
from judgekit.findings.comparison.leaderboard import build_leaderboards
from judgekit.findings.comparison.ranking import CompareResult, Contest
from judgekit.metrics.built_in import built_in_metrics
from judgekit.options.compare import CompareOptions
from judgekit.options.declare import pairs, takes
from judgekit.runs.opening import read_each, read_source
from judgekit.runs.run import Run, check_tasks
from judgekit.runs.scandeval_results import is_results_file, read_results

_FLAGS = {"yes": True, "true": True, "no": False, "false": False}


@takes(CompareOptions)
def compare(options: CompareOptions) -> CompareResult:
    """Rank the systems of one or more sources on each task, and say which differ.

    A source is a run folder, an answers file, a list of dictionaries or a data frame.
    """
    sources = _read(options)
    leaderboards = build_leaderboards(sources, _commercial(options))
    notes = [note for source in sources for note in source.notes]
    sources = told_apart([source for source in sources if len(source.table)])
    by_task: dict[str, list[tuple[Run, Table]]] = {}
    for source in sources:
        for task, rows in source.table.split("task").items():
            by_task.setdefault(task, []).append((source, rows.filled()))
    check_tasks(options.task, list(by_task))

    contests, skipped = {}, []
    for task in options.task or by_task:
        found = task_contest(task, by_task[task], options)
        if isinstance(found, str):
            skipped.append(found)
        else:
            contests[task] = found
    if not contests and not leaderboards:
        raise InputError(" ".join([*skipped, "Check the ids, or name another --metric."]))
    # A judge's scores are not averaged over tasks, whose rubrics differ.
    averages = (
        suite_averages(sources, contests) if options.metric in (None, *built_in_metrics()) else []
    )
    return CompareResult(
        comparisons=[contest.comparison() for contest in (*contests.values(), *averages)],
        leaderboards=leaderboards,
        notes=[*notes, *skipped, *([] if options.metric else _other_scores(contests, by_task))],
    )


def _other_scores(
    contests: dict[str, Contest], by_task: dict[str, list[tuple[Run, Table]]]
) -> list[str]:
    """A ranking by ROUGE must not pass for the last word where a judge or people have spoken."""
    unused = {
        name: None
        for name in ("judge", "human")
        for task, contest in contests.items()
        if name != contest.metric and all(name in rows for _, rows in by_task[task])
    }
    if not unused:
        return []
    flags = " or ".join(f"--metric {name}" for name in unused)
    return [f"There are also {' and '.join(unused)} scores, which may rank otherwise: add {flags}."]


def _read(options: CompareOptions) -> list[Run]:
    given = options.sources
    several = isinstance(given, list | tuple) and given and not isinstance(given[0], dict)
    sources, paths = [], []
    for one in given if several else [given]:
        if not isinstance(one, str | os.PathLike):
            sources.append(read_source(one, options))
        elif is_results_file(Path(one).expanduser()):
            sources.append(read_results(Path(one).expanduser()))
        else:
            paths.append(one)
    return [*read_each(list(dict.fromkeys(paths)), options), *sources]


def _commercial(options: CompareOptions) -> dict[str, bool]:
    given = pairs(options.commercial, "--commercial")
    for model, flag in given.items():
        if flag.lower() not in _FLAGS:
            raise InputError(f"--commercial takes {model}=yes or {model}=no, not {flag!r}.")
    return {model: _FLAGS[flag.lower()] for model, flag in given.items()}
