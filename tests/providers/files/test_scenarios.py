"""Ways in which other memory systems have lost or mangled what was in their files."""

import os

import pytest

from memory_protocol.errors import Conflict, InvalidArgument

GOOD = "---\nname: Good\ndescription: Rule: test first\ntype: feedback\n---\n\nTest first.\n"


def test_recording_the_same_text_twice_leaves_the_first_untouched(memory, folder):
    first = memory.record("Likes tea.", type="user").id
    saved = (folder / f"{first}.md").read_bytes()
    assert memory.record("Likes tea.", type="user").id != first
    assert (folder / f"{first}.md").read_bytes() == saved


def test_a_contradicting_fact_removes_nothing(memory):
    for text in ("Likes tea.", "Dislikes tea."):
        memory.record(text, type="user", title="Tea")
    assert [record.content for record in memory.list()] == ["Likes tea.", "Dislikes tea."]


def test_clearing_one_project_leaves_the_other(open_memory):
    first, second = open_memory(project="a"), open_memory(project="b")
    for memory in (first, second):
        memory.record("A note.", type="project")
    for record in first.list():
        first.delete(record.id)
    assert (len(list(first.list())), len(list(second.list()))) == (0, 1)


def test_a_long_file_replaced_by_a_placeholder_can_be_brought_back(open_memory, put):
    body = "\n".join(f"Line {number}." for number in range(100))
    path = put("long.md", GOOD.replace("Test first.", body))
    memory = open_memory(undoable=True)
    before = memory.get("long")
    memory.update("long", "Line 0.\n(rest unchanged)")
    memory.undo("long")
    assert memory.get("long") == before
    assert body in path.read_text()


def test_updating_only_the_body_keeps_the_other_fields(memory, read):
    read(GOOD)
    memory.update("note", "New.")
    record = memory.get("note")
    assert (record.title, record.summary, record.type) == ("Good", "Rule: test first", "feedback")


@pytest.mark.parametrize("name", ['""', "''", "", "null"])
def test_an_empty_name_falls_back_to_the_file_name(read, caplog, name):
    assert read(f"---\nname: {name}\nmetadata:\n  node_type: memory\n---\nText.").title == "note"
    assert "note.md has an empty name" in caplog.text


@pytest.mark.parametrize("homes", [("one", "one"), ("one", "another")])
def test_two_processes_of_50_records_give_100_files_and_100_index_lines(
    spawn, folder, tmp_path, memory, homes
):
    code = "for n in range(50): memory.record(f'{os.getpid()} {n}', type='project', id='same')"
    writers = [spawn(code, env=os.environ | {"MEMP_HOME": str(tmp_path / home)}) for home in homes]
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 2
    assert len(list(folder.iterdir())) == 101
    assert len(set((folder / "MEMORY.md").read_text("utf-8").splitlines())) == 100
    assert len({record.content for record in memory.list()}) == 100


def test_a_stale_writer_gets_a_conflict(memory, open_memory):
    version = memory.record("One.", type="project", id="x").version
    open_memory().update("x", "Two.")
    with pytest.raises(Conflict):
        memory.update("x", "Three.", expected_version=version)


def test_one_unclosed_header_does_not_hold_back_ten_good_files(memory, put, caplog):
    for number in range(10):
        put(f"{number}.md", GOOD)
    put("bad.md", GOOD.replace("---\n\n", "\n"))
    assert len(list(memory.list())) == 10
    assert "bad.md was skipped" in caplog.text


def test_a_record_past_the_end_of_the_index_is_recalled_and_warned_of(memory, caplog):
    memory.load({"content": f"Filler {number}.", "type": "project"} for number in range(200))
    assert caplog.messages == []
    id = memory.record("The zebra matters.", type="project").id
    assert "MEMORY.md is past the 200 lines" in caplog.text
    assert [record.id for record in memory.recall("zebra", token_budget=100).records] == [id]


def test_an_update_cannot_grow_a_file_past_the_limit(memory, put):
    path = put("x.md", GOOD)
    with pytest.raises(InvalidArgument, match="1 MiB"):
        memory.update("x", "x" * ((1 << 20) + 1))
    assert path.read_text() == GOOD


def test_a_colon_in_a_title_is_quoted_when_written(memory, folder):
    memory.record("Text.", type="project", id="x", title="Rule: test first")
    assert 'name: "Rule: test first"\n' in (folder / "x.md").read_text()


def test_a_header_that_yaml_refuses_never_gets_a_second_one(memory, put):
    path = put("x.md", GOOD)
    memory.update("x", "New.")
    assert path.read_text().count("---") == 2


def test_a_file_with_no_type_loads_with_a_warning(read, caplog):
    assert read("---\nname: x\ntype:\n---\nText.").type == "project"
    assert "note.md has no type" in caplog.text


def test_a_title_in_another_style_overwrites_nothing(memory, put):
    path = put("site-roadmap.md", GOOD)
    assert memory.record("New.", type="project", title="Site Roadmap").id == "site-roadmap-2"
    assert path.read_text() == GOOD


def test_an_id_cannot_leave_the_folder(memory, folder, tmp_path):
    memory.record("Text.", type="project", id="../x")
    memory.load([{"id": "../y", "content": "Text.", "type": "project"}])
    assert list(tmp_path.iterdir()) == [folder]


def test_a_recall_leaves_a_git_checkout_clean(memory, put, folder, git):
    put("x.md", GOOD)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Remember")
    assert memory.recall("test", token_budget=100).records
    assert git(folder, "status", "--porcelain", "--ignored") == ""
