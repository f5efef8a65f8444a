"""People, agents and git change the folder while it is open."""

import os
import shutil
import time

import pytest

from memory_protocol.errors import Conflict, NotFound
from memory_protocol.store import RECORD
from memory_providers._files import _folder


def note(body, type="project"):
    return f"---\nname: Note\ntype: {type}\n---\n\n{body}\n"


def contents(memory):
    return {record.id: record.content for record in memory.list()}


def test_reading_a_missing_folder_creates_nothing(memory, folder):
    assert list(memory.recall("anything", token_budget=100).records) == []
    assert not folder.exists()


def test_each_change_shows_in_the_next_call(memory, put, folder):
    put("a.md", note("Apples."))
    first = memory.get("a")
    put("a.md", note("Quinces."))
    assert memory.get("a").version != first.version
    assert [r.id for r in memory.recall("quince", token_budget=100).records] == ["a"]
    (folder / "a.md").rename(folder / "b.md")
    assert contents(memory) == {"b": "Quinces."}
    shutil.rmtree(folder)
    assert contents(memory) == {}


def test_a_file_swapped_for_one_of_the_same_size_and_time_is_noticed(memory, put, folder):
    path, other = put("a.md", note("One.")), put(".other", note("Two."))
    os.utime(other, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
    time.sleep(0.1)
    assert contents(memory) == {"a": "One."}
    other.replace(path)
    assert contents(memory) == {"a": "Two."}


def test_an_edit_within_one_tick_of_the_clock_is_noticed(open_memory, put, monkeypatch):
    monkeypatch.setattr(_folder, "_signature", lambda status: status.st_size)
    path = put("a.md", note("One."))
    monkeypatch.setattr(_folder.time, "time_ns", lambda: path.stat().st_mtime_ns)
    assert contents(open_memory()) == {"a": "One."}
    put("a.md", note("Two."))
    assert contents(open_memory()) == {"a": "Two."}


def test_an_edit_made_during_a_request_is_not_overwritten(store, put):
    path = put("a.md", note("One."))
    entry = store.get("default", RECORD, "a")
    put("a.md", note("Two."))
    assert not store.remove(entry)
    assert path.read_text() == note("Two.")


def test_a_hand_edit_makes_an_older_version_conflict(memory, read, put):
    version = read(note("One.")).version
    put("note.md", note("Two."))
    with pytest.raises(Conflict):
        memory.update("note", "Three.", expected_version=version)


def test_the_date_first_seen_outlives_a_touch_an_edit_and_the_cache(memory, put, without_cache):
    path = put("a.md", note("One."))
    os.utime(path, (1e9, 1e9))
    first = memory.get("a")
    assert (first.created_at.timestamp(), first.date_estimated) == (1e9, True)
    path.touch()
    assert without_cache().get("a") == first
    os.utime(put("a.md", note("Two.")), (1.5e9, 1.5e9))
    edited = memory.get("a")
    assert (edited.created_at.timestamp(), edited.updated_at.timestamp()) == (1e9, 1.5e9)


def test_a_hand_edit_keeps_usage_but_a_new_type_starts_afresh(memory, read):
    read(note("One."))
    memory.reinforce("note")
    memory.adjust("note", archived=True)
    edited = read(note("Two."))
    assert (edited.usage.count, edited.archived) == (1, False)
    assert read(note("Two.", type="user")).usage is None


def test_a_new_file_inherits_nothing_from_a_deleted_one(memory, read, folder):
    read(note("One."))
    memory.reinforce("note")
    memory.adjust("note", archived=True)
    (folder / "note.md").unlink()
    with pytest.raises(NotFound):
        memory.get("note")
    newcomer = read(note("Two."))
    assert (newcomer.usage, newcomer.archived) == (None, False)


def test_a_file_that_comes_back_with_a_branch_has_its_usage(memory, read, folder):
    read(note("One."))
    used = memory.reinforce("note")
    (folder / "note.md").unlink()
    assert contents(memory) == {}
    assert read(note("One.")) == used


def test_a_header_broken_for_a_while_costs_no_usage(memory, read, put):
    read(note("One."))
    memory.reinforce("note")
    put("note.md", "---\nname: half typed")
    assert contents(memory) == {}
    assert read(note("Two.")).usage.count == 1


def test_a_renamed_folder_with_no_files_yet_keeps_its_pending_records(open_memory, folder):
    folder.mkdir()
    open_memory(review=True).record("Pending.", type="project", id="x")
    assert contents(open_memory(folder.rename(folder.with_name("renamed")))) == {"x": "Pending."}


def test_a_file_does_not_hide_a_session_record_of_the_same_name(memory, put, without_cache):
    memory.record("Session.", type="project", scope="session", id="x")
    put("x.md", note("File."))
    assert contents(memory) == contents(without_cache()) == {"x": "Session.", "x-2": "File."}


def test_a_renamed_folder_keeps_its_durable_data(memory, open_memory, folder, tmp_path):
    memory.record("Used.", type="project", id="used")
    memory.reinforce("used")
    open_memory(review=True).record("Pending.", type="project")
    records = list(memory.list())
    folder.rename(tmp_path / "renamed")
    assert list(open_memory(tmp_path / "renamed").list()) == records


def test_a_copy_starts_afresh_and_names_the_data_of_a_vanished_original(
    memory, open_memory, folder, tmp_path, caplog
):
    memory.record("Used.", type="project", id="used")
    memory.reinforce("used")
    shutil.copytree(folder, tmp_path / "copy")
    assert open_memory(tmp_path / "copy").get("used").usage is None
    assert caplog.messages == []
    shutil.copytree(folder, tmp_path / "clone", copy_function=shutil.copy)
    shutil.rmtree(folder)
    assert open_memory(tmp_path / "clone").get("used").usage is None
    assert f"{folder} is gone" in caplog.text


def test_warnings_come_at_every_open_but_once_and_bounded(open_memory, put, caplog, warnings):
    for number in range(150):
        put(f"{number}.md", "No header.")
    put("zz.md", b"\0")
    for _ in range(2):
        caplog.clear()
        memory = open_memory()
        assert len(contents(memory)) == len(contents(memory)) == 150
        assert len(caplog.messages) == 11
        assert "zz.md was skipped" in caplog.messages[0]
        assert caplog.messages[-1].startswith("141 more")
    assert len(warnings()) == 101


def test_a_warm_cache_is_read_without_heavy_imports(memory, put, spawn):
    put("a.md", "---\ndescription: >\n  Folded.\ntype: user\n---\nApples.")
    assert memory.get("a").summary == "Folded."
    process = spawn("""
        [record] = memory.recall("apple", token_budget=100).records
        print(record.id, *{"yaml", "filelock", "bs4", "logging"} & set(sys.modules))
    """)
    assert process.communicate()[0] == "a\n"
