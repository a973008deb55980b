"""The items whose scores changed most from one system to another."""

import numpy as np

from judgekit.agreement.paired import encode
from judgekit.findings.comparison.pairing import PairedRows
from judgekit.findings.comparison.results import ChangedItem
from judgekit.findings.comparison.systems import Pair
from judgekit.findings.gates.results import ROUNDING


def changed_items(paired: PairedRows, pair: Pair, most: int) -> list[ChangedItem]:
    """The largest changes in either direction. Of two equal ones, that for the worse is first."""
    before, after = map(paired.values, pair)
    both = np.flatnonzero(~np.isnan(after - before))
    if not len(both):
        return []
    item, ids = encode([paired.questions["id"][at] for at in both.tolist()])
    old, new = (np.bincount(item, side[both]) / np.bincount(item) for side in (before, after))
    gain = (new - old) * (1 if paired.task.metric(paired.metric).higher_is_better else -1)
    order = np.lexsort((gain, -np.abs(gain).round(9)))[:most]
    table, positions, changes = paired.task.table, [paired.positions(one) for one in pair], []
    inputs, answers = table.get("input"), table.get("prediction")
    for at in order[np.abs(gain[order]) > ROUNDING].tolist():
        own = both[item == at]
        question = own[np.abs(after[own] - before[own]).argmax()]
        old_row, new_row = (rows[question] for rows in positions)
        changes.append(
            ChangedItem(
                task=paired.task.info.name,
                metric=paired.metric,
                baseline=pair.baseline,
                system=pair.candidate,
                id=ids[at],
                data_id=paired.data_ids.get(ids[at]),
                before=old[at],
                after=new[at],
                better=bool(gain[at] > 0),
                input=inputs[new_row] or inputs[old_row],
                answer_before=answers[old_row],
                answer_after=answers[new_row],
            )
        )
    return changes
