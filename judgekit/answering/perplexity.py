"""Giving a task's texts to a language model, which writes nothing and says how likely each is."""

from collections.abc import Sequence

from judgekit.answering.plan import Plan, Unit
from judgekit.answering.turns import Row
from judgekit.core.signature import Signature
from judgekit.metrics.perplexity import LIKELIHOOD
from judgekit.models.protocol import Failure, Model


def signature(model: Model, plan: Plan) -> Signature:
    """Raises InputError for a model that cannot score a text."""
    return Signature.of(wording=plan.wording, **model.text_scoring())


def score_texts(
    model: Model, system: str, units: Sequence[Unit], label: str
) -> list[tuple[Row, Failure | None]]:
    """Each item's row, and why it has no score if it has none."""
    items = [(unit, item) for unit in units for item in unit.items]
    texts = [item.fill(unit.wording.template) for unit, item in items]
    found = model.score_texts(texts, label, as_lm_eval=units[0].plan.is_published_wording)
    rows = [unit.row(item, system) for unit, item in items]
    # Elsewhere, a row with no prediction is a row that failed.
    return [
        (row, one)
        if isinstance(one, Failure)
        else (row | {"prediction": "", LIKELIHOOD: one}, None)
        for row, one in zip(rows, found, strict=True)
    ]
