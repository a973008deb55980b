"""BERTScore's entry in the table. `score` supplies the computation, as it needs a model."""

from judgekit.core.errors import InputError
from judgekit.metrics.measured import Measured
from judgekit.metrics.metric import Answered, Metric


def _refuse(rows: Answered) -> Measured:
    raise InputError("bertscore needs a model. Compute it with `score --metric bertscore`.")


METRICS = [Metric("bertscore", _refuse, needs_model=True)]
