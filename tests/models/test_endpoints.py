import json
from contextlib import closing
from pathlib import Path

import pytest

from judgekit.models.cache import ReplyCache
from judgekit.models.endpoints import find_endpoint, public_url, read_key, redact, scrub
from judgekit.models.entries import Entry
from tests.models.hosted.asking import SERVER, ask, questions

BASE, KEY = "http://127.0.0.1:9/v1", "Zq81xLm02PfT77"


@pytest.mark.parametrize(
    "query",
    [
        *(f"{name}={KEY}" for name in ("code", "key", "x-token", "apikey", "Auth", "k", "tenant")),
        *(KEY, f"{KEY}==", f"version=1;k={KEY}", f"api-version=1#{KEY}", f"k={KEY}%2B%3D"),
    ],
)
def test_no_key_is_left_in_an_address_or_a_message(query):
    public = public_url(find_endpoint("openai", f"{BASE}?{query}"))
    assert KEY not in public + scrub(f"POST /v1/chat/completions?{query} failed")
    assert public_url(public) == public


def test_a_new_key_is_the_same_address_and_another_deployment_is_not():
    kept = f"{BASE}?api-version=2024-10-21"
    assert public_url(f"{kept}&code={KEY}") == public_url(f"{kept}&code={KEY}2") == kept
    for name in ("deployment", "code"):
        assert public_url(f"{BASE}?{name}=fr") != public_url(f"{BASE}?{name}=eu")


def test_a_key_in_a_variable_of_any_name_is_hidden(monkeypatch):
    monkeypatch.setenv("TEAM_A", "plum-42")
    assert scrub(f"Bad: {read_key('TEAM_A')}") == "Bad: [key]"


def test_only_addresses_are_redacted_in_stored_settings():
    url = f"{BASE}?code={KEY}"
    stored = {"judges": [{"endpoint": url, "params": {"schema": url}}], "judge_api_base": url}
    public = {"judges": [{"endpoint": BASE, "params": {"schema": url}}], "judge_api_base": BASE}
    assert redact(stored) == public


@pytest.mark.parametrize("name", ["code", "tenant"])
def test_replies_stored_under_an_unredacted_address_are_found_and_passed_on_without_it(cli, name):
    url = f"{BASE}?{name}={KEY}"
    request = {"messages": [{"role": "user", "content": "Question 0"}], "max_tokens": 256}
    identity = {"model": SERVER, "endpoint": url, "params": {}}
    old = Entry(identity, request | {"temperature": 0.0}, {"text": "Nice"})
    with closing(ReplyCache()) as cache:
        cache.add(old)
    Path("old.jsonl").write_bytes(old.encode())
    for address, options in (
        (url, {"journal": Path("new.jsonl")}),
        (None, {"offline": True}),
        (url, {"journal": Path("old.jsonl"), "cache_dir": "empty"}),
    ):
        assert ask(address, questions(1), **options)[0][0].answer == "Nice"
    cli("cache", "export", "export.jsonl")
    assert json.loads(cli("cache", "import", "export.jsonl", "--json").stdout)["present"] == 1
    for file in ("old.jsonl", "new.jsonl", "export.jsonl"):
        assert KEY not in Path(file).read_text()
        assert "Nice" in Path(file).read_text()
