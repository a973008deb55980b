"""How much better than its baseline a system is on each item."""

import numpy as np

from judgekit.agreement.bootstrap import group_inputs
from judgekit.agreement.intervals import Codes, Floats
from judgekit.agreement.paired import encode
from judgekit.core.table import Table
from judgekit.findings.comparison.pairing import PairedRows
from judgekit.findings.comparison.systems import Pair
from judgekit.findings.gates.mean_bound import BoundedValues
from judgekit.runs.system_scores import resample


def gains_of_rows(questions: Table, gains: Floats, reach: float) -> BoundedValues:
    """An item's rows count as one piece of evidence. Each has the weight that it has in a score,
    where every template or iteration counts the same."""
    weights = np.ones(len(questions))
    if "weight" in questions:
        weights = np.nan_to_num(questions.numbers("weight"), nan=1.0)
    variant = encode([str(value) for value in questions.get("variant")])[0]
    weights /= np.bincount(variant, weights)[variant]
    item = encode(questions["id"])[0]
    totals = np.bincount(item, weights).astype(np.float64)
    drawn = totals > 0
    return BoundedValues.of(
        np.bincount(item, weights * gains)[drawn] / totals[drawn], totals[drawn], reach
    )


def gains_of_corpus(
    paired: PairedRows, pair: Pair, kept: Codes, reach: float, seed: int
) -> BoundedValues:
    """For a metric that is no mean over items, such as BLEU. An item's gain is its jackknife
    pseudo-value: how the difference moves when the item is left out."""
    questions = paired.questions.take(kept.tolist())
    item, ids = encode(questions["id"])
    unit = group_inputs(len(ids), np.random.default_rng(seed))[item]
    units = [str(number) for number in range(int(unit.max()) + 1)]
    rows = Table(questions.columns | {"id": [units[number] for number in unit]})
    all_then_less_one = 1 - np.eye(len(units) + 1, len(units), -1)
    measured = paired.task.measure([paired.metric])[paired.metric]
    before, after = (
        resample(
            rows, measured.take(paired.positions(one)[kept].tolist()), units, all_then_less_one
        )
        for one in pair
    )
    gain = (after - before) * (1 if paired.task.metric(paired.metric).higher_is_better else -1)
    moves = np.nan_to_num(gain[0] - gain[1:]) * (len(units) - 1)
    values = gain[0] + moves - moves.mean()
    return BoundedValues.of(values, np.ones(len(units)), max(reach, float(np.abs(values).max())))
