"""Notes on options that no model of the command can use."""

from collections.abc import Collection, Iterator

from judgekit.core.errors import suggestion
from judgekit.options.calls import CallOptions
from judgekit.options.declare import flag_name, pairs

_HOSTED = ("max_cost", "rpm", "tpm", "batch")
_HOSTED_OR_FUNCTION = ("concurrency", "timeout", "attempts")
_LOCAL = ("device", "dtype", "batch_size")


def unused_options(
    options: CallOptions, hosted: Collection[str], others: Collection[str]
) -> Iterator[str]:
    """`others` names the local models and the user's functions."""
    functions = {name for name in others if name.startswith("python/")}
    for names, kind, is_used in (
        (_HOSTED, "hosted", hosted),
        (_HOSTED_OR_FUNCTION, "hosted", hosted or functions),
        (_LOCAL, "local", set(others) - functions),
    ):
        for name in () if is_used else options.changed(*names):
            yield f"{flag_name(name)} has no effect, as this command uses no {kind} model."
    for flag, given in (("--price", options.price), ("--window", options.window)):
        for model in pairs(given, flag):
            if model not in hosted:
                yield (
                    f"{flag} has no effect for {model!r}, which is not a hosted model of this "
                    f"command.{suggestion(model, hosted)}"
                )
