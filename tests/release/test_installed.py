"""Installed outside the checkout, with no extra, it does the main job."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "-q"]
SERVE_AND_CALL = """
from importlib.util import find_spec
from memory_protocol import Memory, open_provider
from memory_protocol.grpc import Server
assert not any(map(find_spec, ["providers", "conformance", "pluggableharness", "numpy"]))
with Server(open_provider("sqlite:db"), "127.0.0.1:0") as server, Memory.open(server.url) as memory:
    memory.record("Yesterday we took the puppy for a walk", type="project")
    print(memory.recall("who walks the dog outside").records[0].sector)
"""

pytest.importorskip("uv", reason="needs uv: python3 run.py setup")


def run(*command, cwd=None, check=True):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


def wheel(scratch):
    run(*UV, "build", "--out-dir", scratch, ROOT)  # By way of the sdist, so that is tried too.
    return str(next(scratch.glob("*.whl")))


def git_url(scratch):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job(tmp_path, source):
    run(*UV, "venv", "-p", sys.executable, tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    run(*UV, "pip", "install", "-p", tmp_path / "env", source(tmp_path))
    shutil.copytree(ROOT / "examples" / "memory", tmp_path / "notes")

    recall = [programs / "memp", "recall", "webhooks twice", "--store", "notes", "--budget", "100"]
    recalled = json.loads(run(*recall, "--json", cwd=tmp_path).stdout)["records"]
    assert [record["id"] for record in recalled] == ["payment-webhooks"]
    assert run(programs / "python", "-c", SERVE_AND_CALL, cwd=tmp_path).stdout == "episodic\n"
    run(programs / "memp", "protos", "out", cwd=tmp_path)
    assert (tmp_path / "out" / "proto" / "memory_protocol" / "v1" / "service.proto").exists()
    assert (tmp_path / "out" / "schemas" / "openapi.json").exists()
    for extra, command in {
        "http": ["ui", "--no-open"],
        "conformance": ["certify", "memory:"],
        "postgres": ["status", "--store", "postgresql:///unused"],
    }.items():
        refusal = run(programs / "memp", *command, cwd=tmp_path, check=False)
        assert refusal.returncode
        assert f'pip install ".[{extra}]"' in refusal.stderr
        assert "Traceback" not in refusal.stderr
