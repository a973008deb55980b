"""The list of tasks in the terminal."""

from rich.console import Console

from judgekit.core.terminal import make_table, plain
from judgekit.tasks.listing import Listed, TasksResult

UNCHECKED = "The loader follows the source's published layout, but has not been run on its files."


def show_tasks(result: TasksResult, console: Console) -> None:
    if len(result.tasks) == 1:
        _show_one(result.tasks[0], console)
        return
    by_suite: dict[str, list[Listed]] = {}
    for task in result.tasks:
        by_suite.setdefault(task.suites[0] if task.suites else "none", []).append(task)
    for suite, tasks in by_suite.items():
        rows = [(task.name + ("" if task.checked else " *"), task.description) for task in tasks]
        console.print(make_table((f"suite {suite}", ""), rows, text_columns=2), "")
    others = dict.fromkeys(name for task in result.tasks for name in task.suites[1:])
    if others:
        console.print(plain(f"More suites: {', '.join(others)}."))
    if not all(task.checked for task in result.tasks):
        console.print(plain(f"* {UNCHECKED}"))
    console.print("`judgekit tasks NAME` shows a task and its prompt.")


def _show_one(task: Listed, console: Console) -> None:
    console.print(plain(task.name, "bold"), plain(task.description))
    facts = {
        "suites": ", ".join(task.suites),
        "kind": f"{task.kind}, {task.shots}-shot",
        "language": task.language,
        "metrics": ", ".join(task.metrics),
        "tags": ", ".join(task.tags),
        "data": task.source,
        "licence": task.licence,
    }
    for name, value in facts.items():
        if value:
            console.print(plain(f"  {name:9}{value}"), soft_wrap=True)
    for note in [*task.notes, *([UNCHECKED] if task.suites and not task.checked else [])]:
        console.print(plain(f"Note: {note}"))
    console.print(plain(f"\nPrompt, from {task.prompt_from}:\n", "bold"))
    console.print(plain(task.prompt or ""), soft_wrap=True)
