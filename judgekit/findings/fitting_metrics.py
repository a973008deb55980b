"""What `--metric all` stands for: the built-in metrics that fit one task's rows."""

from statistics import fmean

import numpy as np

from judgekit.agreement.correlation import varies
from judgekit.core.table import Table
from judgekit.metrics.built_in import built_in_metrics
from judgekit.runs.task_rows import TaskRows

MOST_LABELS = 20
MOST_WORDS_FOR_TER = 40
"""Its search for moved phrases takes seconds for each paragraph."""


def fitting_metrics(rows: TaskRows) -> list[str]:
    """Those that need no model and score single answers. Variants (NAME@HOW) are left out."""
    columns = {name for name in rows.table.columns if rows.table.has_values(name)}
    if _references_are_labels(rows.table):
        columns.add("gold_label")
    names = [
        name
        for name, metric in built_in_metrics().items()
        if "@" not in name and not metric.needs_model and columns >= set(metric.needs)
    ]
    lengths = [len(one.split()) for cell in rows.table.get("references") for one in cell or ()]
    if "ter" in names and lengths and fmean(lengths) > MOST_WORDS_FOR_TER:
        names.remove("ter")
        rows.notes.append(
            f"{rows.info.name}: --metric all leaves out ter, which is very slow on texts this "
            "long. To include it, add --metric ter."
        )
    # One row is enough to show which metrics score only a whole corpus, as BLEU does.
    corpus = [name for name in names if not built_in_metrics()[name].is_mean]
    trial = rows.take([0]).measure(corpus)
    names = [name for name in names if name not in trial or trial[name].per_row is not None]
    rows.load(names)
    scored = {name: rows.values[name][~np.isnan(rows.values[name])] for name in names}
    # A metric that gives every answer the same score, as exact_match does summaries, is no rival.
    varied = [name for name in names if varies(scored[name])]
    return varied or [name for name in names if len(scored[name])]


def _references_are_labels(table: Table) -> bool:
    """Whether each item has one reference, and a few references come again and again."""
    by_item = {
        item: cell for item, cell in zip(table["id"], table.get("references"), strict=True) if cell
    }
    if any(len(cell) > 1 for cell in by_item.values()):
        return False
    labels = {cell[0].strip().casefold() for cell in by_item.values()}
    return 0 < len(labels) <= min(MOST_LABELS, len(by_item) / 2)
