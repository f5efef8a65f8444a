import os
import subprocess
import sys
from pathlib import Path

import pytest

from .mock_model import MockModel
from .real_clients import CLIENTS, offline


class Person:
    """Someone with all four clients, who works in `~/shop`."""

    def __init__(self, home, model, programs):
        self.home, self.model, self.shop = home, model, self.repository(home / "shop")
        path = os.pathsep.join([programs, str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = {"HOME": str(home), "PATH": path, **offline(model.url)}
        self.clients = {name: set_up(home, model.url) for name, set_up in CLIENTS.items()}

    @staticmethod
    def repository(folder):
        subprocess.run(["git", "init", "-q", folder], check=True)
        (folder / "src").mkdir()
        return folder

    def run(self, *command, folder=None, environment=None):
        folder = folder or self.shop
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.environment | {"PWD": str(folder)} | (environment or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def memp(self, *arguments, folder=None):
        return self.run("memp", *arguments, folder=folder)

    def says(self, client, prompt, *script, resume=False, folder=None):
        """Returns the requests that the model got."""
        first, again, environment = self.clients[client]
        self.model.script, self.model.requests = list(script), []
        self.run(*(again if resume else first), prompt, folder=folder, environment=environment)
        return self.model.requests


@pytest.fixture
def person(home):
    if not (folder := os.environ.get("MEMP_TEST_CLIENTS")):
        pytest.skip("set MEMP_TEST_CLIENTS to a folder where this one's package.json is installed")
    with MockModel() as model:
        yield Person(home, model, os.path.join(folder, "node_modules", ".bin"))
        model.shutdown()
