"""One SQLite file among several processes: erasure, readers who may not write, and bounds."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import tracemalloc
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from random import Random

import pytest

from memory_protocol import Memory, errors
from memory_protocol.store import RECORD, Entry, Selection
from memory_providers import SqliteStore
from memory_providers._sqlite import cache, files, scrubbing
from memory_providers._sqlite.store import _has_wal_reset_race

ANSWERING = """
import os, sys
from memory_protocol import Memory

def look(memory):
    return memory.get("a").content, len(list(memory.list())), len(memory.recall("old").records)

with Memory.open("sqlite:" + sys.argv[2]) as warm:  # Imports all, while it is still allowed to.
    warm.record("old", type="user", id="a"), look(warm)
if os.geteuid() == 0 and sys.argv[3:]:
    os.setuid(65534)
with Memory.open("sqlite:" + sys.argv[1], project="p") as memory:
    for line in sys.stdin:
        print(*look(memory), flush=True)
"""


@pytest.fixture
def other_process(tmp_path):
    started = []

    def start(path, *flags):
        command = [sys.executable, "-c", ANSWERING, path, tmp_path / "warm", *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(process := subprocess.Popen(command, **pipes))

        def look():
            print(file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        return look

    yield start
    for process in started:
        process.communicate()


def bytes_of(path):
    """Another process reads them, as closing a file here would drop SQLite's locks."""
    program = "import sys; [sys.stdout.buffer.write(open(f, 'rb').read()) for f in sys.argv[1:]]"
    return subprocess.check_output([sys.executable, "-c", program, *path.parent.glob("db*")])


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="needs to act as two users")
def test_a_reader_who_may_not_write_keeps_up_with_the_owner(other_process):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        url = f"sqlite:{folder}/db"
        with Memory.open(url, project="p") as owner:
            owner.record("old", type="user", id="a")
        look = other_process(Path(folder, "db"), "as nobody")
        assert look() == "old 1 1"
        with Memory.open(url, project="p") as owner:
            owner.update("a", "new")
        assert look() == "new 1 0"
        with Memory.open(url, project="p") as owner:
            owner.load({"type": "user", "content": f"note {n} " * 20} for n in range(500))
        assert look() == "new 501 0"
        with Memory.open(url, project="p") as owner:
            owner.update("a", "old")
            assert look() == "old 501 1"
        with Memory.open(url, project="p") as owner:
            owner.update("a", "newest")
        assert look() == "newest 501 0"


def test_a_read_with_no_lock_is_made_again_if_the_owner_wrote_meanwhile(tmp_path, monkeypatch):
    SqliteStore(path := tmp_path / "db").close()
    monkeypatch.setattr(files, "is_writable", lambda path: False)
    counts = []

    def count_and_be_overtaken(connection):
        counts.append(connection.execute("SELECT count(*) FROM edits").fetchone()[0])
        if len(counts) == 1:
            with closing(sqlite3.connect(path)) as owner, owner:
                owner.execute("INSERT INTO edits VALUES (1, 1)")
        return counts[-1]

    with closing(SqliteStore(path)) as reader:
        assert reader._database.read(count_and_be_overtaken) == 1


def test_no_byte_of_an_erased_record_stays_while_another_process_has_the_file(
    tmp_path, record, other_process
):
    """Among so many, some rows have moved between pages and left a copy behind."""
    dice, path = Random(1), tmp_path / "db"
    words = [f"secret{dice.randbytes(5).hex()}" for _ in range(3000)]
    entries = [
        record(word, f'"{word}{" " * dice.randrange(400)}"', terms={word: 1}, labels=(word,))
        for word in words
    ]
    with Memory.open(f"sqlite:{path}", project="p") as memory:
        memory.record("old", type="user", id="a")
        assert other_process(path)() == "old 1 1"
        (store := memory.provider.store).insert_many(entries)
        store.remove_many(gone := dice.sample(entries, 1500))
        store.scrub("n", [entry.key for entry in gone])
        left = {piece[:10] for piece in bytes_of(path).split(b"secret")}
        assert {e.key for e in entries if e.key[6:].encode() in left} == {
            entry.key for entry in entries
        } - {entry.key for entry in gone}


