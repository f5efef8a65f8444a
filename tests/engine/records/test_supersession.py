"""No record is left superseded by one that is gone, or superseded again by accident."""

import pytest

from memory_protocol import Caller, Memory


@pytest.fixture
def pair(memory):
    old = memory.record("port 80", type="project").id
    return old, memory.record("port 81", type="project", supersedes=old).id


def test_later_work_on_the_successor_does_not_supersede_again(memory, pair):
    old, new = pair
    memory.adjust(old, superseded_by="")
    Memory(memory.provider, memory.caller, review=True, undoable=True).update(new, "port 82")
    for step in (memory.approve, memory.undo):
        step(new)
        assert not memory.get(old).superseded_by


def test_a_record_comes_back_without_a_successor_that_has_gone(memory, pair):
    old, new = pair
    Memory(memory.provider, memory.caller, undoable=True).delete(old)
    memory.delete(new)
    memory.undo()
    assert not memory.get(old).superseded_by


def test_deleting_a_successor_frees_the_records_of_other_projects(memory):
    old = memory.record("port 80", type="project").id
    new = memory.record("port 81", type="project", scope="global", supersedes=old).id
    Memory(memory.provider, Caller(project="blog")).delete(new)
    assert not memory.get(old).superseded_by


def test_a_repeated_request_for_a_deleted_record_supersedes_nothing(memory):
    old = memory.record("port 80", type="project").id
    request = {"type": "project", "supersedes": old, "idempotency_key": "k"}
    memory.delete(memory.record("port 81", **request).id)
    memory.record("port 81", **request)
    assert [(record.id, record.superseded_by) for record in memory.list()] == [(old, "")]
