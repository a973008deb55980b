"""A judge against human labels, with the raters' own agreement as the yardstick."""

from dataclasses import dataclass
from itertools import combinations, zip_longest
from typing import Any, get_args

import numpy as np

from judgekit.agreement import raters
from judgekit.agreement.correlation import Moments
from judgekit.agreement.intervals import Floats, defined, percentile_interval, ratio
from judgekit.agreement.kappa import cohen_kappa, kappa_draws
from judgekit.agreement.paired import Paired, counted
from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.findings.results import People
from judgekit.findings.tracking import resampled
from judgekit.options.agree import AgreeOptions
from judgekit.runs.task_rows import TaskRows

WEAK_CORRELATION = 0.5


@dataclass(frozen=True)
class Labels:
    """What people said of one criterion, or of the answer as a whole."""

    human: Floats
    by_rater: dict[str, Floats]

    @classmethod
    def of(cls, by_rater: dict[str, Floats]) -> "Labels":
        ratings = np.array(list(by_rater.values()))
        return cls(ratio(np.nansum(ratings, axis=0), (~np.isnan(ratings)).sum(axis=0)), by_rater)


def read_labels(scores: TaskRows) -> dict[str | None, Labels]:
    """By criterion. `human_X` is rater X, unless `judge_X` shows X to be a criterion."""
    table = scores.table
    named = [name for name in table.columns if name.startswith("human_")]
    found: dict[str | None, Labels] = {}
    by_rater = {}
    for column in Table({name: table[name] for name in named}).numeric_columns():
        name = column.removeprefix("human_")
        if f"judge_{name}" in table:
            found[name] = Labels(scores[column], {})
        else:
            by_rater[name] = scores[column]
    cells = table.columns.get("human_raters", [])
    for criterion in dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell):
        lists = [cell.get(criterion) if isinstance(cell, dict) else None for cell in cells]
        if listed := _listed(lists):
            found[criterion] = Labels.of(listed)
    if cells and not any(isinstance(cell, dict) for cell in cells):
        by_rater = _listed(cells) | by_rater
    if "human" in table and Table({"human": table["human"]}).numeric_columns():
        return {None: Labels(scores["human"], by_rater), **found}
    return {None: Labels.of(by_rater), **found} if by_rater else found


def _listed(cells: list[Any]) -> dict[str, Floats]:
    """Raters named by their place in each row's list."""
    for cell in cells:
        if cell is not None and not (
            isinstance(cell, list) and all(isinstance(one, int | float | None) for one in cell)
        ):
            raise InputError(
                f"Column 'human_raters' holds {str(cell)[:40]!r}. Make it a list of numbers, "
                "or give each rater a column named human_NAME."
            )
    places = zip_longest(*(cell or () for cell in cells))
    columns = {str(at): np.array(own, dtype=float) for at, own in enumerate(places, start=1)}
    return {name: own for name, own in columns.items() if not np.isnan(own).all()}


def find_people(
    scores: TaskRows, labels: dict[str | None, Labels], judges: list[str], options: AgreeOptions
) -> list[People]:
    found = []
    for criterion, given in labels.items():
        names = [name if criterion is None else f"{name}_{criterion}" for name in judges]
        present = [name for name in names if name in scores.table]
        found += [_against(scores, name, criterion, given, options) for name in present]
        if not present and len(given.by_rater) > 1:
            found.append(_against(scores, None, criterion, given, options))
    return found


def _against(
    scores: TaskRows,
    judge: str | None,
    criterion: str | None,
    labels: Labels,
    options: AgreeOptions,
) -> People:
    fields: dict[str, Any] = {"rows": 0, "raters": list(labels.by_rater), "notes": []}
    verdicts = scores[judge] if judge else None
    rows = None if verdicts is None else scores.pair(verdicts, labels.human).scored()
    one_scale = bool(rows and _share_a_scale(rows))
    if rows:
        fields |= _judge_and_labels(rows, one_scale, options)
        if not one_scale:
            fields["notes"].append(
                f"{judge} and the labels seem to be on different scales, so kappa and the "
                "alternative annotator test are left out."
            )
    if len(labels.by_rater) > 1:
        among, notes = _among_raters(labels.by_rater, verdicts, one_scale, options.rater_margin)
        fields |= among | {"notes": fields["notes"] + notes}
    people = People(task=scores.info.name, judge=judge, criterion=criterion, reason="", **fields)
    return people.model_copy(update={"reason": _reason(people)})


