"""Each candidate against its baseline, on every task: the gates, and the items that changed."""

from collections.abc import Sequence

from judgekit.core.errors import InputError
from judgekit.findings.comparison.all_tasks import ComparedTasks
from judgekit.findings.comparison.changes import changed_items
from judgekit.findings.comparison.pairing import PairedRows
from judgekit.findings.comparison.results import ChangedItem, Comparison
from judgekit.findings.comparison.systems import Pair, same_names
from judgekit.findings.gates.no_worse import no_worse_gates
from judgekit.findings.gates.results import ScoreGate


def gates_against(
    compared: ComparedTasks, pairs: Sequence[Pair], margin: float, by: Sequence[str]
) -> list[ScoreGate]:
    """A gate for each task of the baseline, whether or not the candidate has that task."""
    gates = []
    for pair in pairs:
        for task, joined in compared.joined.items():
            own = list(no_worse_gates(joined.rows, joined.metric, pair, margin, by, compared.seed))
            if not own and pair.candidate in joined.rows.table["system"]:
                compared.notes.append(
                    f"{pair.candidate} has no gate on {task}, where {pair.baseline} has no "
                    f"{joined.metric} scores."
                )
            gates += own
    if not gates:
        reason = "No gate can be checked: the baseline has no scores of single answers."
        raise InputError(" ".join([reason, *compared.notes, "Check --baseline and --metric."]))
    return gates


def largest_changes(
    compared: ComparedTasks, rankings: Sequence[Comparison], pairs: Sequence[Pair], most: int
) -> list[ChangedItem]:
    """Without a baseline, a system is set against the one of its name in an earlier source. If
    there is none, the best system of each task is set against the second."""
    changes = []
    named = pairs or same_names(compared.sources)
    for ranking in (one for one in rankings if one.task in compared.joined and most):
        task = compared.joined[ranking.task].rows
        best_two = [ranked.system for ranked in ranking.standings[:2]]
        if task.measure([ranking.metric])[ranking.metric].per_row is None:
            if named:
                note = f"No changed items are listed, as {ranking.metric} scores no single answer."
                compared.notes += [note] * (note not in compared.notes)
        elif len(best_two) == 2:
            paired = PairedRows(task, ranking.metric)
            for pair in named or [Pair(*reversed(best_two))]:
                changes += changed_items(paired, pair, most)
    return changes
