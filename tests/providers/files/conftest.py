import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack, closing

import pytest

from memory_protocol import Memory
from memory_protocol.store import cache_dir
from memory_providers import FileStore


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "notes"


@pytest.fixture
def open_memory(folder, clock):
    with ExitStack() as stack:

        def open_memory(path=folder, **options):
            options = {"project": "shop", "session": "s1", "clock": clock} | options
            return stack.enter_context(Memory.open(f"file:{path}", **options))

        yield open_memory


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def without_cache(open_memory):
    """Opens the folder again with the cache deleted."""

    def reopen(**options):
        shutil.rmtree(cache_dir())
        return open_memory(**options)

    return reopen


@pytest.fixture
def put(folder):
    def put(path, data):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)
        return folder / path

    return put


@pytest.fixture
def read(put, memory):
    """Saves a file and returns its record."""
    return lambda data, name="note.md": memory.get(put(name, data).stem)


@pytest.fixture
def store(folder):
    with closing(FileStore(folder)) as store:
        yield store


@pytest.fixture
def warnings(store):
    def warnings():
        store.refresh("default")
        return list(store.warnings("default"))

    return warnings


@pytest.fixture
def snapshot():
    """Every name, byte and modification time under a folder."""
    return lambda root: {
        path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (root, *root.rglob("*"))
    }


@pytest.fixture
def git():
    if not shutil.which("git"):
        pytest.skip("needs git")

    def git(directory, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-C", directory, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return git


@pytest.fixture
def spawn(folder):
    """Starts a process that runs some code with `memory` open on the folder."""

    def spawn(code, **options):
        opening = "import os, sys\nfrom memory_protocol import Memory\n"
        opening += "memory = Memory.open(sys.argv[1], project='shop', session='s1')\n"
        command = [sys.executable, "-c", opening + textwrap.dedent(code), str(folder)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)

    return spawn
