"""A report on any sources: what a run has not already scored is scored on the spot."""

from dataclasses import replace
from itertools import product
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.records import Score, Usage
from judgekit.core.signature import Signature
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.findings.agree import DEFAULT_METRIC, find_agreement
from judgekit.findings.people import find_people, read_labels
from judgekit.findings.results import Agreement, People
from judgekit.options.agree import AgreeOptions
from judgekit.options.report import ReportOptions
from judgekit.report.page.writing import write_report
from judgekit.runs.labels import is_human
from judgekit.runs.opening import join_sources, read_each
from judgekit.runs.run import Run
from judgekit.runs.task_rows import TaskRows
from judgekit.tasks.schema import DEFAULT_METRICS

_TARGETS = ("judge", "human")


def report_on(options: ReportOptions) -> tuple[Path, list[str]]:
    """Write the report. Returns where, and notes on how the sources were read."""
    sources = read_each(options.sources, options)
    source = join_sources(sources)
    path = Path(options.out or (source.folder or Path()) / "report.html")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out names the page, as in --out report.html, not {path}.")
    tasks = source.by_task()
    scored = [_score_task(source, rows, options) for rows in tasks.values()]
    source.notes += [note for rows in tasks.values() for note in rows.notes]
    agreement = [found for part in scored for found in _agreement(part, options)]
    if options.target and not agreement:
        raise InputError(
            f"{source.name} has no {options.target!r} scores to hold a metric against. "
            f"Its numeric columns are: {', '.join(source.table.numeric_columns()) or 'none'}."
        )
    whole = replace(
        source,
        table=Table.join([part.table for part in scored]),
        scores=[score for part in scored for score in part.scores]
        + [score for score in source.scores if score.task not in tasks],
        usage=source.usage or _total_usage(sources),
    )
    _refuse_mixed_judges(whole.scores)
    people = [found for part in scored for found in _people(part, options)]
    write_report(whole, agreement, path, people, options.title)
    return path, source.notes


def _refuse_mixed_judges(scores: list[Score]) -> None:
    first: dict[tuple[str, str], Score] = {}
    for score in scores:
        other = first.setdefault((score.task, score.metric), score)
        # Systems may be asked in different ways, but two judges are never one scale.
        if score.metric == "judge" and _judge_of(other) != _judge_of(score):
            raise InputError(
                f"{other.system} and {score.system} were judged differently on {score.task}: "
                f"{_judge_of(other)} and {_judge_of(score)}. Report on each alone."
            )


def _judge_of(score: Score) -> str:
    parts = Signature.parse(score.signature)
    return "|".join(f"{key}:{parts[key]}" for key in ("judge", "rubric", "column") if key in parts)


def _score_task(source: Run, rows: TaskRows, options: ReportOptions) -> Run:
    """One task's rows with a column for each metric, and its scores."""
    of_runs = [name for _, name in rows.stored]
    names = list(options.metric) or of_runs or _default_metrics(rows.table, rows.info)
    names += [name for name in (options.target, *_TARGETS) if name in rows.table.numeric_columns()]
    names = list(dict.fromkeys(names))
    scores = rows.scores(names, options.seed)
    added = rows.computed_columns([name for name in names if rows.has(name)])
    return replace(source, table=Table(rows.table.columns | added), scores=scores)


def _default_metrics(table: Table, info: TaskInfo) -> list[str]:
    columns = table.numeric_columns()
    if "prediction" not in table or not ("references" in table or "gold_label" in table):
        return columns
    built_in = info.metrics or DEFAULT_METRICS[info.kind]
    return built_in + [name for name in columns if name.startswith(("lm_eval_", "inspect_"))]


def _agreement(source: Run, options: ReportOptions) -> list[Agreement]:
    table = source.table
    scored = [score.metric for score in source.scores if score.metric in table]
    is_text = "references" in table and source.task(table["task"][0]).kind == "generation"
    if is_text and "prediction" in table and not options.metric:
        # Rebuilding a run's report must not change the question that it answers.
        of_run = [n for n in source.settings.get("metric", ()) if n in table and n != "judge"]
        scored = [*of_run, DEFAULT_METRIC, *scored]
    # People are what other scores stand in for, unless they are named as the metric.
    metrics = [name for name in scored if name in options.metric or not is_human(name)]
    targets = [options.target] if options.target else [name for name in _TARGETS if name in table]
    for metric, target in product(metrics, targets):
        if metric != target:
            return find_agreement(source, metric, target, options)
    return []


def _people(source: Run, options: ReportOptions) -> list[People]:
    [scores] = source.by_task().values()
    if "judge" not in scores.table:
        return []
    same = AgreeOptions(
        source=source, resample=options.resample, draws=options.draws, seed=options.seed
    )
    return [one for one in find_people(scores, read_labels(scores), ["judge"], same) if one.judge]


def _total_usage(sources: list[Run]) -> Usage | None:
    parts = [source.usage for source in sources if source.usage]
    return Usage.of([model for part in parts for model in part.models]) if parts else None
