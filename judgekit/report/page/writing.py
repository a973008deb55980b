"""report.html: the decision, then the evidence for it."""

from collections.abc import Sequence
from pathlib import Path

from judgekit.core.version import VERSION
from judgekit.core.writing import atomic_file
from judgekit.findings.results import Agreement, People
from judgekit.report.escaping import latex_safe
from judgekit.report.page import prose as page_prose
from judgekit.report.page.answers import list_answers
from judgekit.report.page.sections import Section, suite_sections, task_sections
from judgekit.report.page.shell import ASSETS, render_page
from judgekit.runs.caveats import unequal_items
from judgekit.runs.run import Run


def write_report(
    source: Run,
    agreement: list[Agreement],
    path: Path,
    people: Sequence[People] = (),
    title: str | None = None,
) -> None:
    """The scores shown are `source.scores`."""
    tasks, suites = task_sections(source, agreement, people), suite_sections(source)
    answers, listing = list_answers(tasks)
    under_tables = {note for task in tasks for note in task.info.notes}
    unequal = [f"{task.name}: {note}" for task in tasks for note in unequal_items(task.table)]
    notes = [note for note in dict.fromkeys(source.notes + unequal) if note not in under_tables]
    methods = page_prose.methods(source, tasks)
    page = render_page(
        ASSETS / "report.html",
        answers,
        title=title or ", ".join(Path(name).name for name in source.name.split(", ")),
        version=VERSION,
        decision=page_prose.decision(tasks, suites),
        scope=page_prose.scope(source.table),
        notes=notes,
        tasks=tasks,
        suites=suites,
        systems=list(dict.fromkeys(source.table["system"])),
        usage=source.usage,
        signatures=_signatures([*suites, *tasks]),
        listing=listing,
        methods=methods,
        latex=latex_safe(methods),
    )
    with atomic_file(Path(path)) as file:
        file.write(page)


def _signatures(sections: list[Section]) -> list[tuple[str, str, str]]:
    """Each distinct signature, with its metric and what it applies to."""
    rows = []
    for section in sections:
        users: dict[tuple[str, str], list[str]] = {}
        for score in section.scores.values():
            users.setdefault((score.metric, score.signature), []).append(score.system)
        for (metric, signature), systems in users.items():
            some = "" if len(systems) == len(section.systems) else f" ({', '.join(systems)})"
            rows.append((section.name + some, metric, signature))
    return rows
