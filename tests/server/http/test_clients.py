"""The TypeScript client and the Java example, against a real server."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def run(*command, cwd=None, **environment):
    if not (program := shutil.which(command[0])):
        pytest.skip(f"{command[0]} is not on PATH")
    return subprocess.run(
        [program, *command[1:]],
        cwd=cwd,
        env=os.environ | environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def test_typescript(serve, tmp_path):
    api = serve(tokens=True)
    built = shutil.ignore_patterns("node_modules", "dist", "package-lock.json")
    folder = shutil.copytree(ROOT / "clients" / "typescript", tmp_path / "client", ignore=built)
    install = "npm install --ignore-scripts --no-audit --no-fund --prefer-offline --fetch-retries=0"
    if (installed := run(*install.split(), cwd=folder)).returncode:
        assert re.search("ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ETIMEDOUT", installed.stdout)
        pytest.skip("npm cannot reach its registry for the typescript package")
    for command in (
        "npm run build",
        "npm exec -- tsc --noEmit --strict --skipLibCheck --module nodenext test/types.ts",
        "node --test test/client.test.mjs",
    ):
        done = run(*command.split(), cwd=folder, MEMP_URL=api.url, MEMP_TOKEN=api.token)
        assert done.returncode == 0, done.stdout
    assert len(api.call("list_records", caller={"project": "wiki"})["records"]) == 3


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK, 17 or later")
def test_java(serve):
    api = serve(tokens=True)
    done = run("java", ROOT / "examples/java/MemoryExample.java", api.url, MEMP_TOKEN=api.token)
    assert done.returncode == 0, done.stdout
    printed = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    (recalled,) = json.loads(printed["recalled"])["records"]
    assert recalled["content"] == 'Release with "mvn deploy",\nnever on Fridays.'
    assert json.loads(printed["deleted"]) == {"deleted": True}
    assert api.call("get_status")["records"] == 0
