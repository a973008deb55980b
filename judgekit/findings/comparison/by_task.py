"""Which system is better? Paired tests on the items that all of them have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.findings.comparison import comparable
from judgekit.findings.comparison.ranking import Contest
from judgekit.findings.comparison.shared_items import hold_contest
from judgekit.metrics.built_in import built_in_metrics, find_metric
from judgekit.metrics.metric import role_of
from judgekit.options.compare import CompareOptions
from judgekit.runs.run import Run
from judgekit.runs.task_rows import TaskRows


def told_apart(sources: list[Run]) -> list[Run]:
    """A system that two sources have on one task is named with its source."""
    entries = [set(zip(one.table["task"], one.table["system"], strict=True)) for one in sources]
    seen = Counter(entry for own in entries for entry in own)
    names = [source.name for source in sources]
    renamed = []
    for place, (source, own) in enumerate(zip(sources, entries, strict=True), start=1):
        label = source.name if names.count(source.name) == 1 else f"source {place}"
        new = {system: f"{system} ({label})" for task, system in own if seen[task, system] > 1}
        systems = [new.get(system, system) for system in source.table["system"]]
        scores = [
            score.model_copy(update={"system": new.get(score.system, score.system)})
            for score in source.scores
        ]
        table = Table(source.table.columns | {"system": systems})
        renamed.append(replace(source, table=table, scores=scores))
    return renamed


def task_contest(
    task: str, parts: Sequence[tuple[Run, Table]], options: CompareOptions
) -> Contest | str:
    """The contest, or a sentence that says why the task has none."""
    sources, tables = [source for source, _ in parts], [rows for _, rows in parts]
    info = next((one.tasks[task] for one in sources if task in one.tasks), sources[0].task(task))
    metric = options.metric or _default_metric(info, tables)
    if metric not in built_in_metrics() and not any(metric in rows for rows in tables):
        columns = [name for source in sources for name in source.table.numeric_columns()]
        find_metric(metric, columns)
        return f"{task} is left out: it has no {metric} scores."

    signatures = comparable.signatures_of(sources, task, metric)
    differences = comparable.signature_differences(signatures)
    if refusal := comparable.refusal(task, differences, options.allow_difference):
        if not info.iterated:
            raise InputError(refusal)
        return f"{task} has no paired tests, as its systems differ in {', '.join(differences)}."
    comparable.check_same_items(task, [(source.name, rows) for source, rows in parts])

    table = Table.join(tables) if len(tables) > 1 else tables[0]
    task_rows = TaskRows(table, info, (s for one in sources for s in one.scores if s.task == task))
    contest = hold_contest(task_rows, metric, options.seed)
    if isinstance(contest, str):
        return f"{task} is left out: {contest}."
    notes = [f"As allowed, {clause}." for clause in differences.values()]
    if any("estimate" in one for one in signatures.values()) and role_of(metric) == "judge":
        notes.append("Only the judged sample is used, so scores differ from the run's estimates.")
    if len(parts) > 1 and (unsigned := [name for name in contest.scores if name not in signatures]):
        notes.append(f"No signature shows how these were made: {', '.join(unsigned)}.")
    return replace(contest, notes=[*contest.notes, *notes, *task_rows.notes])


def _default_metric(info: TaskInfo, tables: Sequence[Table]) -> str:
    if info.metrics:
        return info.metrics[0]
    return "judge" if all("judge" in rows for rows in tables) else "rouge1"


def suite_averages(sources: Sequence[Run], contests: dict[str, Contest]) -> list[Contest]:
    """For each suite that a run averaged, over the systems that have all of its tasks."""
    tasks = {name: info for one in sources for name, info in one.tasks.items()}
    averages = []
    for suite in dict.fromkeys(score.task for source in sources for score in source.scores):
        members = [contests.get(name) for name, info in tasks.items() if suite in info.suites]
        held = [contest for contest in members if contest]
        if len(held) == len(members) > 1 and len({one.higher_is_better for one in held}) == 1:
            systems = [name for name in held[0].scores if all(name in one.scores for one in held)]
            if systems:
                averages.append(Contest.average(suite, held, systems))
    return averages
