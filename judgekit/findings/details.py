"""The statistics behind a verdict, and the answers on which two scores differ most."""

from typing import Any

import numpy as np

from judgekit.agreement import accuracy
from judgekit.agreement.correlation import per_input, standardised, varies, within_system_pearson
from judgekit.agreement.kappa import cross_validated_cut
from judgekit.agreement.paired import Paired
from judgekit.core.table import Table
from judgekit.findings.results import Details, Disagreement

EXAMPLES_EACH_WAY = 5


def find_details(rows: Paired, table: Table, target: str, seed: int) -> Details:
    across_systems: dict[str, Any] = {}
    if rows.systems > 1 and varies(rows.metric) and varies(rows.target):
        means = map(rows.system_means, (rows.metric, rows.target))
        across_systems["pairwise_accuracy"] = accuracy.pairwise_accuracy(*means)
        if rows.balanced:
            grids = rows.grid(rows.metric), rows.grid(rows.target)
            across_systems |= {
                "per_input": per_input(*grids),
                "soft_pairwise_accuracy": accuracy.soft_pairwise_accuracy(*grids, seed),
                "tie_accuracy": accuracy.tie_accuracy(*grids, seed),
            }
    return Details(
        within_system_pearson=within_system_pearson(rows),
        cut=cross_validated_cut(rows, seed),
        disagreements=_disagreements(rows, table, target),
        **across_systems,
    )


def _disagreements(rows: Paired, table: Table, target: str) -> list[Disagreement]:
    """Those that the metric underrates most, then those that it overrates; an input once."""
    if not (varies(rows.metric) and varies(rows.target)):
        return []
    gaps = standardised(rows.metric) - standardised(rows.target)
    order = np.argsort(gaps, kind="stable")
    chosen: dict[int, int] = {}
    for sign, candidates in ((-1, order), (1, order[::-1])):
        wanted = len(chosen) + EXAMPLES_EACH_WAY
        for row in candidates:
            if len(chosen) == wanted or sign * gaps[row] < 1:
                break
            chosen.setdefault(int(rows.input[row]), int(row))

    def example(row: int) -> Disagreement:
        cells = {name: values[rows.position[row]] for name, values in table.columns.items()}
        reason = cells.get(f"{target}_reason") or cells.get(f"{target}_reply")
        return Disagreement(
            id=cells["id"],
            system=cells["system"],
            input=cells.get("input"),
            prediction=cells.get("prediction"),
            references=cells.get("references") or [],
            metric=rows.metric[row],
            target=rows.target[row],
            underrated=bool(gaps[row] < 0),
            target_reason=None if reason is None else str(reason),
        )

    return [example(row) for row in chosen.values()]
