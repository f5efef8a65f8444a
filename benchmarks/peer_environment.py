"""Makes the peers' own environment, `.venv-peers`, and prints the path of its Python."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
# LangGraph's vector index is a SQLite extension, and many builds of Python cannot load one.
SUITABLE = "import sqlite3, tomllib; sqlite3.Connection.enable_load_extension"


def peers_python() -> Path:
    folder = HERE.parent / ".venv-peers"
    python, uv = folder / "bin" / "python", [sys.executable, "-m", "uv", "-q"]
    if not python.exists():
        subprocess.run([*uv, "venv", "-p", suitable_python(), folder], check=True)
    install = ["pip", "install", "--compile-bytecode", "-p", python, "-r", HERE / "peers.txt"]
    subprocess.run([*uv, *install], check=True)
    return python


def suitable_python() -> Path:
    for python in (Path(folder, "python3") for folder in os.get_exec_path()):
        if (
            python.exists()
            and not subprocess.run([python, "-c", SUITABLE], capture_output=True).returncode
        ):
            return python
    sys.exit("the peers need a python3 on PATH, 3.11 or later, that can load SQLite extensions")


if __name__ == "__main__":
    print(peers_python())
