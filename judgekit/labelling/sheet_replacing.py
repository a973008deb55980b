"""Whether a new sheet may be written over an existing file."""

from pathlib import Path

from judgekit.core.errors import InputError
from judgekit.core.writing import check_replaceable
from judgekit.labelling.rater import holds, rater_name
from judgekit.labelling.sheet_reading import Sheet, answers_by_key, slot_of, values_in
from judgekit.labelling.sheet_writing import OWN_COLUMNS, RENAMED
from judgekit.readers.columns import plain_name
from judgekit.runs.labels import read_labels
from judgekit.runs.run import Run


def path_to_write(path: Path, run: Run, folder: Path) -> Path:
    """Refuse to replace any file but one of this run's sheets that holds no unsaved work."""

    def is_ours(_head: bytes) -> bool:
        try:
            sheet = Sheet.read(path)
        except InputError:
            return False
        if not _has_only_our_cells(sheet, run):
            return False
        if values_in(sheet.rows.values(), "label") and not _is_saved(sheet, run, folder):
            raise InputError(
                f"{path} holds labels that are not saved in the run. Save them with --from-sheet "
                "first, or choose another name for the new sheet."
            )
        return True

    return check_replaceable(path, "a sheet of this run with nothing added but labels", is_ours)


def _has_only_our_cells(sheet: Sheet, run: Run) -> bool:
    answers = answers_by_key(run)
    known = {plain_name(name + end) for name in run.table.columns for end in ("", RENAMED)}
    filled = {name for row in sheet.rows.values() for name, cell in row.items() if cell}
    return (
        bool(sheet.rows)
        and all(slot_of(row)[0] in answers for row in sheet.rows.values())
        and filled <= {*known, *OWN_COLUMNS}
        and not (sheet.path.suffix.lower() == ".xlsx" and _has_remarks(sheet.path))
    )


def _has_remarks(workbook: Path) -> bool:
    """Whether it has a second worksheet, a comment, or text beside the table."""
    from openpyxl import load_workbook

    first, *others = load_workbook(workbook).worksheets
    return bool(others) or any(
        cell.comment or (cell.value is not None and column[0].value is None)
        for column in first.columns
        for cell in column
    )


def _is_saved(sheet: Sheet, run: Run, folder: Path) -> bool:
    names = {rater_name(name) for name in values_in(sheet.rows.values(), "rater")}
    try:
        labels = sheet.labels(run, folder, None)
    except InputError:
        return False
    return any(
        names <= {name} and holds(own, labels)
        for name, own in read_labels(folder, run.table).items()
    )
