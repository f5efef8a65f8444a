"""An undo takes back one change, and nothing that happened beside it."""

import pytest

from memory_protocol import Caller, Memory, errors


@pytest.fixture
def agent(memory):
    return Memory(memory.provider, memory.caller, undoable=True)


@pytest.fixture
def reviewed(memory):
    return Memory(memory.provider, memory.caller, review=True, undoable=True)


@pytest.fixture
def blog(memory):
    return Memory(memory.provider, Caller(project="blog"), undoable=True)


def state(memory, id):
    record = memory.get(id)
    return record.content, record.revision and record.revision.content


def test_undoing_an_update_keeps_later_use_and_adjustment(memory, agent):
    id, newer = (memory.record(text, type="project").id for text in ("one", "newer"))
    agent.update(id, "two")
    memory.reinforce(id)
    memory.adjust(id, pinned=True, importance=0.2, sector="emotional", superseded_by=newer)
    memory.undo()
    record = memory.get(id)
    assert (record.content, record.pinned, record.importance) == ("one", True, 0.2)
    assert (record.usage.count, record.sector, record.superseded_by) == (1, "emotional", newer)


def test_undo_notices_a_later_change_of_tags(memory, agent):
    id = agent.record("one", type="user").id
    memory.update(id, "one", tags="kept")
    with pytest.raises(errors.Conflict):
        memory.undo()


def test_undoing_a_proposal_keeps_a_later_update(memory, reviewed):
    id = memory.record("one", type="user").id
    reviewed.update(id, "proposed")
    memory.update(id, "three")
    memory.undo()
    assert state(memory, id) == ("three", None)
    memory.undo(memory.changes()[0].id)
    assert state(memory, id) == ("three", "proposed")


def test_a_waiting_proposal_hides_no_later_update_from_undo(memory, agent, reviewed):
    id = memory.record("one", type="user").id
    reviewed.update(id, "proposed")
    agent.update(id, "two")
    memory.update(id, "three")
    with pytest.raises(errors.Conflict):
        memory.undo()


def test_an_update_outlives_the_rejection_of_a_proposal_beside_it(memory, agent, reviewed):
    id = memory.record("one", type="user").id
    reviewed.update(id, "proposed")
    agent.update(id, "two")
    memory.reject(id)
    assert len(memory.changes()) == 1
    memory.undo()
    assert state(memory, id) == ("one", None)


def test_approved_proposals_are_undone_one_by_one(memory, reviewed):
    id = memory.record("one", type="user").id
    reviewed.update(id, "first")
    reviewed.update(id, "second")
    memory.approve(id)
    for expected in (("one", "first"), ("one", None)):
        memory.undo()
        assert state(memory, id) == expected


def test_undo_puts_no_unapproved_text_in_force(memory, reviewed):
    id = reviewed.record("first draft", type="user").id
    reviewed.update(id, "second draft")
    memory.approve(id)
    memory.undo()
    assert not memory.recall().records


def test_undo_leaves_another_projects_record_under_a_reused_id(agent, blog):
    agent.delete(agent.record("same words", type="project", id="note").id)
    blog.record("same words", type="project", id="note")
    for change in agent.changes():
        with pytest.raises(errors.Conflict):
            agent.undo(change.id)
    assert blog.get("note").content == "same words"


def test_history_moves_with_its_project(memory, agent, blog):
    id = agent.record("hunter2", type="project", id="note").id
    agent.update(id, "redacted")
    agent.delete(agent.record("gone", type="project").id)
    blog.move_project("shop")
    assert not agent.changes()
    blog.undo("gone")
    assert blog.get("gone").content == "gone"
    Memory(memory.provider, blog.caller).delete(id)
    assert "hunter2" not in str(list(memory.export()))


def test_undo_never_changes_a_type(memory, agent):
    id = memory.record("one", type="project", id="note").id
    agent.update(id, "two")
    agent.delete(id)
    memory.record("two", type="feedback", id=id)
    with pytest.raises(errors.Conflict):
        memory.undo(memory.changes()[-1].id)
