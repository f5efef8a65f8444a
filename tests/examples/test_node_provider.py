import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "node_provider"


def test_it_certifies_strictly():
    for program in ("node", "npm"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")
    if subprocess.run(["npm", "ls"], cwd=EXAMPLE, capture_output=True).returncode:
        install = ["npm", "install", "--no-package-lock", "--ignore-scripts", "--no-audit"]
        subprocess.run(install, cwd=EXAMPLE, check=True)
    command = [Path(sys.executable).with_name("memp"), "certify", "--strict", "--"]
    run = subprocess.run([*command, "node", EXAMPLE / "server.js"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "Certified: core" in run.stdout
