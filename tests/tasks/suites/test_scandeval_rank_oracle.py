"""The rank score on ScandEval's real records, against the January 2025 rule written out again.

The oracle reads the records itself and uses SciPy's Welch test. It shares no code with judgekit.
"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean, pstdev

import pytest
from scipy.stats import ttest_ind

import judgekit

RECORDS = "scandeval-results/results_2023-07-19_subset.jsonl"
PRIMARY = {
    "named-entity-recognition": ("test_micro_f1_no_misc", 100),
    "sentiment-classification": ("test_mcc", 100),
    "linguistic-acceptability": ("test_mcc", 100),
    "question-answering": ("test_em", 1),
}


def dataset_ranks(scores):
    order = sorted(scores, key=lambda model: -fmean(scores[model]))
    spread = pstdev(fmean(values) for values in scores.values())
    anchor, running, ranks = scores[order[0]], 1.0, {}
    for model in order:
        mine = scores[model]
        if mine != anchor:
            welch = ttest_ind(anchor, mine, equal_var=False, alternative="greater")
            if welch.pvalue < 0.05:
                running += (fmean(anchor) - fmean(mine)) / spread
                anchor = mine
        ranks[model] = running
    return ranks


def oracle(records):
    """{(language, model): {task: {data set: rank score}}}"""
    scores = defaultdict(dict)
    for record in records:
        metric, scale = PRIMARY[record["task"]]
        language = record["dataset_languages"][0].replace("nb", "no").replace("nn", "no")
        values = [scale * run[metric] for run in record["results"]["raw"]["test"]]
        scores[language, record["task"], record["dataset"]][record["model"]] = values
    ranks = defaultdict(lambda: defaultdict(dict))
    for (language, task, dataset), by_model in scores.items():
        for model, rank in dataset_ranks(by_model).items():
            ranks[language, model][task][dataset] = rank
    return ranks


@pytest.mark.parametrize("left_out", [None, "roberta-large", "nb-bert-base"])
def test_rank_scores_equal_the_oracles(data, left_out):
    """A score depends on which models are listed, so the list is varied."""
    lines = (data / RECORDS).read_text(encoding="utf-8").splitlines()
    lines = [line for line in lines if not (left_out and left_out in json.loads(line)["model"])]
    Path("records.jsonl").write_text("\n".join(lines), encoding="utf-8")
    expected = oracle(map(json.loads, lines))

    boards = judgekit.compare("records.jsonl").leaderboards
    entries = {
        (board.language, entry.system.removesuffix(" (official)")): (board, entry)
        for board in boards
        for entry in board.entries
    }
    assert entries.keys() == expected.keys()
    for key, (board, entry) in entries.items():
        tasks = expected[key].values()
        cells = zip(board.columns, entry.cells, strict=True)
        assert {column.dataset: cell.rank_score for column, cell in cells} == pytest.approx(
            {dataset: rank for task in tasks for dataset, rank in task.items()}, abs=1e-9
        )
        assert entry.rank_score == round(fmean(fmean(task.values()) for task in tasks), 2)
    # The records must hold both outcomes of the test: models that tie, and models that do not.
    ranks = [
        rank for tasks in expected.values() for task in tasks.values() for rank in task.values()
    ]
    assert 18 < len(set(ranks)) < len(ranks) - 18
