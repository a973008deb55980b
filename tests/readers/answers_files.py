"""A small answers table, and ways to save and read it."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from judgekit.core.errors import InputError
from judgekit.options.reading import ReadOptions
from judgekit.runs.opening import read_source

HEADER = ["id", "system", "input", "prediction", "reference", "judge", "human"]
ROWS = [
    ["007", "a", "Qui a écrit « Candide » ?", 'He, "V"; surely\nor not', "Voltaire", 0.75, "yes"],
    ["7", "a", "پایتخت ایران؟", "", "تهران", 0.125, "no"],
    ["007", "b", "Qui a écrit « Candide » ?", "None", "NA", 1, "no"],
    ["7", "b", "پایتخت ایران؟", "007", "one\u2028two\x85three", None, "yes"],
]
COLUMNS = {
    "id": ["007", "7", "007", "7"],
    "system": ["a", "a", "b", "b"],
    "task": ["answers"] * 4,
    "input": ["Qui a écrit « Candide » ?", "پایتخت ایران؟"] * 2,
    "prediction": ['He, "V"; surely\nor not', "", "None", "007"],
    "references": [["Voltaire"], ["تهران"], ["NA"], ["one\u2028two\x85three"]],
    "judge": [0.75, 0.125, 1, None],
    "human": [1, 0, 0, 1],
}
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_jsonl(records=RECORDS):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save("a.xlsx")
    return "a.xlsx"


def read(source, **options):
    return read_source(source, ReadOptions(**options))


def columns(source, **options):
    return read(source, **options).table.columns


def notes(source, **options):
    return "\n".join(read(source, **options).notes)


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    return str(caught.value)
