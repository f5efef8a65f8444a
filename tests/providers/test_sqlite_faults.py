"""Each fault gives a clear error, and leaves the data as it was."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from memory_protocol import Memory, errors


def filled(path):
    with Memory.open(f"sqlite:{path}", project="p") as memory:
        memory.load({"type": "user", "content": f"note {n} " * 20} for n in range(200))
    return path


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def assert_refused_untouched(path, error, words):
    before = path.read_bytes()
    with pytest.raises(error, match=words), Memory.open(f"sqlite:{path}", project="p") as memory:  # noqa: PT012
        list(memory.list())
        memory.record("x", type="user")
    assert path.read_bytes() == before


def test_it_is_durable_by_default(tmp_path):
    with Memory.open(f"sqlite:{tmp_path}/db") as memory:
        with memory.provider.store._database.writing() as connection:
            assert connection.execute("PRAGMA synchronous").fetchone() == (2,)
        assert execute(tmp_path / "db", "PRAGMA journal_mode") == [("wal",)]


def test_another_programs_database(tmp_path):
    execute(tmp_path / "db", "CREATE TABLE entries (theirs)")
    assert_refused_untouched(tmp_path / "db", errors.FailedPrecondition, "another program")


def test_a_newer_format(tmp_path):
    execute(path := filled(tmp_path / "db"), "PRAGMA user_version = 99")
    assert_refused_untouched(path, errors.FailedPrecondition, "format 99.*upgrade")


@pytest.mark.parametrize("content", [b"x", b"my notes\n" * 500], ids=["one byte", "text"])
def test_a_file_that_is_no_database(tmp_path, content):
    (tmp_path / "db").write_bytes(content)
    assert_refused_untouched(tmp_path / "db", errors.StoreDamaged, "not a SQLite database")


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data[:8192] + b"\xa5" * (len(data) - 8192), id="overwritten"),
        pytest.param(lambda data: data.replace(b'"content"', b"'content'"), id="garbled bodies"),
        pytest.param(lambda data: data.replace(b'"canonical"', b"'canonical'"), id="garbled cards"),
    ],
)
def test_a_damaged_database(tmp_path, damage):
    path = filled(tmp_path / "db")
    path.write_bytes(damage(path.read_bytes()))
    assert_refused_untouched(path, errors.StoreDamaged, "backup")


def run(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


READ_ONLY = """
import os, sys
from memory_protocol import Memory, errors
with Memory.open("sqlite:" + sys.argv[2]) as warm:  # Imports all, while it is still allowed to.
    warm.recall(warm.record("note", type="user").id), list(warm.list())
if os.geteuid() == 0:
    os.setuid(65534)
with Memory.open("sqlite:" + sys.argv[1], project="p") as memory:
    try:
        memory.record("x", type="user")
    except errors.FailedPrecondition as error:
        print(error, len(list(memory.list())))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_store_can_be_read_but_refuses_a_write(tmp_path):
    with tempfile.TemporaryDirectory() as folder:
        filled(path := Path(folder, "db")).chmod(0o444)
        path.parent.chmod(0o555)
        output = run(READ_ONLY, path, tmp_path / "warm")
    assert "read-only" in output
    assert output.endswith(" 200\n")


FULL_DISK = """
import resource, sys
from memory_protocol import Memory, errors
_, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
with Memory.open("sqlite:" + sys.argv[1], project="p") as memory:
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, unlimited))
    try:
        for n in range(1000):
            memory.record("large " * 5000, type="project")
    except errors.SourceUnavailable as error:
        print(n, error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    memory.record("room again", type="project")
"""


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
def test_a_full_disk(tmp_path):
    acknowledged, message = run(FULL_DISK, path := filled(tmp_path / "db")).split(" ", 1)
    assert "full" in message
    with Memory.open(f"sqlite:{path}", project="p") as memory:
        assert len(list(memory.list())) == 200 + int(acknowledged) + 1
    assert execute(path, "PRAGMA integrity_check") == [("ok",)]