def _share_a_scale(rows: Paired) -> bool:
    """Whether the highest scores are alike, which tells 0-1 from 1-5 and either from 0-100."""
    low, high = sorted((rows.metric.max(), rows.target.max()))
    return bool(high <= 1 or (low > 1 and high < 2 * low))


def _judge_and_labels(rows: Paired, one_scale: bool, options: AgreeOptions) -> dict[str, Any]:
    bootstrap = resampled(rows, options)
    pearson = Moments.of(bootstrap, rows.metric, rows.target).pearson()
    fields: dict[str, Any] = {"rows": len(rows), "pearson": percentile_interval(pearson)}
    if one_scale:
        fields["kappa"] = percentile_interval(kappa_draws(bootstrap))
    # Raters who split evenly leave a label of 0.5, which is neither right nor wrong.
    decided = np.isin(rows.target, (0, 1))
    if np.isin(rows.metric, (0, 1)).all() and one_scale and decided.mean() > 0.5:
        right, label = (rows.metric == rows.target)[decided], rows.target[decided]
        fields["accuracy"] = right.mean()
        fields["sensitivity"] = defined(ratio(right @ label, label.sum()))
        fields["specificity"] = defined(ratio(right @ (1 - label), (1 - label).sum()))
    return fields


def _among_raters(
    by_rater: dict[str, Floats], judge: Floats | None, one_scale: bool, margin: float
) -> tuple[dict[str, Any], list[str]]:
    everyone, names = np.column_stack(list(by_rater.values())), list(by_rater)
    breakers = raters.tie_breakers(everyone)
    ratings = np.delete(everyone, breakers, axis=1)
    notes = [
        f"Rater {names[at]} mainly settles disagreements, so is left out of that comparison."
        for at in breakers
    ]
    fields = {
        "alpha": {
            kind: raters.krippendorff_alpha(everyone, kind) for kind in get_args(raters.Level)
        },
        "ceiling": raters.noise_ceiling(ratings, judge),
        "kappa_between_raters": {
            f"{first}~{second}": cohen_kappa(*raters.shared_rows(by_rater[first], by_rater[second]))
            for first, second in combinations(by_rater, 2)
        },
    }
    if judge is not None and one_scale:
        fields["kappa_by_rater"] = {
            name: cohen_kappa(*raters.shared_rows(judge, own)) for name, own in by_rater.items()
        }
        fields["alt_test"] = raters.alternative_annotator_test(ratings, judge, margin)
    return fields, notes


def _reason(people: People) -> str:
    sentences = [_judge_sentence(people)] if people.judge else []
    ceiling, test = people.ceiling, people.alt_test
    if ceiling and not ceiling.rows:
        sentences.append("No answer has two ratings, so raters cannot be compared.")
    elif ceiling and ceiling.rater_against_others is not None:
        sentence = f"With the other raters, a rater correlates {ceiling.rater_against_others:.2f}"
        if ceiling.judge_against_others is not None:
            sentence += f" and {people.judge} {ceiling.judge_against_others:.2f}"
        sentences.append(sentence + ".")
    if test:
        outcome = "passes" if test.passed else "fails"
        sentence = f"As a replacement for a rater, it {outcome} the alternative annotator test"
        if test.passed and ceiling and (ceiling.judge_against_others or 0) < WEAK_CORRELATION:
            sentence += ", but with so weak a correlation do not rely on that: ties can carry it"
        sentences.append(sentence + ".")
    return " ".join(sentences)


def _judge_sentence(people: People) -> str:
    if not people.rows:
        return f"No answer has both a label and a score by {people.judge}."
    answers = counted(people.rows, "labelled answer")
    kappa = "" if people.kappa.value is None else f" (kappa {people.kappa.value:.2f})"
    if people.accuracy is not None:
        return f"{people.judge} agrees with people on {people.accuracy:.0%} of {answers}{kappa}."
    if people.pearson.value is None:
        return f"On {answers}, one side is constant, so the correlation is undefined{kappa}."
    return f"{people.judge} correlates {people.pearson.value:.2f} with people on {answers}{kappa}."
