"""Undo is the exact inverse of each write, and approval and supersession lose nothing."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memory_protocol import Memory, MemoryProtocolError, errors


@pytest.fixture
def m(memory):
    return Memory(memory.provider, memory.caller, undoable=True)


@pytest.fixture
def held(memory):
    return Memory(memory.provider, memory.caller, undoable=True, review=True)


def note(memory, id, **fields):
    return memory.record(f"text of {id}", type="project", id=id, **fields)


def successors(memory):
    return {record.id: record.superseded_by for record in memory.list()}


def test_approving_never_overwrites_a_later_edit(m, held):
    note(m, "a", tags="old")
    held.update("a", "two")
    [read] = m.list(status="pending")
    m.update("a", "three", tags="new")
    for expected_version in ("", read.version):
        with pytest.raises(errors.Conflict):
            m.approve("a", expected_version=expected_version)
    held.update("a", "three, and two")
    m.approve("a")
    assert (m.get("a").content, m.get("a").tags) == ("three, and two", ("new",))


@pytest.mark.parametrize("store_url", ["file"], indirect=True)
def test_approving_never_overwrites_an_edit_by_hand(m, held, tmp_path):
    note(m, "a")
    held.update("a", "two")
    [read] = m.list(status="pending")
    with (tmp_path / "store" / "a.md").open("a") as file:
        file.write("by hand\n")
    for expected_version in ("", read.version):
        with pytest.raises(errors.Conflict):
            m.approve("a", expected_version=expected_version)
    assert "by hand" in m.get("a").content


def test_a_successor_that_comes_back_supersedes_again(m):
    note(m, "d"), note(m, "e")
    m.adjust("d", superseded_by="e")
    m.delete("e")
    m.undo()
    assert successors(m) == {"d": "e", "e": ""}


def test_a_successor_that_comes_back_goes_behind_a_newer_one(m):
    note(m, "a"), note(m, "b", supersedes="a")
    m.delete("b")
    note(m, "c", supersedes="a")
    m.undo("b")
    assert successors(m) == {"a": "b", "b": "c", "c": ""}


def test_a_line_comes_back_in_any_order(m):
    note(m, "a"), note(m, "b", supersedes="a")
    m.delete("a"), m.delete("b")
    m.undo("a"), m.undo("b")
    assert successors(m) == {"a": "b", "b": ""}


def test_superseding_never_forks(m, held):
    note(m, "a"), note(held, "late", supersedes="a"), note(m, "free")
    note(m, "b", supersedes="a"), note(m, "c", supersedes="a")
    assert successors(m) == {"a": "b", "b": "c", "c": "", "free": "", "late": ""}
    m.adjust("a", superseded_by="free")
    assert successors(m) == {"a": "free", "b": "c", "c": "free", "free": "", "late": ""}
    m.undo(), m.undo()
    m.approve("late")
    assert successors(m) == {"a": "b", "b": "late", "free": "", "late": ""}


def test_concurrent_successors_form_one_line(m):
    note(m, "a")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: note(m, f"n{n}", supersedes="a"), range(12)))
    line = successors(m)
    assert sorted(line.values()) == sorted({*line, ""} - {"a"})


def test_undo_takes_back_a_promotion(m):
    note(m, "k")
    m.promote(m.hold("x").id, type="project")
    m.undo()
    assert [record.id for record in m.list()] == ["k"]


def test_what_too_many_undos_removed_comes_back_by_its_id(m):
    note(m, "z")
    m.delete("z")
    m.undo(), m.undo()
    with pytest.raises(errors.NotFound, match="undo 'z'"):
        m.undo()
    m.undo("z")
    assert m.get("z").content == "text of z"


def test_only_new_content_unarchives(m):
    note(m, "r")
    m.adjust("r", archived=True)
    m.update("r", "text of r", tags="new", title="New")
    assert m.get("r").archived
    m.update("r", "new text")
    assert not m.get("r").archived


ids = st.sampled_from("abcd")
texts = st.sampled_from(["port 80", "The deploy failed yesterday.", "Always run the tests."])


class Undoing(RuleBasedStateMachine):
    """The model is a stack of whole states: each write pushes one, and each undo pops one."""

    url = "memory:"

    def __init__(self):
        super().__init__()
        self.now, self.folder = datetime(2026, 1, 1, tzinfo=UTC), tempfile.TemporaryDirectory()
        url = self.url.format(self.folder.name)
        self.m = Memory.open(url, session="s", undoable=True, clock=lambda: self.now)
        self.held = Memory(self.m.provider, self.m.caller, undoable=True, review=True)
        self.earlier, self.just_undone = [], None

    def teardown(self):
        self.m.close()
        self.folder.cleanup()

    def state(self):
        return [item for item in self.m.export() if "entry" not in item]

    def write(self, call, *arguments, **fields):
        before, listed = self.state(), self.m.changes(limit=1)
        self.now += timedelta(minutes=1)
        try:
            call(*arguments, **fields)
        except MemoryProtocolError:
            assert self.m.changes(limit=1) == listed
        if self.m.changes(limit=1) == listed:
            assert self.state() == before
        else:
            self.earlier.append(before)
            self.just_undone = None

    @rule(id=ids, text=texts, older=st.just("") | ids, review=st.booleans())
    def record(self, id, text, older, review):
        memory = self.held if review else self.m
        self.write(memory.record, text, type="project", kind="goal", id=id, supersedes=older)

    @rule(id=ids, text=texts, tags=st.sampled_from([None, "x"]), review=st.booleans())
    def update(self, id, text, tags, review):
        self.write((self.held if review else self.m).update, id, text, tags=tags)

    @rule(id=ids, name=st.sampled_from(["delete", "approve"]))
    def settle(self, id, name):
        self.write(getattr(self.m, name), id)

    @rule(id=ids, successor=st.just("") | ids)
    def supersede(self, id, successor):
        self.write(self.m.adjust, id, superseded_by=successor)

    @rule(id=ids, name=st.sampled_from(["pinned", "archived"]), value=st.booleans())
    def adjust(self, id, name, value):
        self.write(self.m.adjust, id, **{name: value})

    @rule(text=texts)
    def promote(self, text):
        self.write(self.m.promote, self.m.hold(text).id, type="project")

    @precondition(lambda self: self.earlier)
    @rule()
    def undo(self):
        self.just_undone = self.state()
        self.m.undo()
        assert self.state() == self.earlier.pop()

    @precondition(lambda self: self.just_undone is not None)
    @rule()
    def undo_the_undo(self):
        self.earlier.append(self.state())
        self.m.undo(self.m.changes(limit=1)[0].id)
        assert self.state() == self.just_undone
        self.just_undone = None

    @invariant()
    def every_successor_is_in_force(self):
        records = {record.id: record for record in self.m.list()}
        for record in records.values():
            assert not record.superseded_by or records[record.superseded_by].status == "canonical"

    @rule()
    def undo_everything(self):
        while self.earlier:
            self.undo()


class UndoingInAFolder(Undoing):
    url = "file:{}"


TestUndoing = Undoing.TestCase
TestUndoing.settings = settings(max_examples=40, stateful_step_count=30)
TestUndoingInAFolder = pytest.mark.full(UndoingInAFolder.TestCase)
TestUndoingInAFolder.settings = settings(max_examples=30, stateful_step_count=30)
