"""What only a folder has to give back, or to destroy: bytes, paths and lines in `MEMORY.md`."""

import pytest

from memory_protocol.errors import Conflict, NotFound

THEIRS = "---\nname: A  # mine\nowner_team: infra\ntype: project\n---\nOne.\n"
INDEX = "# Index\n- [First](ops/a.md) — reworded\n\n## Notes\nUse pnpm.\n\nAlways.\n\n## End\nDone."


@pytest.fixture
def agent(open_memory):
    return open_memory(undoable=True)


@pytest.fixture
def files(folder):
    return lambda: {
        path: (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*.md*")
    }


@pytest.fixture
def copies(folder, memp_home):
    return lambda: [
        path.name
        for path in (*folder.parent.rglob("*"), *memp_home.rglob("*"))
        if path.is_file() and b"hunter2" in path.read_bytes()
    ]


@pytest.mark.parametrize("id", ["a", "undated", "daily", "memory--notes", "memory--end"])
@pytest.mark.parametrize("steps", ["delete", "update", "update delete"])
def test_undo_gives_back_every_byte(agent, put, files, without_cache, id, steps):
    put("ops/a.md", THEIRS.replace("\n", "\r\n").encode("utf-16")).chmod(0o640)
    put("undated.md", "---\nname: U\nmetadata:\n  type: project\n---\nOne.\n")
    put("ops/daily.md", "# Title\n\nNo header.")
    put("ops/MEMORY.md", "- [A](./a.md) — its own\n- [Other](other.md)")
    put("MEMORY.md", INDEX)
    agent.reinforce(id)
    before, record = files(), agent.get(id)
    for step in steps.split():
        agent.delete(id) if step == "delete" else agent.update(id, "Two.")
    assert files() != before
    for _ in steps.split():
        agent.undo()
    assert files() == before
    assert agent.get(id) == without_cache().get(id) == record


@pytest.mark.parametrize("id", ["x", "a--x"])
def test_a_deleted_file_with_a_namesake_comes_back(agent, put, files, id):
    put("x.md", "Top.")
    put("a/x.md", "Below.")
    before, records = files(), list(agent.list())
    agent.delete(id)
    assert [record.id for record in agent.list()] == ["x"]
    agent.undo()
    assert (files(), list(agent.list())) == (before, records)


def test_a_file_comes_back_though_its_subfolder_has_gone(agent, put):
    path = put("ops/a.md", THEIRS)
    agent.delete("a")
    path.parent.rmdir()
    agent.undo("a")
    assert path.read_text() == THEIRS


def test_a_file_is_not_brought_back_through_a_link(agent, put, folder, tmp_path):
    path = put("ops/a.md", THEIRS)
    agent.delete("a")
    path.parent.rename(tmp_path / "elsewhere")
    path.parent.symlink_to(tmp_path / "elsewhere")
    agent.undo("a")
    assert ((folder / "a.md").exists(), path.exists()) == (True, False)


def test_undo_keeps_a_key_that_was_added_by_hand_since(agent, put):
    path = put("a.md", THEIRS)
    agent.update("a", "Two.")
    path.write_text(path.read_text().replace("type:", "added: later\ntype:"))
    agent.undo()
    assert (agent.get("a").content, "added: later" in path.read_text()) == ("One.", True)


@pytest.mark.parametrize("with_version", [False, True])
def test_approval_does_not_overwrite_an_edit_by_hand(agent, open_memory, folder, with_version):
    agent.record("one", type="project", id="a")
    version = open_memory(review=True).update("a", "two").version
    with (folder / "a.md").open("a") as file:
        file.write("by hand\n")
    with pytest.raises(Conflict):
        agent.approve("a", **{"expected_version": version} if with_version else {})
    assert agent.get("a").content == "one\nby hand"


@pytest.mark.parametrize("undoable", [False, True])
@pytest.mark.parametrize("path", ["a.md", "ops/a.md"])
def test_erasing_a_file_that_was_removed_by_hand(memory, open_memory, put, copies, path, undoable):
    file = put(path, THEIRS)
    put("MEMORY.md", f"- [A]({path}) — about hunter2\n")
    open_memory(review=True, undoable=undoable).update("a", "key hunter2")
    file.unlink()
    assert (list(memory.list()), "data.db" in " ".join(copies())) == ([], True)
    if undoable:
        memory.delete("a")
    else:
        with pytest.raises(NotFound):
            memory.delete("a")
    assert copies() == []


def test_erasure_reaches_a_reworded_line_a_draft_and_a_name(memory, put, copies):
    put("a.md", THEIRS.replace("One.", "The key is hunter2."))
    put("ops/hunter2.md", THEIRS)
    put(".memp-draft-0", "hunter2")
    put("MEMORY.md", "- [Key](a.md) — hunter2 opens it\n")
    memory.reinforce("hunter2")
    memory.update("a", "The key is in the vault.")
    memory.delete("hunter2")
    assert copies() == []


def test_erasure_reaches_the_cache_from_before_a_move(open_memory, folder, copies):
    with open_memory() as memory:
        memory.reinforce(memory.record("key hunter2", type="project", id="a").id)
    open_memory(folder.rename(folder.with_name("moved"))).delete("a")
    assert copies() == []