def test_no_byte_of_an_erased_namespace_stays(tmp_path, record):
    with (
        closing(SqliteStore(tmp_path / "db")) as store,
        closing(SqliteStore(tmp_path / "db")) as other,
    ):
        for name in ("zebra", "kept"):
            fields = {"terms": {name: 1}, "labels": (name,), "audience": f"project:{name}"}
            store.insert_many([record(f"{name}{n}", namespace=name, **fields) for n in range(2500)])
            store.insert(Entry.of(name, "a kind that the SDK does not know", name, f'"{name}"'))
        assert other.search_text(Selection("zebra"), {"zebra": 1}).cards
        store.erase_namespace("zebra", [RECORD])
        assert b"zebra" not in bytes_of(tmp_path / "db")
        assert not other.search_text(Selection("zebra"), {"zebra": 1}).cards
        assert len(other.search_text(Selection("kept"), {"kept": 1}).cards) == 2500


def test_a_long_read_that_keeps_erased_text_is_reported(tmp_path, record, monkeypatch, caplog):
    monkeypatch.setattr(scrubbing, "_WAIT_SECONDS", 0)
    with closing(SqliteStore(tmp_path / "db")) as store:
        store.insert(entry := record("zebra"))
        with closing(sqlite3.connect(tmp_path / "db")) as backup:
            backup.execute("BEGIN").execute("SELECT * FROM entries").fetchall()
            store.remove(entry)
            store.scrub("n")
            assert "long read" in caplog.text
            assert "long read" in store.warnings("n")[0]
            with pytest.raises(errors.SourceUnavailable, match="erase again"):
                store.erase_namespace("n", [RECORD])
        store.erase_namespace("n", [RECORD])
        assert not store.warnings("n")
        assert b"zebra" not in bytes_of(tmp_path / "db")


def test_a_file_too_large_to_rewrite_at_once_is_rewritten_on_closing(tmp_path, record, monkeypatch):
    monkeypatch.setattr("memory_providers._sqlite.store.SMALL_BYTES", 1000)
    monkeypatch.setattr(scrubbing, "TINY_BYTES", 100)
    with closing(SqliteStore(path := tmp_path / "db")) as store:
        store.insert(entry := record("a", "zebra " * 100_000))
        store.remove(entry)
        store.scrub("n", ["a"])
        assert b"zebra" not in bytes_of(path)
        assert "VACUUM" in store.warnings("n")[0]
        assert path.stat().st_size > 500_000
    assert path.stat().st_size < 100_000


def test_memory_stays_bounded_however_many_namespaces_are_served(tmp_path, record, monkeypatch):
    monkeypatch.setattr(cache, "_MEGABYTE", 1000)

    def held_after_serving(numbers):
        for n in numbers:
            assert store.search_text(Selection(str(n)), {"word": 1, "absent": 1}).cards
        return tracemalloc.get_traced_memory()[0]

    with closing(SqliteStore(tmp_path / "db", durable=False)) as store:
        store.insert_many([record("a", namespace=str(n)) for n in range(2100)])
        tracemalloc.start()
        try:
            soon, later = map(held_after_serving, (range(500), range(500, 1500)))
        finally:
            tracemalloc.stop()
    assert later - soon < 100_000


def test_both_connections_ask_macos_to_flush_the_drive(tmp_path):
    with closing(SqliteStore(tmp_path / "db")) as store, store._database.writing() as writer:
        assert writer.execute("PRAGMA fullfsync").fetchone() == (1,)
        assert store._database.read(lambda c: c.execute("PRAGMA fullfsync").fetchone()) == (1,)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\team\a b.db"), "file:////nas/team/a%20b.db"),
        (PureWindowsPath(r"\\?\UNC\nas\team\a.db"), "file:////nas/team/a.db"),
        (PureWindowsPath(r"\\?\C:\a.db"), "file:///C:/a.db"),
        (PureWindowsPath(r"C:\100%\a#.db"), "file:///C:/100%25/a%23.db"),
        (PurePosixPath("/a?b/é.db"), "file:///a%3Fb/%C3%A9.db"),
    ],
)
def test_a_path_is_given_to_sqlite_with_no_host(path, uri):
    assert files.uri_of(path) == uri
    assert files.is_remote(path) == ("nas" in uri)


def test_the_race_in_older_sqlites_is_named_when_the_file_is_shared(tmp_path, monkeypatch):
    versions = [(3, 44, 5), (3, 44, 6), (3, 45, 9), (3, 50, 7), (3, 51, 2), (3, 51, 3)]
    assert list(map(_has_wal_reset_race, versions)) == [True, False] * 3
    monkeypatch.setattr("memory_providers._sqlite.store.sqlite_version_info", versions[0])
    with (
        closing(SqliteStore(tmp_path / "db")) as first,
        closing(SqliteStore(tmp_path / "db")) as second,
    ):
        assert not first.warnings("n")
        assert "3.51.3" in second.warnings("n")[0]
