"""Which column of a user's file holds what."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from judgekit.core.errors import InputError, suggestion
from judgekit.options.declare import pairs
from judgekit.readers.paths import column_advice

ALIASES = {
    "id": "idx item_id question_id qid doc_id example_id sample_id uid",
    "system": "model model_name model_id system_name",
    "task": "task_name",
    "variant": "",
    "input": "question prompt query instruction source article document",
    "prediction": "predictions pred answer output response completion generation hypothesis "
    "candidate model_answer model_output model_response generated_text generated_answer "
    "predicted_answer actual_output",
    "references": "ref refs gold target targets gold_answer gold_answers ground_truth "
    "reference_answer correct_answer correct_answers expected expected_answer expected_output",
}
RATINGS = ("judge", "human")
_LAST_RESORTS = {
    "prediction": ("predicted_label",),
    "references": ("answers", "answer", "gold_label", "label"),
}
# These count only where no name above does, so that they change no file that reads without them.
_RARER = {
    "input": "user_input",
    "prediction": "predict predicted preds predicted_text prediction_text model_prediction "
    "pred_answer system_output system_response system_answer sys_output llm_output llm_response "
    "llm_answer ai_response assistant_response actual_answer actual_response output_text outputs "
    "response_text responses generated generated_output generated_response generated_summary "
    "model_completion model_generation hyp mt y_pred",
    "references": "ground_truths groundtruth ground_truth_answer ground_truth_answers gt gt_answer "
    "golds golden_answer golden_answers gold_text gold_output gold_summary reference_answers "
    "reference_text reference_output reference_summary ref_answer expected_answers "
    "expected_outputs expected_response target_text true_answer ideal ideal_answer "
    "gold_standard y_true",
}
_REFERENCE = re.compile(r"references?|(?:reference|ref|gold)_?\d+")


def _usual_names(role: str) -> frozenset[str]:
    return frozenset([role, *ALIASES[role].split(), *_rarer_names(role)])


def _rarer_names(role: str) -> list[str]:
    """They include each name with its words joined, as in modelAnswer."""
    rarer = _RARER.get(role, "").split()
    longer = [name for name in (*ALIASES[role].split(), *rarer) if rarer and "_" in name]
    return rarer + [name.replace("_", "") for name in longer]


ID_NAMES = _usual_names("id")
INPUT_NAMES = _usual_names("input")
PREDICTION_NAMES = _usual_names("prediction")
REFERENCE_NAMES = _usual_names("references") | {"reference", "answer"}
KNOWN_NAMES = REFERENCE_NAMES.union(*map(_usual_names, ALIASES), RATINGS, *_LAST_RESORTS.values())


def plain_name(name: str) -> str:
    """A header without regard to case, spaces or hyphens."""
    return "_".join(name.lower().replace("-", " ").split())


def chosen_roles(given: Iterable[str]) -> dict[str, str]:
    """The --column pairs. Any name renames a column, unless it seems to be meant as a role."""
    roles = [*ALIASES, "reference"]
    chosen: dict[str, str] = {}
    for pair in given:
        [(role, name)] = pairs([pair], "--column").items()
        role = role.lower() if role.lower() in (*roles, *RATINGS) else role
        meant = [known for known, aliases in ALIASES.items() if role.lower() in aliases.split()]
        meant += get_close_matches(role, roles, n=1, cutoff=0.85)
        if role not in roles and meant:
            raise InputError(f"--column {pair}: {role!r} is not a role. Write {meant[0]}={name}.")
        if role in chosen or {"reference", "references"} <= {role, *chosen}:
            raise InputError(
                f"--column names {role} twice. Name one column, or for references several with "
                "commas: --column references=A,B."
            )
        chosen[role] = name
    return chosen


def assign_roles(
    found: Mapping[str, list[Any]], chosen: Mapping[str, str], source: str, hidden: Collection[str]
) -> dict[str, list[str]]:
    """The columns for each role. Only references can have several, and a role chosen as "" none."""
    roles = {
        "references" if role == "reference" else role: chosen_columns(role, name, found, source)
        for role, name in chosen.items()
    }
    taken = {name for columns in roles.values() for name in columns}.union(hidden)
    free = {name: plain_name(name) for name in found if name not in taken}

    def named(usual: Sequence[str]) -> list[str]:
        return [name for name, plain in free.items() if plain in usual]

    def assign(role: str, *tiers: Sequence[str]) -> None:
        for candidates in map(named, tiers):
            if candidates and role not in roles:
                _refuse_several(source, role, candidates)
                roles[role] = candidates
                del free[candidates[0]]

    if own := [name for name, plain in free.items() if _REFERENCE.fullmatch(plain)]:
        roles.setdefault("references", own)
    for role in (*ALIASES, *RATINGS):
        assign(role, [role])
    assign("input", ["question"])
    for role, aliases in ALIASES.items():
        assign(role, aliases.split())
    for role, last_resorts in _LAST_RESORTS.items():
        assign(role, *([name] for name in last_resorts))
    for role in _RARER:
        assign(role, _rarer_names(role))
    # With no references, one of two columns such as `answer` and `predict` may well hold them.
    answers = [] if "references" in roles else roles.get("prediction", [])
    if answers and "prediction" not in (*chosen, plain_name(answers[0])):
        _refuse_several(source, "prediction", named(_rarer_names("prediction")) + answers)
    return {role: columns for role, columns in roles.items() if columns}


def text_columns(names: Collection[str], chosen: Mapping[str, str]) -> list[str]:
    """The columns of inputs, answers and references, as far as these names settle them."""
    known = {role: name if name in names else "" for role, name in chosen.items()}
    try:
        roles = assign_roles({name: [] for name in names}, known, "", ())
    except InputError:
        return []
    return [name for role in ("input", "prediction", "references") for name in roles.get(role, ())]


def _refuse_several(source: str, role: str, candidates: list[str]) -> None:
    if len(candidates) > 1:
        raise InputError(
            f"{source}: {' and '.join(map(repr, candidates))} could each be the {role}. "
            f"Choose one, as in --column {role}={candidates[0]!r}."
        )


def describe_roles(
    roles: Mapping[str, list[str]], names: Sequence[str], chosen: Mapping[str, str]
) -> str:
    """Each choice that was made; empty where every column is simply named for its role."""
    used = {name for columns in roles.values() for name in columns}
    choices = []
    for role, columns in roles.items():
        aliases = _usual_names(role) - {role} if role in ALIASES and role not in chosen else ()
        rivals = [name for name in names if name not in used and plain_name(name) in aliases]
        if rivals or len(columns) > 1 or plain_name(columns[0]) not in (role, role.rstrip("s")):
            passed_over = f" (not {' or '.join(map(repr, rivals))})" if rivals else ""
            choices.append(f"{' and '.join(map(repr, columns))}{passed_over} as {role}")
    return ", ".join(choices)


def has_column(name: str, names: Collection[str]) -> bool:
    return _find(name, names) is not None


def chosen_columns(role: str, name: str, found: Collection[str], source: str) -> list[str]:
    """The columns or dotted paths that --column ROLE=NAME stands for."""
    if not name.strip():
        return []
    column = _find(name, found)
    if role == "references" and "," in name and column not in found:
        parts = map(str.strip, name.split(","))
        return [column for part in parts for column in chosen_columns(role, part, found, source)]
    if column is not None:
        return [column]
    columns = found if isinstance(found, Mapping) else {known: [] for known in found}
    hint = suggestion(name, found)
    raise InputError(
        f"--column {role}={name}: {source} has no column {name!r}.{hint} "
        + column_advice(columns, role)
    )


def _find(name: str, names: Collection[str]) -> str | None:
    if name in names:
        return name
    same = (known for known in names if plain_name(known) == plain_name(name))
    return next(same, name if any(name.startswith(f"{known}.") for known in names) else None)
