"""What was certified against the first release stays certified."""

import os
import shutil
import subprocess
import sys

import pytest
from specimens import certified, unusual

from memory_conformance import Outcome, Verdict, certify

FIRST_LEVELS = {"core", "caller", "namespace", "search", "safe_writes", "transfer", "links"}
FIRST_LEVELS |= {"history", "details", "cognition"}
SERVE = """
import os, memory_protocol as sdk, memory_protocol.grpc
assert sdk.__file__.startswith(os.getcwd())
sdk.grpc.serve(sdk.open_provider("memory:"), "127.0.0.1:" + os.environ["PORT"], tokens=False)
"""


def test_its_server_is_certified(release, monkeypatch):
    monkeypatch.chdir(release)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", "providers"]))
    (release / "serve.py").write_text(SERVE)
    report = certify(f"exec:'{sys.executable}' serve.py", strict=True, seed=0)
    assert [(r.requirement, r.message) for r in report.having(Outcome.FAILED)] == []
    assert (report.verdict, set(report.levels)) == (Verdict.CERTIFIED, FIRST_LEVELS)


@pytest.mark.parametrize("only", ["store,time", pytest.param("", marks=pytest.mark.full)])
def test_its_sqlite_store_is_certified_under_this_sdk(release, only):
    shutil.rmtree(release / "memory_protocol")
    check = "import memory_providers as p, os; assert p.__file__.startswith(os.getcwd())"
    environment = os.environ | {"PYTHONPATH": str(release / "providers")}
    command = ["-m", "memory_protocol", "certify", "sqlite:db", "--strict", "--only", only]
    for arguments in (["-c", check], [*command, "--seed", "0"]):
        run = subprocess.run([sys.executable, *arguments], cwd=release, env=environment)
        assert run.returncode == 0


def test_declaring_every_extension_names_only_those_that_it_knew():
    report = certified(unusual.DeclaresEverythingOfTheFirstRelease(), only=["time", "links"])
    assert {(r.part, r.outcome) for r in report.results} == {
        ("time", "skipped"),
        ("links", "passed"),
    }
