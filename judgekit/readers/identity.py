"""What identifies a row, and pairs it with other systems' answers to the same item."""

import re
from collections import Counter, defaultdict
from hashlib import blake2b

from judgekit.core.errors import InputError
from judgekit.core.table import Table
from judgekit.readers.cells import CellError

IDENTITY = ("task", "system", "id", "variant")


def content_ids(table: Table) -> list[str]:
    """Ids for rows that have none.

    They come from the input and references, so that they pair rows in any order and across files.
    Rows that these do not tell apart are numbered in order within their system.
    """
    seen: Counter[tuple[str, ...]] = Counter()
    ids = []
    columns = map(table.get, ("task", "system", "variant", "input", "references"))
    for task, system, variant, question, references in zip(*columns, strict=True):
        content = "\0".join([question or "", *(references or ())]).strip("\0")
        digest = blake2b(content.encode(errors="replace"), digest_size=6).hexdigest()
        seen[key := (task, system, variant, digest)] += 1
        count = seen[key]
        ids.append(str(count) if not content else digest if count == 1 else f"{digest}-{count}")
    return ids


def first_repeat(table: Table) -> tuple[int, int] | None:
    """The positions of the first two rows with the same task, system, id, variant and turn."""
    seen: defaultdict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    # A user's column of turns can hold anything, even lists.
    names = [name for name in ("task", "system", "variant", "turn") if name in table]
    groups = zip(*(map(str, table[name]) for name in names), strict=True)
    for position, (group, item) in enumerate(zip(groups, table["id"], strict=True)):
        if (earlier := seen[group].setdefault(item, position)) != position:
            return earlier, position
    return None


def split_ids(ids: list[str], pattern: str) -> dict[str, list[str]]:
    """The columns that a pattern such as `{id}__{system}` finds within each id."""
    pieces = re.split(r"\{(\w+)\}", pattern)
    names = pieces[1::2]
    if "id" not in names or len(set(names) & set(IDENTITY)) != len(names):
        raise InputError(
            "--id-pattern takes {id} and any of {system}, {task} and {variant}, each once, "
            f"not {pattern!r}."
        )
    expression = re.compile("(.+?)".join(map(re.escape, pieces[::2])))
    columns: dict[str, list[str]] = {name: [] for name in names}
    for whole in ids:
        found = expression.fullmatch(whole)
        if not found:
            raise CellError(whole, f"does not fit --id-pattern {pattern!r}")
        for name, part in zip(names, found.groups(), strict=True):
            columns[name].append(part)
    return columns
