"""Reading a split's rows as published: from the Hub, a URL or a file. No script is ever run."""

import gzip
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from judgekit.core.errors import InputError
from judgekit.core.fingerprint import fingerprint
from judgekit.readers.formats import read_records
from judgekit.tasks.conllu import read_conllu
from judgekit.tasks.schema import DataSource

Row = dict[str, Any]

SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".conllu", ".xml", ".xml.bz2")
_USE_LOCAL_FILES = "Check the connection, or download the files and pass --data."


def read_file(path: Path) -> list[Row]:
    if ".conllu" in path.suffixes:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as lines:
            try:
                return read_conllu(lines)
            except ValueError as error:
                raise InputError(f"{path}: {error}") from None
    if ".xml" in path.suffixes:
        from judgekit.tasks.suites.scandeval.entities import read_suc3

        return read_suc3(path)
    rows = list(read_records(path))
    return _questions(rows) if rows and "paragraphs" in rows[0] else rows


def _questions(articles: list[Row]) -> list[Row]:
    """SQuAD's nested layout as a row a question, with the columns that the Hub gives it."""
    return [
        {
            "id": question.get("id"),
            "title": article.get("title", ""),
            "context": paragraph["context"],
            "question": question["question"],
            "answers": {
                key: [answer.get(key) for answer in question["answers"]]
                for key in ("text", "answer_start")
            },
            "is_impossible": not question["answers"],
        }
        for article in articles
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    ]


def download(url: str, folder: Path) -> Path:
    """The file at `url`, fetched once."""
    from urllib.request import urlopen

    # A fragment such as #.csv gives the format of a file whose name has no suffix.
    parts = urlsplit(url)
    path = folder / fingerprint(url, 16) / (Path(parts.path).name + parts.fragment)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        try:
            with urlopen(url, timeout=60) as response, partial.open("wb") as file:
                shutil.copyfileobj(response, file)
                if getattr(response, "length", 0):
                    raise OSError("the connection closed early")
        except OSError as error:
            raise InputError(f"Cannot download {url}: {error}. {_USE_LOCAL_FILES}") from None
        partial.replace(path)
    return path


def read_hub(source: DataSource, split: str) -> list[Row]:
    import datasets

    try:
        try:
            loaded = datasets.load_dataset(
                source.hub, source.config, split=split, revision=source.revision
            )
        except RuntimeError as error:
            if "script" not in str(error):
                raise
            loaded = datasets.load_dataset(
                source.hub,
                revision="refs/convert/parquet",
                data_files={split: f"{source.config or '*'}/{split}/*.parquet"},
                split=split,
                verification_mode="no_checks",
            )
    except Exception as error:  # The Hub's clients share no base class for their failures.
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")
        raise InputError(
            f"Cannot load split {split!r} of {source.hub} from the Hugging Face Hub: {cause}. "
            f"{_USE_LOCAL_FILES}"
        ) from None
    return list(loaded.to_list())
