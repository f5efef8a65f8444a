"""What SQLite's own manual warns of, and the builds of it that users have."""

import os
import sqlite3
import subprocess
import sys
from itertools import product

import pytest

from memory_protocol import Memory
from memory_protocol.errors import FailedPrecondition

OUTLIVES_ITS_PARENTS_STORE = """
import os, sys
from memory_protocol import Memory

memory = Memory.open(sys.argv[1], project="shop")
memory.record("Before the fork.", type="user", id="parent")
closed, closing = os.pipe()
if child := os.fork():
    memory.get("parent")
    memory.close()
    os.write(closing, b".")
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
os.close(closing)
os.read(closed, 1)
memory.record("After the fork.", type="user", id="child")
memory.record("For this session.", type="user", scope="session", id="held")
os._exit(0)
"""


@pytest.fixture
def each_connection(monkeypatch):
    """Has a function set up every new connection, to stand for another build of SQLite."""
    connect = sqlite3.connect

    def use(set_up):
        def connect_and_set_up(*arguments, **options):
            set_up(connection := connect(*arguments, **options))
            return connection

        monkeypatch.setattr(sqlite3, "connect", connect_and_set_up)

    return use


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("scheme", ["sqlite", "file"])
def test_what_a_forked_worker_stores_is_kept(scheme, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMP_SESSION", "s1")
    url = f"{scheme}:{tmp_path / 'store'}"
    subprocess.run([sys.executable, "-c", OUTLIVES_ITS_PARENTS_STORE, url], check=True, timeout=60)
    with Memory.open(url, project="shop") as memory:
        assert [record.id for record in memory.list()] == ["child", "held", "parent"]


def test_erased_text_leaves_the_file_on_a_build_that_would_keep_it(each_connection, tmp_path):
    each_connection(lambda connection: connection.execute("PRAGMA secure_delete = OFF"))
    url = f"sqlite:{tmp_path / 'store'}"
    with Memory.open(url, project="shop") as memory:
        memory.record("zebra " * 5000, type="user", id="pasted")
    with Memory.open(url, project="shop") as memory:
        memory.delete("pasted")
    assert not any(b"zebra" in file.read_bytes() for file in tmp_path.iterdir())


def test_no_statement_needs_more_than_the_999_values_of_old_builds(each_connection, tmp_path):
    each_connection(lambda c: c.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999))
    words = [f"{''.join(letters)}𠀀" for letters in product("bcdfghklmn", repeat=3)]
    tags, ancestors = words[:64], words[64:128]
    linking = " ".join(f"[[{word}]]" for word in words)
    with Memory.open(f"sqlite:{tmp_path / 'store'}", project="shop", ancestors=ancestors) as memory:
        memory.load({"id": word, "content": word, "type": "user"} for word in words)
        memory.load(
            {"content": f"{owner} {state}", "type": "user", "scope": "session", "owner": owner}
            | state
            for owner in ancestors
            for state in ({}, {"archived": True}, {"status": "pending"})
        )
        memory.record(linking, type="user", id="hub", tags=tags)
        found = memory.recall(
            linking, tags=tags, token_budget=10**6, include_pending=True, include_archived=True
        )
        assert [record.id for record in found.records] == ["hub"]
        assert [link.target for link in memory.links("hub")] == words


def test_a_build_without_json_is_not_taken_for_a_damaged_store(monkeypatch, tmp_path):
    class WithoutJson(sqlite3.Connection):
        def execute(self, sql, *values):
            return super().execute(sql.replace("json_each", "json_each_absent"), *values)

    url, connect = f"sqlite:{tmp_path / 'store'}", sqlite3.connect
    with Memory.open(url, project="shop") as memory:
        memory.record("We deploy on Tuesdays.", type="user")
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=WithoutJson))
    with (
        Memory.open(url, project="shop") as memory,
        pytest.raises(FailedPrecondition, match="JSON"),
    ):
        memory.recall("deploy")
