"""Ids, use, archiving and history, while git and people move files about."""

import os
import random
import shutil
import subprocess

import pytest

from memory_protocol.store import Selection


def note(body, type="project"):
    return f"---\nname: Note\ntype: {type}\n---\n\n{body}\n"


def contents(memory):
    return {record.id: record.content for record in memory.list()}


@pytest.fixture
def repo(git, folder):
    folder.mkdir()

    def repo(*arguments):
        return git(folder, *arguments)

    def commit():
        repo("add", "-A")
        repo("commit", "--allow-empty", "-m", "Notes")

    repo("init", "-b", "main")
    repo.commit = commit
    commit()
    repo("branch", "empty")
    return repo


@pytest.fixture
def memory(open_memory):
    return open_memory(undoable=True)


def visit(repo, memory, *branches):
    for branch in (*branches, "main"):
        repo("switch", branch)
        list(memory.list())


def test_a_clone_has_the_same_ids_and_one_given_out_still_works(
    memory, open_memory, put, repo, git, folder, tmp_path
):
    put("b/x.md", note("B."))
    memory.update("x", "B, updated.")
    put("a/x.md", note("A."))
    repo.commit()
    git(tmp_path, "clone", folder, "clone")
    expected = {"a--x": "A.", "b--x": "B, updated."}
    assert contents(memory) == contents(open_memory(tmp_path / "clone")) == expected
    assert memory.reinforce("x").id == "b--x"
    repo.commit()
    visit(repo, memory, "empty")
    assert [(r.id, bool(r.usage)) for r in memory.list()] == [("a--x", False), ("b--x", True)]
    assert memory.record("New.", type="project", id="x").id == "x-2"
    memory.undo("x")
    assert memory.get("x").content == "B."


def test_a_file_at_the_top_has_its_own_name(memory, put, without_cache):
    put("b/x.md", note("B."))
    memory.reinforce("x")
    top = put("x.md", note("Top."))
    assert [(r.id, bool(r.usage)) for r in memory.list()] == [("b--x", True), ("x", False)]
    memory.adjust("x", archived=True)
    top.unlink()
    assert [(r.id, bool(r.usage), r.archived) for r in memory.list()] == [("x", True, False)]
    assert memory.get("b--x").content == "B."
    put("x.md", note("Top."))
    found = [(r.id, bool(r.usage), r.archived) for r in without_cache().list()]
    assert found == [("b--x", True, False), ("x", False, True)]


@pytest.mark.parametrize(
    "others",
    [[note("Other.")], [note("One.", "user")], [None, note("Older.")], [note("Other."), None]],
)
def test_a_visit_to_other_branches_changes_nothing(memory, open_memory, put, repo, others):
    for number, text in enumerate(others):
        repo("switch", "-c", f"b{number}", "empty")
        if text:
            put("a.md", text)
        repo.commit()
    repo("switch", "main")
    put("a.md", note("One."))
    repo.commit()
    memory.reinforce("a")
    memory.adjust("a", archived=True)
    open_memory(review=True).update("a", "Proposed.")
    before = memory.get("a")
    assert (before.archived, before.usage.count, before.revision.content) == (True, 1, "Proposed.")
    visit(repo, memory, *(f"b{number}" for number in range(len(others))))
    assert memory.get("a") == before


def test_a_record_deleted_on_one_branch_keeps_its_use_on_the_other(memory, repo):
    memory.record("One.", type="project", id="a")
    used = memory.reinforce("a")
    repo.commit()
    repo("switch", "-c", "tidy")
    memory.delete("a")
    repo.commit()
    repo("switch", "main")
    assert memory.get("a") == used


@pytest.mark.parametrize(("path", "id"), [("ops/a.md", "a"), ("b.md", "b"), ("ops/b.md", "b")])
def test_a_moved_file_is_the_same_record(memory, put, folder, path, id):
    put("a.md", note("One."))
    memory.update("a", "Two.")
    memory.reinforce("a")
    memory.adjust("a", archived=True)
    os.renames(folder / "a.md", folder / path)
    moved = memory.get("a")
    assert (moved.id, moved.usage.count, moved.archived) == (id, 1, True)
    assert {change.record_id for change in memory.changes()} == {id}


def test_a_file_moved_to_a_path_that_another_branch_uses(memory, put, repo, folder):
    put("y.md", note("Main's."))
    memory.adjust("y", archived=True)
    repo.commit()
    repo("switch", "empty")
    put("x.md", note("Moved."))
    memory.reinforce("x")
    (folder / "x.md").rename(folder / "y.md")
    assert [(r.id, bool(r.usage), r.archived) for r in memory.list()] == [("y", True, False)]
    repo.commit()
    repo("switch", "main")
    assert [(r.id, bool(r.usage), r.archived) for r in memory.list()] == [("y", False, True)]
    repo("switch", "empty")
    assert [(r.id, bool(r.usage), r.archived) for r in memory.list()] == [("y", True, False)]


def test_an_unrelated_namesake_on_another_branch_inherits_nothing(memory, put, repo):
    repo("switch", "-c", "other")
    put("a/x.md", note("A."))
    repo.commit()
    repo("switch", "main")
    put("b/x.md", note("B."))
    memory.update("x", "B, updated.")
    memory.reinforce("x")
    repo.commit()
    repo("switch", "other")
    assert (memory.get("x").usage, list(memory.changes("x"))) == (None, [])
    repo("merge", "main", "--no-edit")
    assert [(r.id, bool(r.usage)) for r in memory.list()] == [("a--x", False), ("b--x", True)]
    assert {change.record_id for change in memory.changes()} == {"b--x"}


