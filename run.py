#!/usr/bin/env python3
"""Runs the project in an environment of its own, `.venv`, which it makes on first use.

python3 run.py demo [QUERY]     a budgeted recall over examples/memory
python3 run.py test [ARGS]      the tests; ARGS go to pytest
python3 run.py memp [ARGS]      any memp command
python3 run.py setup            everything that development needs
"""

import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PACKAGES = ("memory_protocol", "providers", "conformance")
DEMO_QUERY = "why do payment webhooks arrive twice?"


def install(*groups: str) -> None:
    """Install the project and, with any of these dependency groups, all its extras."""
    import tomllib

    project, pins = (ROOT / name for name in ("pyproject.toml", "constraints.txt"))
    digest = hashlib.sha256(project.read_bytes() + pins.read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{name}" for name in ("base", *groups)]
    if all(stamp.exists() and stamp.read_text() == digest for stamp in stamps):
        return
    print(f"Setting up {VENV} (once)...", file=sys.stderr)
    if not PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    listed = tomllib.loads(project.read_text(encoding="utf-8"))["dependency-groups"]
    wanted = [".[all]" if groups else ".", *(name for group in groups for name in listed[group])]
    pip = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "-c", pins.name, "-e", *wanted], cwd=ROOT, check=True, stdout=sys.stderr)
    # pip compiles what it copies but not an editable project, and a hook must start quickly.
    subprocess.run([PYTHON, "-m", "compileall", "-q", *PACKAGES], cwd=ROOT, check=True)
    for stamp in stamps:
        stamp.write_text(digest)


def main(command: str = "", *arguments: str) -> int:
    memp = [PYTHON, "-m", "memory_protocol"]
    if command == "demo":
        install()
        recall = ["recall", *(arguments or [DEMO_QUERY]), "--store=examples/memory", "--budget=200"]
        print(f"$ memp {shlex.join(recall)}\n", flush=True)
        return subprocess.call([*memp, *recall], cwd=ROOT)
    if command == "memp":
        install()
        return subprocess.call([*memp, *arguments])
    if command == "test":
        install("test")
        path = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
        pytest = [PYTHON, "-m", "pytest", "-q", "-n", "auto", "--dist", "loadfile", *arguments]
        return subprocess.call(pytest, cwd=ROOT, env=os.environ | {"PATH": path})
    if command == "setup":
        install("test", "integration", "lint", "docs")
        return 0
    print(__doc__, file=sys.stderr)
    return 0 if command in ("-h", "--help") else 2


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("memory-protocol needs Python 3.11 or later")
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit(f"Set-up failed, as shown above. Mend that, delete {VENV}, and run this again.")
    except KeyboardInterrupt:
        sys.exit(130)
