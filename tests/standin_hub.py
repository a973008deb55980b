"""A Hugging Face Hub on loopback, with the routes that `datasets.load_dataset` uses."""

import csv
import hashlib
import io
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow
import pyarrow.parquet
import yaml

CONVERTED = "refs/convert/parquet"
SCRIPT = b"open('the-script-ran', 'w')\n"
TOKEN = "hf_accepted"
_NAME = r"(?P<repo>[^/]+(?:/[^/]+)??)"
_TAIL = r"/(?P<revision>[^/]+)(?:/(?P<path>.*))?"
ROUTES = [
    re.compile(rf"/api/datasets/{_NAME}/(?P<route>revision|tree|paths-info){_TAIL}"),
    re.compile(rf"/datasets/{_NAME}/(?P<route>resolve){_TAIL}"),
    re.compile(rf"/api/datasets/{_NAME}"),
]


def encode(rows, suffix):
    if suffix == "parquet":
        file = io.BytesIO()
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
        return file.getvalue()
    if suffix == "csv":
        writer = csv.DictWriter(file := io.StringIO(), rows[0])
        writer.writeheader()
        writer.writerows(rows)
        return file.getvalue().encode()
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def card(**metadata):
    return f"---\n{yaml.safe_dump(metadata)}---\n".encode()


def _halves(rows):
    return enumerate([rows[: len(rows) // 2], rows[len(rows) // 2 :]])


def sha(content):
    return hashlib.sha1(content).hexdigest()


@dataclass
class Repo:
    """The files of each revision. The constructors take {configuration: {split: rows}}."""

    revisions: dict = field(default_factory=dict)
    gated: bool = False

    @classmethod
    def plain(cls, configs, suffix="jsonl"):
        """Files that are named after their splits. Only configurations need a card."""
        if list(configs) == ["default"]:
            splits = configs["default"].items()
            return cls(
                {"main": {f"{name}.{suffix}": encode(rows, suffix) for name, rows in splits}}
            )
        files = {
            f"{config}/{split}.{suffix}": encode(rows, suffix)
            for config, splits in configs.items()
            for split, rows in splits.items()
        }
        return cls({"main": files | {"README.md": _card_of(configs, f".{suffix}")}})

    @classmethod
    def parquet(cls, configs):
        """Shards and a card, as `push_to_hub` leaves them."""
        files = {
            f"{config}/{split}-0000{n}-of-00002.parquet": encode(half, "parquet")
            for config, splits in configs.items()
            for split, rows in splits.items()
            for n, half in _halves(rows)
        }
        return cls({"main": files | {"README.md": _card_of(configs, "-*")}})

    @classmethod
    def script(cls, configs, name):
        """Only a loading script, and the Hub's own conversion in another revision."""
        converted = {
            f"{config}/{split}/000{n}.parquet": encode(half, "parquet")
            for config, splits in configs.items()
            for split, rows in splits.items()
            for n, half in _halves(rows)
        }
        main = {f"{name.rpartition('/')[2]}.py": SCRIPT, "README.md": card(license="mit")}
        return cls({"main": main, CONVERTED: converted})

    def commit(self, revision="main"):
        return sha(repr(sorted(self.revisions[revision].items())).encode())


def _card_of(configs, ending):
    def files(config):
        return [{"split": split, "path": f"{config}/{split}{ending}"} for split in configs[config]]

    return card(configs=[{"config_name": name, "data_files": files(name)} for name in configs])


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.renamed = {}, {}
        self.requests = []
        self.downloads = []
        """(repository, path) of each file whose content was sent."""
        self.outage = None
        """A status with which to answer every request."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, content=b"", **headers):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(content)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def refuse(self, status, code, **headers):
        self.reply(status, {"error": code}, X_Error_Code=code, **headers)

    def answer(self):
        hub, url = self.server, urlsplit(self.path)
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        hub.requests.append(self.path)
        match = next(filter(None, (route.fullmatch(url.path) for route in ROUTES)), None)
        if hub.outage or not match:
            return self.reply(hub.outage or 404)
        asked = {key: unquote(value) for key, value in match.groupdict().items() if value}
        name, route, path = asked["repo"], asked.get("route", "revision"), asked.get("path", "")
        token = self.headers.get("Authorization")
        if name in hub.renamed:
            return self.reply(307, Location=self.path.replace(name, hub.renamed[name], 1))
        if name not in hub.repos:
            # The Hub does not tell a stranger whether a private repository exists.
            return self.refuse(404, "RepoNotFound") if token else self.reply(401)
        repo = hub.repos[name]
        wanted = asked.get("revision", "main")
        revision = next((one for one in repo.revisions if wanted in (one, repo.commit(one))), None)
        if revision is None:
            return self.refuse(404, "RevisionNotFound")
        files, commit = repo.revisions[revision], repo.commit(revision)
        if route == "revision":
            siblings = [{"rfilename": file} for file in files]
            gated = repo.gated and "auto"
            return self.reply(
                200, {"id": name, "sha": commit, "gated": gated, "siblings": siblings}
            )
        if route == "resolve":
            if repo.gated and path != "README.md" and token != f"Bearer {TOKEN}":
                return self.refuse(403 if token else 401, "GatedRepo")
            if path not in files:
                return self.refuse(404, "EntryNotFound", X_Repo_Commit=commit)
            if self.command == "GET":
                hub.downloads.append((name, path))
            headers = {"X_Repo_Commit": commit, "ETag": f'"{sha(files[path])}"'}
            return self.reply(200, files[path], X_HF_Warning="Please set a token.", **headers)
        entries = _entries(files)
        if route == "paths-info":
            return self.reply(200, [entries[one] for one in form["paths"] if one in entries])
        if path and entries.get(path, {}).get("type") != "directory":
            return self.refuse(404, "EntryNotFound")
        depth = None if "recursive=true" in url.query.lower() else 1
        folder = PurePosixPath(path)
        inside = [one for one in entries if folder in PurePosixPath(one).parents[:depth]]
        return self.reply(200, [entries[one] for one in inside])

    do_GET = do_HEAD = do_POST = answer  # noqa: N815


def _entries(files):
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents} - {"."}
    return {
        path: {
            "type": "file" if path in files else "directory",
            "path": path,
            "size": len(files.get(path, b"")),
            "oid": sha(files.get(path, path.encode())),
        }
        for path in sorted({*files, *folders})
    }