@pytest.mark.parametrize("is_documented_line_there", [True, False])
def test_two_branches_that_each_add_a_note(memory, put, repo, warnings, is_documented_line_there):
    if is_documented_line_there:
        put(".gitattributes", "MEMORY.md merge=union\n")
    memory.record("Zero.", type="project", id="zero")
    repo.commit()
    for id in ("one", "two"):
        repo("switch", "-c", id, "main")
        memory.record(id, type="project", id=id)
        repo.commit()
    if is_documented_line_there:
        repo("merge", "one", "--no-edit")
        assert (repo("status", "--porcelain"), warnings()) == ("", [])
    else:
        with pytest.raises(subprocess.CalledProcessError):
            repo("merge", "one", "--no-edit")
        assert "MEMORY.md merge=union" in warnings()[0]
    assert sorted(contents(memory)) == ["one", "two", "zero"]


def link_back(old, new):
    old.symlink_to(new)


def make_anew(old, _):
    old.mkdir()


def touch(_, new):
    for path in new.iterdir():
        os.utime(path, (1, 1))


@pytest.mark.parametrize("first", ["old", "new"])
@pytest.mark.parametrize("then", [link_back, make_anew, touch])
def test_a_moved_folder_keeps_its_database(open_memory, folder, caplog, then, first):
    with open_memory(undoable=True) as memory:
        memory.record("Used.", type="project", id="used")
        memory.reinforce("used")
    open_memory(review=True).record("Pending.", type="project", id="pending")
    moved = folder.rename(folder.with_name("moved"))
    then(folder, moved)
    for path in (folder, moved) if first == "old" else (moved, folder):
        memory = open_memory(path)
        if path == moved or then is link_back:
            assert sorted(contents(memory)) == ["pending", "used"]
            assert memory.get("used").usage.count == 1
            assert memory.changes("used")
        elif then is make_anew:
            assert (contents(memory), list(memory.changes())) == ({}, [])
    assert caplog.messages == []


def test_a_folder_that_git_made_anew_keeps_its_database(memory, open_memory, folder, tmp_path):
    memory.record("Used.", type="project", id="used")
    memory.reinforce("used")
    shutil.copytree(folder, tmp_path / "copy")
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "copy", folder, copy_function=shutil.copy)
    assert open_memory().get("used").usage.count == 1


class Team:
    """Does everyday things at random. A note's first word says which note it is, for ever."""

    def __init__(self, seed, repo, folder, memory, store):
        self.store = store
        self.random, self.repo, self.folder, self.memory = random.Random(seed), repo, folder, memory
        self.branches, self.words = ["main", "empty"], iter(range(1000))
        levels = ("", "a/", "b/", "c/", "a/d/")
        self.paths = [folder / f"{level}{name}.md" for level in levels for name in "xyz"]
        self.random.shuffle(self.paths)
        self.used, self.archived, self.updated = set(), set(), set()

    def free_path(self):
        """One that no branch has had, since another text at the same path reads as an edit."""
        return self.paths.pop() if self.paths else None

    def any_record(self):
        return self.random.choice(list(self.memory.list()) or [None])

    def add(self):
        if path := self.free_path():
            path.parent.mkdir(parents=True, exist_ok=True)
            number = next(self.words)
            path.write_text(note(f"note{number}").replace("Note", f"Note {number}"))

    def use(self):
        if record := self.any_record():
            self.memory.reinforce(record.id)
            self.used.add(record.content)

    def archive(self):
        if record := self.any_record():
            self.memory.adjust(record.id, archived=True)
            self.archived.add(record.content)

    def update(self):
        if (record := self.any_record()) and record.content not in self.archived:
            self.memory.update(record.id, record.content, tags=[f"t{next(self.words)}"])
            self.updated.add(record.content)

    def move(self):
        files = sorted(path for path in self.folder.rglob("?.md"))
        if files and (path := self.free_path()):
            os.renames(self.random.choice(files), path)

    def branch(self):
        self.repo.commit()
        self.branches.append(f"branch{next(self.words)}")
        self.repo("switch", "-c", self.branches[-1])

    def switch(self):
        self.repo.commit()
        self.repo("switch", self.random.choice(self.branches))

    def stash(self):
        if "No local changes" not in self.repo("stash", "--include-untracked"):
            self.check()
            self.repo("stash", "pop")

    def rebase(self):
        self.combine("rebase")

    def merge(self):
        self.combine("merge", "--no-edit")

    def combine(self, verb, *options):
        self.repo.commit()
        try:
            self.repo(verb, *options, self.random.choice(self.branches))
        except subprocess.CalledProcessError:
            self.repo(verb, "--abort")

    def check(self):
        records = list(self.memory.list())
        assert len(records) == len(list(self.folder.rglob("?.md")))
        for record in records:
            if [other.content for other in records].count(record.content) == 1:
                # Undo lists only the changes that this branch shows, so ask the store.
                history = self.store.scan(Selection("default", "change", f"{record.id}/"))
                found = bool(record.usage), record.archived, bool(history)
                facts = self.used, self.archived, self.updated | self.archived
                assert found == tuple(record.content in fact for fact in facts), record


SEQUENCES = [*range(2), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 100))]


@pytest.mark.parametrize("seed", SEQUENCES)
def test_generated_sequences(seed, repo, git, folder, memory, store, open_memory, tmp_path):
    team = Team(seed, repo, folder, memory, store)
    steps = "add add add use archive update move branch switch switch switch stash rebase merge"
    for step in ["add", "add", *team.random.choices(steps.split(), k=28)]:
        print(step, contents(memory))
        getattr(team, step)()
        team.check()
    repo.commit()
    git(tmp_path, "clone", folder, "clone")
    assert contents(open_memory(tmp_path / "clone")) == contents(memory)
