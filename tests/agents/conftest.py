import json
import os
import subprocess
import sys

import pytest

from memory_protocol import Memory, StoreProvider
from memory_protocol.grpc import Server
from memory_protocol.model import Capabilities
from memory_providers import InMemoryStore

THEIR_VARIABLES = ("CLAUDE", "CODEX", "GEMINI", "OPENCODE", "XDG_")
MEMP = [sys.executable, "-m", "memory_protocol"]


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's own agent or its settings."""
    folder = tmp_path_factory.mktemp("user")
    for name in [name for name in os.environ if name.startswith(THEIR_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture
def store(tmp_path, monkeypatch, memp_home):
    """The folder that every door opens, as a person in the project `shop` sees it."""
    monkeypatch.setenv("MEMP_STORE", str(tmp_path / "notes"))
    monkeypatch.setenv("MEMP_PROJECT", "shop")
    with Memory.open(writer="cli") as memory:
        yield memory


@pytest.fixture
def memp():
    def run(*arguments, stdin=b"", python=MEMP):
        return subprocess.run([*python, *arguments], input=stdin, capture_output=True, timeout=120)

    return run


@pytest.fixture
def hook(memp):
    """Runs the hook as the host does, and returns its reply."""

    def run(prompt=None, *flags, python=MEMP, **event):
        name = "SessionStart" if prompt is None else "UserPromptSubmit"
        event = {"hook_event_name": name, "session_id": "one", "prompt": prompt} | event
        stdin = json.dumps(event).encode()
        done = memp("hook", "--deadline=60", *flags, stdin=stdin, python=python)
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    return run


class CoreOnly(StoreProvider):
    def get_capabilities(self):
        return Capabilities()


@pytest.fixture
def core_only(monkeypatch, memp_home):
    """A gRPC server that has no extensions, as `MEMP_STORE`."""
    with Server(CoreOnly(InMemoryStore()), "127.0.0.1:0") as server:
        monkeypatch.setenv("MEMP_STORE", server.url)
        with Memory.open() as memory:
            yield memory


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Makes `MEMP_STORE` a factory that runs some code, and then opens an empty store."""

    def install(code):
        source = f"from memory_providers import InMemoryStore\ndef make():\n    {code}\n"
        (tmp_path / "odd_store.py").write_text(source + "    return InMemoryStore()\n")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setenv("MEMP_STORE", "odd_store:make")

    return install
