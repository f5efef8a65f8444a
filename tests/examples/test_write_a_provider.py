"""Follows the tutorial: saves each block that has a title, and runs the shell blocks in order."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from memory_protocol import Store, rules

GUIDE = (Path(__file__).parents[2] / "docs" / "guides" / "write-a-provider.md").read_text()
BLOCKS = re.findall(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', GUIDE, re.DOTALL | re.MULTILINE)


def install(folder):
    """Leave in `folder` the metadata that `pip install .` would, without needing a network."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    info = folder / f"{project['name'].replace('-', '_')}-{project['version']}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, points in project["entry-points"].items():
            print(f"[{group}]", *map(" = ".join, points.items()), sep="\n", file=file)


def follow(tmp_path, is_wanted):
    script = ""
    for language, title, code in BLOCKS:
        if title:
            (tmp_path / title).write_text(code)
        else:
            assert language == "sh"
            script += code if is_wanted(code) else ""
    install(tmp_path)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PYTHONPATH": "."},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.mark.parametrize("durably", [False, pytest.param(True, marks=pytest.mark.full)])
def test_every_block_runs(tmp_path, durably):
    slow = "duck_store" if durably else "duck_store|--durable"
    output = follow(tmp_path, lambda code: not re.search(slow, code))
    assert output.count("Deploy only from main.") == 2
    assert output.count("Certified: core") == 1 + durably


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("--only store duck_store", r"store +\d+ passed"),
        pytest.param("--strict duck_store", "Median(.|\n)+Certified: core", marks=pytest.mark.full),
    ],
)
def test_the_quick_store_certifies(tmp_path, command, verdict):
    pytest.importorskip("duckdb")
    assert re.search(verdict, follow(tmp_path, lambda code: command in code))


def test_the_tables_name_real_functions():
    first_cells = re.findall(r"^\| (`.+?) \|", GUIDE, re.MULTILINE)
    names = re.findall(r"`(\w+)`", " ".join(first_cells))
    assert names
    assert [name for name in names if not hasattr(Store, name) and name not in rules.__all__] == []
