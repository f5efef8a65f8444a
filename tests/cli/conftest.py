import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from memory_protocol._cli import main


class Memp:
    """Runs the command in this process."""

    def run(self, *args, input=None):
        return CliRunner().invoke(main, list(map(str, args)), input, catch_exceptions=False)

    def __call__(self, *args, **options):
        result = self.run(*args, **options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options))

    def fails(self, *args, status=1, **options):
        """The error, which must be one line with nothing on standard output."""
        result = self.run(*args, **options)
        assert (result.exit_code, result.stdout) == (status, ""), result.stderr
        [line] = result.stderr.splitlines()
        assert "unexpected" not in line.split()[:2]
        return line

    def add(self, id, text, *options):
        return self("record", text, "--type", "project", "--id", id, *options).strip()

    def ids(self, *args):
        return [record["id"] for record in self.json(*args)["records"]]


@pytest.fixture
def memp(tmp_path, tmp_path_factory, monkeypatch):
    # `status` reads the agents' settings and `install` writes them, so they must not be the user's.
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", home := str(tmp_path_factory.mktemp("user")))
    monkeypatch.setenv("USERPROFILE", home)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEMP_STORE", f"sqlite:{tmp_path / 'store.db'}")
    monkeypatch.setenv("MEMP_PROJECT", "shop")
    return Memp()


@pytest.fixture
def spawn(memp):
    """Starts the command as a process, on the same store as `memp`."""

    def start(*args, env=None, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [sys.executable, "-m", "memory_protocol", *args]
        return subprocess.Popen(command, env=os.environ | (env or {}), **streams)

    return start
