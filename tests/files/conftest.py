import shutil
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
