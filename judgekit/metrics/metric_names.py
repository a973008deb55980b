"""The built-in metrics' names and variants."""

from judgekit.core.errors import InputError, suggestion
from judgekit.metrics.matching import PUBLISHED_NORMALISERS
from judgekit.metrics.rouge import KINDS
from judgekit.metrics.tokenisers import TOKENISERS

ROUGE = tuple(kind + part for kind in KINDS for part in ("", "_recall", "_precision"))
LABEL = ("accuracy", "accuracy_norm", "macro_f1", "mcc")
ENTITY = ("entity_f1", "entity_f1_no_misc")
CORPUS = ("chrf", "bleu", "macro_f1", "mcc", *ENTITY)
"""Their score is not the mean of a column."""

VARIANTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(ROUGE, tuple(TOKENISERS)),
    **dict.fromkeys(("exact_match", "token_f1"), tuple(PUBLISHED_NORMALISERS)),
    "chrf": ("mean",),
    **dict.fromkeys(("bleu", "is_included", "bertscore", *LABEL, *ENTITY), ()),
}
NAMES = tuple(
    name
    for base, variants in VARIANTS.items()
    for name in (base, *(f"{base}@{variant}" for variant in variants))
)


def check_metric(name: str, columns: list[str]) -> None:
    if name not in NAMES and name not in columns:
        offered = f"The numeric columns are {', '.join(columns)}. " if columns else ""
        raise InputError(
            f"There is no column or metric {name!r}.{suggestion(name, [*columns, *NAMES])} "
            f"{offered}The metrics are {', '.join(VARIANTS)}."
        )
