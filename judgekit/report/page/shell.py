"""A self-contained page: a template with its style, script and data, and leave to load nothing."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from judgekit.core.terminal import plain
from judgekit.core.writing import to_json

ASSETS = Path(__file__).parent / "assets"


def render_page(template: Path, data: Any, *, connects: bool = False, **values: Any) -> str:
    """Fill a template, and add the shared style and script and the two files beside it.

    The script finds `data` as JSON. With `connects`, the page may call its own server.
    """
    style, script = (
        _read(ASSETS / f"page{suffix}") + _read(template.with_suffix(suffix))
        for suffix in (".css", ".js")
    )
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        f"base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if connects else "")
    )
    head = Markup(
        '<meta charset="utf-8">\n'
        '<meta http-equiv="Content-Security-Policy" content="{}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n<style>{}</style>'
    ).format(policy, Markup(style))
    scripts = Markup('<script id="data" type="application/json">{}</script>\n<script>{}</script>')
    environment = Environment(
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(_read(template)).render(
        head=head, scripts=scripts.format(embedded(data), Markup(script)), **values
    )


def embedded(data: Any) -> Markup:
    """JSON with no `<`, so that no text in it can close its script element."""
    return Markup(to_json(data).replace("<", "\\u003c"))


def _visible(value: Any) -> Any:
    """A direction override in a system's name would reverse the digits after it."""
    return plain(value).plain if type(value) is str else value


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
