"""The examples on these pages run as written. Each guide's own tests run the rest."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readmes_python(tmp_path):
    [example] = blocks("README.md", "python")
    assert "Never deploy on a Friday" in run([sys.executable, "-c", example], tmp_path)


@pytest.mark.parametrize(
    "page", ["docs/index.md", "docs/reference/recall.md", "docs/reference/python.md"]
)
def test_python_that_checks_itself(page, tmp_path):
    script = "\n".join(blocks(page, "python"))
    assert "assert " in script
    if "semantic=" in script:
        pytest.importorskip("simsimd", reason="needs the semantic extra")
    run([sys.executable, "-c", script], tmp_path)


def test_the_cognition_guides_python(tmp_path):
    opened = "from memory_protocol import Memory\nmemory = Memory.open('memory:')"
    script = "\n".join([opened, *blocks("docs/guides/cognition.md", "python")])
    assert "Seen 3 times" in run([sys.executable, "-c", script], tmp_path)


def test_the_readmes_links_lead_somewhere():
    targets = re.findall(r"\]\(([^)#]+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert targets
    assert [target for target in targets if not (ROOT / target).exists()] == []
