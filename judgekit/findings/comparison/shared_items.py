"""Scoring one task's systems on the items that they share."""

from collections.abc import Sequence

import numpy as np

from judgekit.agreement.bootstrap import draw_counts, group_inputs
from judgekit.agreement.differences import Means
from judgekit.agreement.intervals import Codes, Floats
from judgekit.agreement.paired import encode
from judgekit.core.records import Estimate, are_shares
from judgekit.core.table import Table
from judgekit.findings.comparison.pairing import question_codes
from judgekit.findings.comparison.ranking import SharedScores
from judgekit.metrics.measured import Measured
from judgekit.runs.judge_sample import outside_sample
from judgekit.runs.system_scores import resample, score_systems
from judgekit.runs.task_rows import TaskRows

DRAWS = 2000
_FOR_SCORING = ("id", "system", "variant", "weight")


def score_shared_items(task: TaskRows, metric: str, seed: int) -> SharedScores | str:
    """The scores, or a clause that says why there are none."""
    table, info, measured = task.table, task.info, task.measure([metric])[metric]
    system, names = encode(table["system"])
    scored = measured.scored & ~outside_sample(task, metric)
    has_scores = np.bincount(system, scored) > 0
    if not has_scores.any():
        return f"no answer has a {metric} score"
    item, ids = encode(table["id"])
    asked = question_codes(table)
    everywhere = np.bincount(asked, scored) == has_scores.sum()
    shared = np.flatnonzero(everywhere[asked] & scored)
    if not len(shared):
        return f"no id has a {metric} score for every system"

    in_part = np.count_nonzero(scored & np.isin(item, item[shared])) > len(shared)
    kept = shared[np.lexsort((asked[shared], system[shared]))].tolist()
    rows = Table({name: table[name] for name in _FOR_SCORING if name in table}).take(kept)
    measured = measured.take(kept)
    scores = score_systems(rows, info, [(task.metric(metric), measured)], seed)
    own_item = np.unique(item[kept[: len(kept) // len(scores)]], return_inverse=True)[1]
    items = int(own_item.max()) + 1
    span = measured.bounds[1] - measured.bounds[0]
    notes = []
    if absent := [name for name, has in zip(names, has_scores, strict=True) if not has]:
        notes.append(f"Left out, with no {metric} score: {', '.join(absent)}.")
    if items < len(ids):
        notes.append(f"{len(ids) - items:,} of {len(ids):,} items lack a score for some system.")
    if in_part:
        notes.append("Templates, iterations or turns that some system lacks are left out.")
    return SharedScores(
        task=info.name,
        metric=metric,
        items=items,
        percent=info.percent and are_shares(scores),
        higher_is_better=task.metric(metric).higher_is_better,
        span=span,
        scores={
            one.system: Estimate(value=one.value, low=one.low, high=one.high) for one in scores
        },
        means=_means(rows, measured, own_item, [one.value or 0.0 for one in scores], seed),
        differing=_differing(measured, own_item),
        notes=notes,
        is_resampled=not _is_plain_mean(rows, measured, own_item),
    )


def _is_plain_mean(rows: Table, measured: Measured, item: Codes) -> bool:
    """Whether each item has one row, and the score is their mean: the case of the paired t-test."""
    is_plain = "weight" not in rows and len(set(rows.get("variant"))) == 1
    return measured.is_mean and is_plain and len(item) == int(item.max()) + 1


def _means(
    rows: Table, measured: Measured, item: Codes, values: Sequence[float], seed: int
) -> Means:
    """`rows` are sorted by system, and `item` numbers the items of each system's rows."""
    items = int(item.max()) + 1
    if _is_plain_mean(rows, measured, item):
        grid = measured.statistics[:, 0].reshape(len(values), items).T
        return Means.of_sums(grid, np.ones_like(grid))
    random = np.random.default_rng(seed)
    group = group_inputs(items, random)
    counts = draw_counts(int(group.max()) + 1, DRAWS, random)
    units = [str(unit) for unit in range(counts.shape[1])]
    grouped = {"id": [units[unit] for unit in group[item]]}
    draws = np.array(
        [
            resample(Table(rows.take(own).columns | grouped), measured.take(own), units, counts)
            for own in rows.positions("system").values()
        ]
    )
    usable = draws[:, ~np.isnan(draws).any(axis=0)]
    # The bootstrap's variance divides by n, where the t-test's divides by n - 1.
    covariance = np.atleast_2d(np.cov(usable)) * (items / (items - 1) if items > 1 else np.nan)
    return Means(np.array(values), covariance, items - 1)


def _differing(measured: Measured, item: Codes) -> Floats:
    """For each two systems, on how many items their scores differ."""
    statistics = measured.statistics.reshape(-1, len(item), measured.statistics.shape[1])
    counts = np.zeros((len(statistics), len(statistics)))
    for first, second in zip(*np.triu_indices(len(statistics), 1), strict=True):
        unlike = (statistics[first] != statistics[second]).any(axis=1)
        counts[first, second] = np.count_nonzero(np.bincount(item, unlike))
    return counts + counts.T
