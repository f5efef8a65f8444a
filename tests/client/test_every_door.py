"""A store's URL and a switch mean the same at every door."""

import json
import subprocess
import sys

import pytest

from memory_protocol import Memory, open_provider
from memory_protocol._client.resolver import anchored, local_path
from memory_protocol.errors import InvalidArgument


def memp(*arguments, input=""):
    command = [sys.executable, "-m", "memory_protocol", *arguments]
    return subprocess.run(command, input=input, capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    "url",
    [
        *("{}/a b/m", "file:{}/a b/m", "FILE://{}/a%20b/m", "file://localhost{}/a%20b/m"),
        *("a b/m", "file:a b/m", "file://a b/m", "a%20b/m"),
        *("sqlite:{}/a b/m.db", "sqlite://{}/a%20b/m.db", "SQLite:a b/m.db"),
    ],
)
def test_the_resolver_and_the_store_agree_on_the_place(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = url.format(tmp_path)
    with Memory.open(url, project="app") as memory:
        memory.record("Deploy on Tuesdays.", type="project")
        assert local_path(url) in memory.provider.store.places().values()
    elsewhere = anchored(url)
    monkeypatch.chdir("/")
    with Memory.open(elsewhere, project="app") as memory:
        assert [record.content for record in memory.list()] == ["Deploy on Tuesdays."]


def test_the_hook_and_the_installer_read_an_escaped_url(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    store = f"--store={(tmp_path / 'a b' / 'm').as_uri()}"
    memp("record", "Deploy on Tuesdays.", "--type=user", store)
    assert "Tuesdays" in memp("hook", store, input=json.dumps(SESSION_START)).stdout
    assert "no store" not in memp("install", "claude-code", "--dry-run", store).stderr


SESSION_START = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}


@pytest.mark.parametrize(
    ("opener", "switch"),
    [(Memory.open, "review"), (Memory.open, "undoable"), (open_provider, "review")],
)
def test_a_switch_given_as_text_is_refused(opener, switch):
    with pytest.raises(InvalidArgument, match=f"{switch} must be true or false"):
        opener("memory:", **{switch: "false"})
