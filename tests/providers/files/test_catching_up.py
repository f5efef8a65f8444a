"""After a kill, the next call finishes what was begun, and reads only what was touched."""

import json
import os
import shutil
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest

from memory_protocol import Memory
from memory_protocol.store import Entry, cache_dir, data_dir
from memory_providers import FileStore, SqliteStore
from memory_providers._files import _intake
from memory_providers._files._folder import Folder, digest_of

NOTE = "---\ntype: project\n---\n{}\n"


class Killed(BaseException):
    pass


@pytest.fixture
def killed_at(monkeypatch):
    """Runs `act`, with every write to a file or a database failing from the nth on."""

    def killed_at(step, act):
        steps = count()

        def counted(function):
            def write(*arguments, **options):
                if next(steps) >= step:
                    raise Killed
                return function(*arguments, **options)

            return write

        with monkeypatch.context() as patch, suppress(Killed):
            for name in ("insert_many", "replace_many", "remove_many"):
                patch.setattr(SqliteStore, name, counted(getattr(SqliteStore, name)))
            for name in ("create", "overwrite", "delete"):
                patch.setattr(Folder, name, counted(getattr(Folder, name)))
            act()
            return False
        return True

    return killed_at


@pytest.fixture
def parsed(monkeypatch):
    paths, sources_in = set(), _intake.sources_in
    spy = lambda folder, path, file: paths.add(path) or sources_in(folder, path, file)  # noqa: E731
    monkeypatch.setattr(_intake, "sources_in", spy)
    return paths


ACTS = {
    "record": lambda memory: memory.record("New.", type="project", id="new"),
    "update": lambda memory: memory.update("a", "Two."),
    "delete": lambda memory: memory.delete("a"),
    "undo": lambda memory: memory.undo("b"),
    "approve": lambda memory: memory.approve("pending"),
}


@pytest.mark.parametrize(
    "act",
    ["delete", *(pytest.param(act, marks=pytest.mark.full) for act in ACTS if act != "delete")],
)
def test_a_killed_write_is_whole_or_absent(open_memory, tmp_path, killed_at, parsed, act):
    def state(memory):
        records = [(r.id, r.content, r.status, bool(r.usage)) for r in memory.list()]
        return records, (folder / "MEMORY.md").read_text("utf-8")

    states = []
    for step in count():
        with open_memory(folder := tmp_path / str(step), undoable=True) as memory:
            for id in ("a", "b", "bystander"):
                memory.reinforce(memory.record(id, type="project", id=id).id)
            memory.delete("b")
            Memory(memory.provider, memory.caller, review=True).record(
                "P.", type="user", id="pending"
            )
            before = state(memory)
            parsed.clear()
            was_killed = killed_at(step, lambda: ACTS[act](memory))
        with open_memory(folder) as memory:
            states.append(state(memory))
        assert "bystander.md" not in parsed
        if not was_killed:
            break
    print(step, "steps")
    assert states[0] == before != states[-1]
    assert all(state in (before, states[-1]) for state in states)


@pytest.mark.full
def test_a_kill_while_ids_change_hands_loses_nothing(open_memory, tmp_path, killed_at):
    for step in count():
        (folder := tmp_path / str(step) / "notes").joinpath("b").mkdir(parents=True)
        (folder / "b/x.md").write_text(NOTE.format("B."))
        (folder / "x.md").write_text(NOTE.format("Top."))
        with open_memory(folder, undoable=True) as memory:
            memory.adjust("x", archived=True)
            memory.update(memory.reinforce("b--x").id, "B, updated.")
            (folder / "x.md").unlink()
            was_killed = killed_at(step, lambda: list(memory.list()))
        with open_memory(folder) as memory:
            assert [(r.id, bool(r.usage), r.archived) for r in memory.list()] == [
                ("x", True, False)
            ]
            (folder / "x.md").write_text(NOTE.format("Top."))
            assert [(bool(r.usage), r.archived) for r in memory.list()] == [
                (True, False),
                (False, True),
            ]
            assert sorted(change.record_id for change in memory.changes()) == ["b--x", "x"]
        if not was_killed:
            break
    assert step > 10


def test_ids_that_format_1_gave_out_still_find_their_records(open_memory, folder, put, killed_at):
    """There `b/x.md` came first and had `x`. The database is written as that release wrote it."""
    for path in ("a/x.md", "b/x.md"):
        put(path, NOTE.format(path))
    database = Path(FileStore(folder).places()["database"])
    old_cache = cache_dir() / "folders" / f"{database.parent.name}.1.db"
    used = {"strength": 1.0, "used_at": "2026-03-01T00:00:00+00:00", "count": 3}
    text = digest_of(json.dumps(["b/x.md", "", ""]).encode())
    note = {"of": "project project", "text": text, "facts": {"archived": True, "usage": used}}
    for step in count():
        for place in (data_dir() / "folders", cache_dir()):
            shutil.rmtree(place, ignore_errors=True)
        for path in (database, old_cache):
            path.parent.mkdir(parents=True)
        old_cache.touch()
        with closing(SqliteStore(database)) as ledger:
            ledger.insert(Entry.of("", "folder", "displaced", '{"a/x.md":"a--x"}'))
            ledger.insert(Entry.of("", "note", "x", json.dumps(note)))
        with open_memory() as memory:
            was_killed = killed_at(step, lambda: list(memory.list()))
        with open_memory() as memory:
            first, second = memory.get("x"), memory.get("a--x")
        assert (first.id, first.content, first.archived, first.usage.count) == (
            "b--x",
            "b/x.md",
            True,
            3,
        )
        assert (second.content, second.usage, old_cache.exists()) == ("a/x.md", None, False)
        if not was_killed:
            break


def test_a_date_typed_ahead_ages_from_the_time_of_its_file(memory, put, without_cache):
    path = put("a.md", "---\ncreated: 2962-01-01\n---\nText.")
    os.utime(path, (1e9, 1e9))
    assert memory.get("a").salience < 0.5
    path.touch()
    assert without_cache().get("a").aged_from == datetime.fromtimestamp(1e9, UTC)


def test_macos_gives_a_folder_one_database_however_it_is_spelled(tmp_path, monkeypatch):
    def as_on_disk(descriptor, command, buffer):
        path = os.readlink(f"/proc/self/fd/{descriptor}")
        return os.fsencode(path.replace("NOTES", "Notes")).ljust(len(buffer), b"\0")

    if sys.platform == "linux":
        import fcntl

        for name in ("Notes", "NOTES"):
            (tmp_path / name).mkdir()
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(fcntl, "F_GETPATH", 50, raising=False)
        monkeypatch.setattr(fcntl, "fcntl", as_on_disk)
    (tmp_path / "Notes").mkdir(exist_ok=True)
    assert FileStore(tmp_path / "NOTES/new").places() == FileStore(tmp_path / "Notes/new").places()
