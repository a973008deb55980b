"""Notes for the texts on which a metric, as published, gives 0 even to a right answer."""

from collections.abc import Iterator

from judgekit.core.table import Table
from judgekit.core.task_info import TaskInfo
from judgekit.metrics.corpus import bleu_scorer
from judgekit.metrics.scripts import choose_split
from judgekit.metrics.tokenisers import TOKENISERS, symbols, words

MOST_ROWS_READ = 20_000
_BLEU_ORDER = 4


def blind_spots(table: Table, info: TaskInfo) -> Iterator[str]:
    every = table.get("references")
    cells = [cell for cell in every[:: 1 + len(table) // MOST_ROWS_READ] if cell]
    for variant in ("ascii", "farsinstruct"):
        if any(name.endswith(f"@{variant}") for name in info.metrics):
            references = {text for cell in every for text in cell or ()}
            texts = references | {text for text in table["prediction"] if text}
            emptied = [text for text in texts if not TOKENISERS[variant](text)]
            # Symbols matter where they are all that a row's references have.
            lone = {cell[0] for cell in cells if cell[0].strip() and not any(map(words, cell))}
            if count := sum(bool(words(text)) or text in lone for text in emptied):
                yield (
                    f"@{variant} deletes every word of {count} of the texts, which then score 0. "
                    "Use it only to compare with published figures."
                )
    variants = {name.partition("@")[2] for name in info.metrics if name.startswith("rouge2")}
    if short := max((_count_one_word(cells, variant) for variant in variants), default=0):
        yield (
            f"{max(short / len(cells), 0.01):.0%} of the references are one word, where "
            "ROUGE-2 is 0 even for a right answer."
        )
    if "bleu" in info.metrics and cells:
        tokenise = bleu_scorer(choose_split(info.language, every)).tokenizer
        short = sum(
            all(len(tokenise(text[:200]).split()) < _BLEU_ORDER for text in cell) for cell in cells
        )
        if 2 * short > len(cells):
            yield (
                f"{short / len(cells):.0%} of the references have fewer than four words. BLEU "
                "counts runs of four words, so it can be 0 even for right answers. Use chrf for "
                "short texts."
            )


def _count_one_word(cells: list[list[str]], variant: str) -> int:
    tokenise = TOKENISERS.get(variant, words)
    return sum(
        all(len(tokenise(text[:200]) or symbols(text[:200])) < 2 for text in cell) for cell in cells
    )
