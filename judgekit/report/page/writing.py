"""report.html: the answer to the run's question, and then the evidence for it."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

from judgekit.core.version import VERSION
from judgekit.core.writing import atomic_file
from judgekit.findings.results import Agreement, People
from judgekit.report.escaping import latex_for_any_engine, latex_safe
from judgekit.report.page import agreement_charts, grids, notes
from judgekit.report.page.answers import list_answers
from judgekit.report.page.confusion import confusions
from judgekit.report.page.direction import Names
from judgekit.report.page.methods import methods, scope
from judgekit.report.page.opening import findings, listed
from judgekit.report.page.rankings import Ranking, rank
from judgekit.report.page.score_charts import score_charts
from judgekit.report.page.sections import Section, suite_sections, task_sections
from judgekit.report.page.shell import ASSETS, render_page
from judgekit.runs.run import Run


def is_report(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a report, of any release."""
    return head.lstrip().startswith(b"<!doctype html>") and b"judgekit report</title>" in head


def write_report(
    run: Run,
    agreement: Sequence[Agreement],
    path: Path,
    people: Sequence[People] = (),
    title: str | None = None,
) -> None:
    """The numbers shown are `run.scores` and `run.slices`. The seed is that of its settings."""
    tasks = task_sections(run, agreement, people)
    suites = suite_sections(run, tasks)
    rankings = rank(run, tasks, suites, run.settings.get("seed") or 0)
    systems = _best_first(rankings, tasks)
    answers, listing = list_answers(tasks)
    size, parts = scope(run.table), run.parts or [run]
    paragraph = notes.without_folders(methods(run, tasks, rankings, size), run)
    title = title or ", ".join(Path(name).name or Path(name).resolve().name for name in _names(run))
    names = Names([title, *systems, *(t.name for t in tasks), *(one.group for one in run.slices)])
    page = render_page(
        ASSETS / "report.html",
        answers | {"systems": systems, "shownAs": names.for_script()},
        title=title,
        version=VERSION,
        scope=size,
        warnings=list(notes.warnings(run, tasks)),
        findings=findings(run, tasks, rankings),
        notes=notes.grouped_notes(run, tasks, rankings),
        tasks=tasks,
        suites=suites,
        systems=systems,
        rankings=rankings,
        side_by_side=urlencode(dict(zip(("system", "versus"), systems, strict=False))),
        gates=[gate for part in parts for gate in part.gates],
        usage=[model for part in parts if part.usage for model in part.usage.models],
        signatures=_signatures([*suites, *tasks]),
        listing=listing,
        methods=paragraph,
        latex=latex_for_any_engine(latex_safe(paragraph)),
        name=names.html,
        say=lambda sentence: names.html(notes.without_folders(sentence, run)),
        grids=grids,
        charts=agreement_charts,
        score_charts=score_charts,
        confusions=confusions,
    )
    with atomic_file(Path(path)) as file:
        file.write(page)


def _names(run: Run) -> list[str]:
    return [name for part in run.parts or [run] for name in part.name.split(", ")]


def _best_first(rankings: Sequence[Ranking], tasks: Sequence[Section]) -> list[str]:
    """In the order of the leading ranking's average or, if it has none, by mean place."""
    places: dict[str, list[int]] = {}
    for one in (rankings[0].suites[:1] or rankings[0].tasks) if rankings else ():
        for place, score in enumerate(one.section.ranking(one.metric)):
            places.setdefault(score.system, []).append(place)
    ranked = sorted(places, key=lambda system: sum(places[system]) / len(places[system]))
    return list(dict.fromkeys([*ranked, *(s for task in tasks for s in task.table["system"])]))


def _signatures(sections: list[Section]) -> list[tuple[str, str, str]]:
    """Each distinct signature, with its metric and what it applies to."""
    rows = []
    for section in sections:
        users: dict[tuple[str, str], list[str]] = {}
        for score in section.scores.values():
            users.setdefault((score.metric, score.signature), []).append(score.system)
        for (metric, signature), systems in users.items():
            some = "" if len(systems) == len(section.systems) else f" ({listed(systems)})"
            rows.append((section.name + some, metric, signature))
    return rows
