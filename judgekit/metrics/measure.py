"""Measuring one task's rows by name: a numeric column, or else a built-in metric."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.metrics import classification, corpus, matching, metric_names
from judgekit.metrics.entities import entity_counts, entity_f1
from judgekit.metrics.measured import Floats, Measured
from judgekit.metrics.reference_labels import labels_from_references
from judgekit.metrics.rouge import rouge
from judgekit.metrics.tokenisers import TOKENISERS

_BOOKKEEPING = ("weight", "shots", "shots_dropped", "cut_off")


def numeric_columns(table: Table) -> list[str]:
    return [name for name in table.columns if name not in _BOOKKEEPING and _is_numeric(table[name])]


def _is_numeric(values: list[Any]) -> bool:
    kinds = set(map(type, values)) - {type(None)}
    return bool(kinds) and all(issubclass(kind, int | float) for kind in kinds)


def measure(table: Table, info: TaskInfo, names: Sequence[str]) -> dict[str, Measured]:
    def is_column(name: str) -> bool:
        # A run's chrf column holds sentence scores, whose mean is not the corpus score.
        return name in table and not (name in metric_names.CORPUS and name in info.metrics)

    computed = compute(table, info, [name for name in names if not is_column(name)])
    return {name: computed.get(name) or _column(table, name) for name in names}


def row_scores(measured: Mapping[str, Measured]) -> dict[str, list[Any]]:
    """A column for each metric that scores single rows."""
    return {
        name: [None if math.isnan(value) else value for value in own.per_row.tolist()]
        for name, own in measured.items()
        if own.per_row is not None
    }


def _column(table: Table, name: str) -> Measured:
    for row, value in enumerate(table[name]):
        if value is not None and not isinstance(value, int | float):
            raise InputError(
                f"Column {name!r} holds {str(value)[:40]!r} for id {table['id'][row]!r} of "
                f"{table['system'][row]!r}. Make it a number, or empty if it is missing."
            )
    return measure_column(table.numbers(name), name)


def measure_column(values: Floats, name: str) -> Measured:
    measured = Measured.mean(values, f"column:{name}")
    in_unit_range = not ((values < 0) | (values > 1)).any()
    return measured if in_unit_range else replace(measured, bounds=(-np.inf, np.inf))


def compute(table: Table, info: TaskInfo, names: Sequence[str]) -> dict[str, Measured]:
    """Built-in metrics, whatever columns of those names the table has."""
    for name in names:
        if name not in metric_names.NAMES:
            metric_names.check_metric(name, numeric_columns(table))
    labelled = [name for name in names if name in metric_names.LABEL]
    tagged = [name for name in names if name in metric_names.ENTITY]
    textual = [name for name in names if name not in labelled + tagged]
    found: dict[str, Measured] = {}
    for group, needed, function in (
        (labelled, ("references", "gold_label"), _label_metrics),
        (tagged, ("gold_tags",), _entity_metrics),
        (textual, ("references",), _text_metrics),
    ):
        if not group:
            continue
        for columns in (("prediction",), needed):
            if not any(column in table for column in columns):
                raise InputError(
                    f"{group[0]} needs a {columns[0]!r} column. Add one, or name yours with "
                    f"--column {columns[0]}=NAME."
                )
        found |= function(table, info, group)
    return {
        name: replace(found[name], signature=f"metric:{name}|{found[name].signature}")
        for name in names
    }


def _answered(table: Table, gold_column: str) -> list[int]:
    pairs = enumerate(zip(table["prediction"], table[gold_column], strict=True))
    return [row for row, (answer, gold) in pairs if answer is not None and gold]


def _text_metrics(table: Table, info: TaskInfo, names: list[str]) -> dict[str, Measured]:
    rows = _answered(table, "references")
    predictions = [table["prediction"][row] for row in rows]
    references = [table["references"][row] for row in rows]
    found = _rouge_metrics(predictions, references, names)
    for name in names:
        if name not in found:
            found[name] = _text_metric(predictions, references, name, info.language)
    return {name: measured.spread(rows, len(table)) for name, measured in found.items()}


def _rouge_metrics(
    predictions: list[str], references: list[list[str]], names: list[str]
) -> dict[str, Measured]:
    """Those of `names` that are ROUGE, with one pass over the text for each tokeniser."""
    by_tokeniser: dict[str, dict[str, str]] = {}
    for name in names:
        base, _, variant = name.partition("@")
        if base in metric_names.ROUGE:
            by_tokeniser.setdefault(variant or "unicode", {})[name] = base
    found: dict[str, Measured] = {}
    for tokeniser, bases in by_tokeniser.items():
        kinds = {base.partition("_")[0] for base in bases.values()}
        scores = rouge(predictions, references, kinds, TOKENISERS[tokeniser])
        normaliser = "nfc+casefold+persian" if tokeniser == "unicode" else "lower"
        signature = f"tok:{tokeniser}|norm:{normaliser}|stem:no|refs:best"
        found |= {name: Measured.mean(scores[base], signature) for name, base in bases.items()}
    return found


def _text_metric(
    predictions: list[str], references: list[list[str]], name: str, language: str | None
) -> Measured:
    base, _, variant = name.partition("@")
    pairs = zip(predictions, references, strict=True)
    if base == "bertscore":
        raise InputError("bertscore needs a model. Compute it with `score --metric bertscore`.")
    if base in ("bleu", "chrf"):
        measured = (corpus.bleu if base == "bleu" else corpus.chrf)(predictions, references)
        if variant and measured.per_row is not None:
            return Measured.mean(measured.per_row, measured.signature)
        return measured
    if base == "is_included":
        return Measured.mean(np.array([matching.is_included(*pair) for pair in pairs]), "refs:best")
    if variant:
        tokenise, signature = matching.PUBLISHED_NORMALISERS[variant], f"norm:{variant}"
    else:
        articles = language if language in matching.ARTICLES else "kept"
        tokenise, signature = matching.answer_words(language), f"tok:unicode|articles:{articles}"
    function = matching.exact_match if base == "exact_match" else matching.token_f1
    values = np.array([function(*pair, tokenise) for pair in pairs])
    return Measured.mean(values, f"{signature}|refs:best")


def _label_metrics(table: Table, info: TaskInfo, names: list[str]) -> dict[str, Measured]:
    if "gold_label" not in table:
        table = Table(table.columns | labels_from_references(table))
    found = {}
    for name in names:
        rows, guesses = _answered(table, "gold_label"), table.get("predicted_label")
        if name == "accuracy_norm":  # Only likelihoods give it; a generated label is no miss.
            guesses = table.get("predicted_label_norm")
            rows = [row for row in rows if guesses[row] is not None]
        gold, predicted = [table["gold_label"][row] for row in rows], [guesses[row] for row in rows]
        if name == "macro_f1":
            measured = classification.macro_f1(gold, predicted, info.scored_labels)
        elif name == "mcc":
            measured = classification.mcc(gold, predicted)
        else:
            measured = classification.accuracy(gold, predicted)
        found[name] = measured.spread(rows, len(table))
    return found


def _entity_metrics(table: Table, info: TaskInfo, names: list[str]) -> dict[str, Measured]:
    rows = _answered(table, "gold_tags")
    gold, predicted = table["gold_tags"], table.get("predicted_tags")
    pairs = [(gold[row], predicted[row] or ["O"] * len(gold[row])) for row in rows]
    found = {}
    for name in names:
        ignored = frozenset({"MISC"} if name.endswith("no_misc") else ())
        counts = np.array([entity_counts(*pair, ignored) for pair in pairs], float).reshape(-1, 3)
        measured = Measured(counts, entity_f1, None, "average:micro|unparsed:no-entities")
        found[name] = measured.spread(rows, len(table))
    return found
