"""The labelling page, served to this machine alone."""

import secrets
import string
from collections.abc import Iterable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from judgekit.core.errors import InputError
from judgekit.labelling.rater import Sitting
from judgekit.readers.text_files import parse_json
from judgekit.report.page.shell import render_page

_MAX_BODY = 10_000


class LabelServer(ThreadingTCPServer):
    """Not an HTTPServer, which looks up this machine's name when it starts."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, sitting: Sitting, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} ({error.strerror}). Leave out --port."
            ) from None
        self.sitting = sitting
        self.questions = {question.key: question for question in sitting.questions}
        # Other sites, and other users of this machine, cannot guess it.
        self.secret_path = f"/{secrets.token_urlsafe(16)}"
        self.url = f"http://127.0.0.1:{self.server_address[1]}{self.secret_path}"

    def page(self) -> str:
        shared: dict[str, dict[str, Any]] = {}

        def share(part: dict[str, Any]) -> int:
            return int(shared.setdefault(repr(part), part | {"at": len(shared)})["at"])

        questions = [
            {
                "key": question.key,
                "prediction": question.prediction,
                "context": share({"fields": list(question.context.items())}),
                "scale": share(
                    {
                        "instructions": question.instructions(),
                        "choices": shortcuts(question.rubric.scores()),
                    }
                ),
                "verdict": self.sitting.verdicts.get(question.key),
            }
            for question in self.sitting.questions
        ]
        data = {"questions": questions, "shared": list(shared.values())}
        return render_page(
            Path(__file__).parent / "assets" / "label.html",
            data,
            connects=True,
            rater=self.sitting.rater,
        )


def shortcuts(words: Iterable[str]) -> list[tuple[str, str | None]]:
    """Each verdict with its key: its first character if that is free, as 1 is not for 10."""
    words = list(words)
    keys: dict[str, str | None] = {}
    for word in sorted(words, key=len):
        wanted = word[0].lower() + "0" + string.ascii_lowercase
        keys[word] = next((key for key in wanted if key not in keys.values()), None)
    return [(word, keys[word]) for word in words]


class _Handler(BaseHTTPRequestHandler):
    server: LabelServer
    timeout = 10

    def do_GET(self) -> None:
        if self._admitted():
            self._reply(HTTPStatus.OK, self.server.page(), "text/html")

    def do_POST(self) -> None:
        if not self._admitted():
            return
        try:
            length = int(self.headers.get("Content-Length", ""))
            sent = parse_json(self.rfile.read(length if 0 < length <= _MAX_BODY else 0))
            label = self.server.questions[sent["key"]].label(sent["verdict"])
        except (ValueError, KeyError, TypeError):
            self._reply(HTTPStatus.BAD_REQUEST, "That is not a label for this sample.")
            return
        try:
            self.server.sitting.save([label])
        except OSError as error:
            self._reply(HTTPStatus.INSUFFICIENT_STORAGE, f"{error}.")
        else:
            self._reply(HTTPStatus.OK, "Saved.")

    def _admitted(self) -> bool:
        """The host check stops a site that points its own name at this machine."""
        host = self.headers.get("Host", "")
        admitted = (
            host.rpartition(":")[0] in ("127.0.0.1", "localhost")
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(self.path.encode(), self.server.secret_path.encode())
        )
        if not admitted:
            self._reply(HTTPStatus.FORBIDDEN, "Open the address that judgekit label printed.")
        return admitted

    def _reply(self, status: HTTPStatus, text: str, kind: str = "text/plain") -> None:
        body = text.encode(errors="backslashreplace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: a request's path holds the secret."""
