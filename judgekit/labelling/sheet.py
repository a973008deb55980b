"""The sample out to a spreadsheet, and its labels back."""

import csv
import io
from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.terminal import plain
from judgekit.core.writing import atomic_file
from judgekit.labelling.questions import Question
from judgekit.labelling.rater import Sitting
from judgekit.readers.columns import plain_name
from judgekit.readers.formats import read_raw
from judgekit.report.escaping import spreadsheet_safe
from judgekit.runs.labels import Label

_WIDTHS = {"key": 6, "label": 10, "choices": 18}


def write_sheet(sitting: Sitting, path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"--to-sheet writes .xlsx or .csv, not {path.name}.")
    if path.exists():
        raise InputError(f"{path} exists and may hold labels. Choose another name.")
    context = list(dict.fromkeys(name for asked in sitting.questions for name in asked.context))
    rows = [["key", *context, "answer", "label", "choices", "instructions"]]
    previous = None
    for asked in sitting.questions:
        instructions = asked.instructions()
        cells = [
            asked.key,
            *("\n".join(asked.context.get(name, ())) for name in context),
            asked.prediction,
            "",  # Even if labelled: the sheet may go to a second rater.
            " / ".join(asked.rubric.scores()),
            "as above" if instructions == previous else instructions,
        ]
        # Control characters are made visible, as a workbook cannot hold them.
        rows.append([plain(cell).plain.encode(errors="replace").decode() for cell in cells])
        previous = instructions
    (_write_csv if path.suffix.lower() == ".csv" else _write_workbook)(rows, path)


def _write_csv(rows: list[list[str]], path: Path) -> None:
    with atomic_file(path) as file:
        file.write("\ufeff")  # Without it Excel does not read UTF-8.
        csv.writer(file).writerows(map(spreadsheet_safe, row) for row in rows)


def _write_workbook(rows: list[list[str]], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    page = book.active
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = page.cell(number, column, text or None)
            cell.alignment = wrapped
            if text:
                cell.data_type = "s"  # Or text that starts with = would be a formula.
    for cell in page[1]:
        cell.font = Font(bold=True)
        page.column_dimensions[cell.column_letter].width = _WIDTHS.get(cell.value, 50)
    page.freeze_panes = "A2"
    book.save(whole := io.BytesIO())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(whole.getvalue())


def read_sheet(sitting: Sitting, path: Path, encoding: str, *, replace: bool) -> None:
    """Save the sheet's labels, or none if one is at fault. `replace`: earlier ones may change."""
    questions = {question.key: question for question in sitting.questions}
    raw = read_raw(path, encoding, None, {"key", "label"})
    labels: dict[str, Label] = {}
    for number, row in raw.rows:
        where = f"{path}, {raw.unit} {number}"
        cells = {plain_name(name): str(cell).strip() for name, cell in row.items()}
        if not {"key", "label"} <= cells.keys():
            raise InputError(f"{path} needs the key and label columns that --to-sheet writes.")
        if not cells["label"]:
            continue
        if cells["key"] not in questions:
            raise InputError(
                f"{where}: this run has no answer with the key {cells['key']!r}. "
                "Use the run, --task and --rubric that the sheet was written with."
            )
        label = _label(questions[cells["key"]], cells["label"], where)
        if labels.setdefault(cells["key"], label) != label:
            raise InputError(f"{where}: an earlier row gives this key another label. Delete one.")
    if not labels:
        raise InputError(f"{path} has no labels. Fill in its label column, and save it.")
    # A second person's sheet, loaded under the first one's name, would replace their labels.
    changed = [
        key
        for key, label in labels.items()
        if sitting.verdicts.get(key) not in (None, label.verdict)
    ]
    if changed and not replace:
        raise InputError(
            f"{path} would change {len(changed):,} of {sitting.rater}'s labels. If they are "
            f"corrections, add --rater {sitting.rater}; if someone else's, give that name."
        )
    sitting.save(
        [label for key, label in labels.items() if sitting.verdicts.get(key) != label.verdict]
    )


def _label(question: Question, cell: str, where: str) -> Label:
    scores = question.rubric.scores()
    spellings = {word.casefold(): word for word in scores}
    if spellings.keys() == {"yes", "no"}:
        spellings |= dict.fromkeys(("y", "true", "1"), spellings["yes"])
        spellings |= dict.fromkeys(("n", "false", "0"), spellings["no"])
    verdict = spellings.get(cell.casefold().removeprefix("'").removesuffix(".0"))
    if verdict is None:
        raise InputError(f"{where}: the label {cell!r} is not one of {', '.join(scores)}.")
    return question.label(verdict)
