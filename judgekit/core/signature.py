"""Reading a score's signature: `key:value` parts, joined by `|`."""


def signature_parts(signature: str) -> dict[str, str]:
    return {key: value for key, _, value in (part.partition(":") for part in signature.split("|"))}


def signature_halves(signature: str) -> tuple[str, str]:
    """Its part about the measure, and its part about how the system was asked."""
    parts = [
        part for part in signature.split("|") if not part.startswith(("version:", "estimate:"))
    ]
    starts = (at for at, part in enumerate(parts) if part.startswith(("wording:", "method:")))
    start = next(starts, len(parts))
    return "|".join(parts[:start]), "|".join(parts[start:])
