"""Format 1 becomes format 2 in one step that nothing can spoil, and is readable until it does."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from memory_protocol import Caller, Memory, StoreProvider, errors
from memory_protocol.store import Entry, Selection, decode_record, encode_record, policy_of
from memory_providers import InMemoryStore, PostgresStore, SqliteStore

SAMPLES = Path(__file__).parent / "format-1"
CALLER = {"project": "shop", "session": "s1"}


@pytest.fixture
def path(tmp_path):
    return shutil.copy(SAMPLES / "sqlite.db", tmp_path / "db")


@pytest.fixture
def postgres(new_database, sql):
    sql(url := new_database(), (SAMPLES / "postgres.sql").read_text(encoding="utf-8"))
    return url


@pytest.fixture
def another_tokenizer(monkeypatch):
    """Whatever the samples' words, every card and every query now differs from format 1's."""
    from memory_protocol.store import _card

    terms = _card.index_terms
    monkeypatch.setattr(_card, "index_terms", lambda *given: [f"~{t}" for t in terms(*given)])


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()


def assert_indexed_anew(store):
    entries, policy = store.scan(Selection("default")), policy_of(store, "default")
    assert len(entries) > 8
    for entry in entries:
        assert entry.card == encode_record(decode_record(entry), "default", policy).card
        term = next(iter(entry.card.terms))
        assert entry.card in store.search_text(Selection("default"), {term: 1}).cards
        assert not store.search_text(Selection("default"), {term[1:]: 1}).cards
    assert store.count(Selection("default")) == len(entries)


def test_sqlite_is_indexed_anew_once_by_many_openers(path, another_tokenizer):
    with ThreadPoolExecutor(4) as threads:
        for store in list(threads.map(SqliteStore, [path] * 4)):
            with closing(store):
                assert_indexed_anew(store)
    assert dump(path)[1] == (2,)


def test_postgresql_is_indexed_anew(postgres, another_tokenizer):
    with closing(PostgresStore(postgres)) as store:
        assert_indexed_anew(store)


def test_any_other_store_is_indexed_anew_by_its_first_request(another_tokenizer):
    store = InMemoryStore()
    store.insert_many([*map(Entry.loads, (SAMPLES / "entries.jsonl").read_bytes().splitlines())])
    Memory(StoreProvider(store), Caller(**CALLER)).status()
    assert_indexed_anew(store)


def test_an_unreadable_record_holds_no_other_back(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE entries SET body = '{' WHERE key = 'old'")
    with Memory.open(f"sqlite:{path}", **CALLER) as memory:
        assert memory.get("role").id == "role"
        with pytest.raises(errors.StoreDamaged, match="'old'"):
            memory.get("old")


KILLED_AT_EACH_STATEMENT = """
import itertools, os, signal, sqlite3, sys
from memory_providers import SqliteStore

def connect(*arguments, connect=sqlite3.connect, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(trace)
    return connection

def trace(statement):
    if statement == "BEGIN IMMEDIATE" or seen:
        seen.append(statement)
    if len(seen) > fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sqlite3.connect = connect
for fatal in itertools.count(0, int(sys.argv[2])):
    if not (child := os.fork()):
        seen = []
        SqliteStore(sys.argv[1])
        os._exit(0)
    if os.waitpid(child, 0)[1] == 0:
        sys.exit(print(fatal))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("step", [9, pytest.param(1, marks=pytest.mark.full)])
def test_kills_do_not_spoil_sqlites_migration(path, tmp_path, step):
    SqliteStore(calm := shutil.copy(path, tmp_path / "calm")).close()
    command = [sys.executable, "-c", KILLED_AT_EACH_STATEMENT, path, str(step)]
    assert int(subprocess.run(command, capture_output=True, check=True).stdout) > 80
    assert dump(path) == dump(calm)


def test_a_kill_does_not_spoil_postgresqls_migration(postgres, sql, monkeypatch):
    from memory_providers._postgres import writes

    def replace_and_die(run, changes, replace=writes.replace):
        replace(run, changes)
        run("SELECT pg_terminate_backend(pg_backend_pid())", [])

    tables = [f"SELECT * FROM memp.{name}" for name in ("format", "entries", "postings", "tallies")]
    before = [sql(postgres, table) for table in tables]
    monkeypatch.setattr(writes, "replace", replace_and_die)
    with pytest.raises(errors.SourceUnavailable):
        PostgresStore(postgres)
    assert [sql(postgres, table) for table in tables] == before


def test_a_format_1_session_that_is_still_open_cannot_write(path, postgres, psycopg):
    with closing(sqlite3.connect(path)) as earlier:
        earlier.execute("SELECT * FROM progress").fetchall()
        SqliteStore(path).close()
        with pytest.raises(sqlite3.OperationalError, match="upgrade memp"):
            earlier.execute("SELECT * FROM progress")
    with psycopg.connect(postgres, autocommit=True) as earlier:
        earlier.execute("SET plan_cache_mode = force_generic_plan")
        PostgresStore(postgres).close()
        with pytest.raises(psycopg.Error, match="upgrade memory-protocol"):
            earlier.execute("DELETE FROM memp.entries")


READ_ONLY = """
import json, os, sys
from memory_protocol import Memory, errors

def look(url):
    with Memory.open(url, project="shop", session="s1") as memory:
        seen = [r.id for r in memory.recall("测试").records], memory.status().records
        try:
            memory.record("x", type="user")
        except errors.FailedPrecondition as error:
            print(json.dumps([*seen, str(error)]))

look(sys.argv[2])  # Imports all, while it is still allowed to.
if os.geteuid() == 0:
    os.setuid(65534)
look(sys.argv[1])
"""


def read_only(url, path):
    command = [sys.executable, "-c", READ_ONLY, url, f"sqlite:{path}"]
    found, records, refusal = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert found == ["api-v2", "role"]
    assert records > 8
    assert "read-only" in refusal


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("folder_mode", [0o555, 0o777], ids=oct)
def test_an_unwritable_sqlite_file_in_format_1_is_read(path, folder_mode):
    with tempfile.TemporaryDirectory() as folder:
        (sealed := shutil.copy(path, Path(folder, "db"))).chmod(0o444)
        os.chmod(folder, folder_mode)
        read_only(f"sqlite:{sealed}", path)
        assert sealed.read_bytes() == (SAMPLES / "sqlite.db").read_bytes()
        assert os.listdir(folder) == ["db"]


def test_a_read_only_postgresql_in_format_1_is_read(postgres, sql):
    url = f"{postgres}?options=-cdefault_transaction_read_only%3Don"
    with Memory.open(url, **CALLER) as memory:
        assert [record.id for record in memory.recall("测试").records] == ["api-v2", "role"]
        assert memory.recall().records[0].id == "role"
        assert "format 1" in memory.status().warnings[0]
        with pytest.raises(errors.FailedPrecondition, match="read-only"):
            memory.record("x", type="user")
    assert sql(postgres, "SELECT version FROM memp.format") == [(1,)]
