"""Full disks, read-only folders, damaged databases and crashes."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memory_protocol.errors import FailedPrecondition, SourceUnavailable, StoreDamaged
from memory_protocol.store import cache_dir

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and modes")


def contents(memory):
    return {record.id: record.content for record in memory.list()}


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def filled(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(2 << 20))
    yield
    (disk / "filler").unlink()


def test_a_file_size_limit_fails_the_write_and_loses_nothing(memory, spawn, folder):
    memory.record("Kept.", type="project", id="x")
    process = spawn("""
        import resource
        from memory_protocol.errors import SourceUnavailable
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
        text = "word " * 200_000
        for write in (lambda: memory.update("x", text), lambda: memory.record(text, type="user")):
            try:
                write()
            except SourceUnavailable as error:
                print(error)
    """)
    assert process.communicate()[0].count("the disk is full") == 2
    assert contents(memory) == {"x": "Kept."}
    assert sorted(path.name for path in folder.iterdir()) == ["MEMORY.md", "x.md"]


def test_a_full_disk_fails_the_write_and_loses_nothing(open_memory, small_disk):
    memory = open_memory(small_disk / "notes")
    memory.record("Kept.", type="project", id="x")
    with filled(small_disk):
        for write in (lambda: memory.update("x", "No."), lambda: memory.record("No.", type="user")):
            with pytest.raises(SourceUnavailable, match="disk is full"):
                write()
        assert contents(memory) == {"x": "Kept."}
    memory.update("x", "Room again.")
    assert contents(memory) == {"x": "Room again."}


def test_a_folder_can_be_read_when_the_home_disk_is_full(
    open_memory, small_disk, put, monkeypatch, caplog
):
    monkeypatch.setenv("MEMP_HOME", str(small_disk))
    put("a.md", "Apples.")
    with filled(small_disk):
        memory = open_memory()
        with pytest.raises(SourceUnavailable, match="full"):
            memory.record("No.", type="project", scope="session")
        assert contents(memory) == {"a": "Apples."}
        assert "kept in memory" in caplog.text
    memory.record("Pears.", type="project", scope="session", id="b")
    assert contents(open_memory()) == {"a": "Apples.", "b": "Pears."}


def test_a_write_after_the_home_was_removed_is_not_lost(memory, open_memory, memp_home):
    memory.record("Apples.", type="project", scope="session", id="a")
    shutil.rmtree(memp_home)
    memory.record("Pears.", type="project", scope="session", id="b")
    assert contents(open_memory()) == {"b": "Pears."}


def test_a_folder_can_be_read_and_written_when_there_can_be_no_home(
    open_memory, put, monkeypatch, tmp_path
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MEMP_HOME", str(tmp_path / "file" / "home"))
    put("a.md", "Apples.")
    memory = open_memory()
    memory.record("Pears.", type="project", id="b")
    with pytest.raises(FailedPrecondition, match="cannot write"):
        memory.record("Plums.", type="project", scope="session")
    assert contents(memory) == {"a": "Apples.", "b": "Pears."}


def without_privileges():
    """For a child process: have permissions bind root too, by dropping its capabilities."""
    if os.geteuid() == 0:
        import ctypes

        drop_from_bounding_set, dac_override, dac_read_search = 24, 1, 2
        for capability in (dac_override, dac_read_search):
            assert ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0) == 0


def test_a_read_only_folder_can_be_read_and_refuses_writes(put, spawn, folder, snapshot):
    put("x.md", "Kept.")
    put("locked/y.md", "Hidden.").parent.chmod(0)
    folder.chmod(0o555)
    code = """
        from memory_protocol.errors import FailedPrecondition
        print([record.content for record in memory.list()], *memory.status().warnings)
        for write in (
            lambda: memory.record("No.", type="user"),
            lambda: memory.update("x", "No."),
            lambda: memory.delete("x"),
        ):
            try:
                write()
            except FailedPrecondition as error:
                print(error)
        print(memory.reinforce("x").content)
    """
    before = snapshot(folder)
    output = spawn(code, preexec_fn=without_privileges).communicate()[0]
    assert snapshot(folder) == before
    for path in (folder, folder / "locked"):
        path.chmod(0o755)
    assert output.startswith("['Kept.']")
    assert "locked was skipped" in output
    assert output.count("permission denied") == 3
    assert output.endswith("Kept.\n")


def overwrite(path):
    for part in path.parent.glob(f"{path.name}*"):
        if not part.name.endswith("-shm"):
            with part.open("r+b") as file:
                file.write(b"\xa5" * part.stat().st_size)


def garble_a_record(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE entries SET body = replace(body, 'Apples', 'Applez')")


def make_newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


@pytest.mark.parametrize("while_open", [False, True])
@pytest.mark.parametrize(
    "damage", [overwrite, garble_a_record, make_newer, lambda _: shutil.rmtree(cache_dir())]
)
def test_a_damaged_cache_is_rebuilt(open_memory, store, put, caplog, damage, while_open):
    memory = open_memory()
    memory.record("Apples.", type="project", id="a")
    memory.record("Pears.", type="project", id="b", scope="session")
    if not while_open:
        memory.close()
    damage(Path(store.places()["cache"]))
    memory = memory if while_open else open_memory()
    memory.record("Plums.", type="project", id="c")
    expected = {"a": "Apples.", "b": "Pears.", "c": "Plums."}
    assert contents(memory) == contents(open_memory()) == expected
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("damage", "error"), [(overwrite, StoreDamaged), (make_newer, FailedPrecondition)]
)
def test_a_damaged_database_is_named_and_left_untouched(open_memory, store, folder, damage, error):
    with open_memory() as memory:
        memory.record("Pears.", type="project", scope="session")
    database = Path(store.places()["database"])
    damage(database)
    before = database.read_bytes()
    for call in (contents, lambda memory: memory.record("No.", type="user")):
        with pytest.raises(error, match=r"data\.db"):
            call(open_memory())
    assert database.read_bytes() == before
    assert not folder.exists()


DIE_AT_STEP = """
    from memory_providers import SqliteStore
    steps = int(os.environ["STEPS"])

    def counted(function):
        def step(*arguments):
            global steps
            if (steps := steps - 1) < 0:
                os._exit(9)
            return function(*arguments)
        return step

    for name in ("link", "replace"):
        setattr(os, name, counted(getattr(os, name)))
    for name in ("insert_many", "replace_many", "remove"):
        setattr(SqliteStore, name, counted(getattr(SqliteStore, name)))
    memory.approve(os.environ["ID"])
"""


@pytest.mark.parametrize("is_revision", [False, True])
def test_a_crash_at_any_step_of_an_approval_leaves_it_done_or_not_done(
    memory, open_memory, spawn, is_revision
):
    reviewed, outcomes = open_memory(review=True), []
    for steps in range(30):
        id = f"x{steps}"
        if is_revision:
            memory.record("Old.", type="project", id=id)
            reviewed.update(id, "New.")
        else:
            reviewed.record("New.", type="project", id=id, idempotency_key=id)
        before = memory.get(id)
        process = spawn(DIE_AT_STEP, env=os.environ | {"STEPS": str(steps), "ID": id})
        process.communicate()
        after = memory.get(id)
        done = (after.content, after.status, after.revision) == ("New.", "canonical", None)
        assert after.receipt == before.receipt
        assert done or after == before
        assert len(contents(memory)) == steps + 1
        outcomes.append(done)
        if process.returncode == 0:
            break
    assert (outcomes[0], outcomes[-1], process.returncode) == (False, True, 0)
