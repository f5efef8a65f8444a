"""The first release's own code, against today's databases and today's server."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_protocol import open_provider
from memory_protocol.grpc import Server

SAMPLES = Path(__file__).parent / "format-2"
RECORD = ("record", "Deploy only from main.", "--type", "feedback", "--id", "deploys")


@pytest.fixture
def old_memp(release):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "memory_protocol", *arguments],
            cwd=release,
            env=os.environ | {"PYTHONPATH": str(release / "providers")},
            capture_output=True,
            text=True,
        )

    return run


def assert_refused(run):
    assert (run.returncode, run.stdout) == (1, "")
    assert "is in format 2" in run.stderr
    assert "upgrade memory-protocol" in run.stderr


@pytest.mark.parametrize("store", ["sqlite:{}/sqlite.db", "{}/home/memory"])
def test_it_refuses_a_migrated_file_and_changes_no_byte(old_memp, store, tmp_path, monkeypatch):
    samples = shutil.copytree(SAMPLES, tmp_path / "samples")
    monkeypatch.setenv("MEMP_HOME", str(samples / "home"))
    assert_refused(old_memp(*RECORD, "--store", store.format(samples)))
    for original in filter(Path.is_file, SAMPLES.rglob("*")):
        assert (samples / original.relative_to(SAMPLES)).read_bytes() == original.read_bytes()
    assert not list(samples.rglob("deploys.md"))


def test_it_refuses_a_migrated_postgresql_and_changes_no_row(old_memp, new_database, sql):
    sql(url := new_database(), (SAMPLES / "postgres.sql").read_text(encoding="utf-8"))
    before = sql(url, "SELECT * FROM memp.entries")
    assert_refused(old_memp(*RECORD, "--store", url))
    assert sql(url, "SELECT * FROM memp.entries") == before


def test_its_grpc_client_uses_todays_server(old_memp):
    with open_provider("memory:") as provider, Server(provider, "127.0.0.1:0") as server:
        store = ("--store", f"grpc://{server.address}")
        assert old_memp(*RECORD, *store).stdout == "deploys\n"
        assert "Deploy only from main." in old_memp("recall", "how do we deploy?", *store).stdout
        assert old_memp("delete", "deploys", *store).returncode == 0
        assert "Deploy" not in old_memp("list", *store).stdout
