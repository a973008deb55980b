"""Writing a report, and reading it back without a browser."""

import json
import re
from html import unescape
from pathlib import Path


def write_rows(rows, name="answers.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def report(cli, *arguments):
    done = cli("report", *arguments)
    assert done.exit_code == 0, done.stderr
    return Page(done.stdout.strip())


def _text(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


class Page:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.html = self.path.read_text(encoding="utf-8")

    def inner(self, opening):
        """What each element that opens so holds. Elements of one name must not be nested."""
        return re.findall(rf"<{opening}(?: [^>]*)?>(.*?)</{opening.split()[0]}>", self.html, re.S)

    def text(self, opening):
        return " ".join(map(_text, self.inner(opening)))

    def tables(self, css):
        return [
            [
                [_text(cell) for cell in re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.S)]
                for row in re.findall(r"<tr.*?</tr>", table, re.S)
            ]
            for table in self.inner(f'table class="{css}"')
        ]

    def data(self):
        return json.loads(self.inner('script id="data"')[0])
