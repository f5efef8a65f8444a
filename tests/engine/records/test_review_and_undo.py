import pytest

from memory_protocol import Memory, errors


@pytest.fixture
def reviewed(memory):
    return Memory(memory.provider, memory.caller, review=True, undoable=True)


@pytest.fixture
def agent(memory):
    return Memory(memory.provider, memory.caller, undoable=True)


def texts(records):
    return [record.content for record in records]


def test_a_pending_record_is_listed_but_not_recalled(memory, reviewed):
    result = reviewed.record("draft", type="user")
    assert result.status == "pending"
    assert texts(memory.recall().records) == texts(memory.recall("draft").records) == []
    assert texts(memory.recall("draft", include_pending=True).records) == ["draft"]
    assert texts(memory.list()) == texts(memory.list(status="pending")) == ["draft"]
    assert memory.approve(result.id).status == "canonical"
    assert texts(memory.recall("draft").records) == ["draft"]


def test_reject_discards_only_what_is_pending(memory, reviewed):
    memory.reject(reviewed.record("draft", type="user").id)
    kept = memory.record("kept", type="user").id
    with pytest.raises(errors.FailedPrecondition):
        memory.reject(kept)
    assert memory.approve(kept).id == kept
    assert texts(memory.list()) == ["kept"]
    assert not memory.changes()


@pytest.mark.parametrize(("verdict", "outcome"), [("approve", "new"), ("reject", "old")])
def test_the_approved_text_stays_until_a_revision_is_approved(memory, reviewed, verdict, outcome):
    id = memory.record("old", type="user").id
    assert reviewed.update(id, "new").status == "pending"
    assert texts(memory.recall().records) == texts(memory.list()) == ["old"]
    assert texts(memory.list(status="pending")) == ["new"]
    getattr(memory, verdict)(id)
    assert texts(memory.recall(outcome).records) == [outcome]
    assert texts(memory.list(status="pending")) == []


def test_import_under_review_is_pending(memory, reviewed):
    reviewed.load([{"type": "user", "content": "x", "status": "canonical"}])
    assert [record.status for record in memory.list()] == ["pending"]


def test_undo_walks_back_through_every_write(agent):
    long_text = "\n".join(f"line {n}" for n in range(100))
    id = agent.record(long_text, type="project").id
    agent.update(id, "line 0\n(rest unchanged)")
    agent.delete(id)
    assert [change.action for change in agent.changes()] == ["delete", "update", "record"]
    for expected in (["line 0\n(rest unchanged)"], [long_text], []):
        agent.undo()
        assert texts(agent.list()) == expected
    with pytest.raises(errors.NotFound):
        agent.undo()
    agent.undo(agent.changes()[0].id)
    assert texts(agent.list()) == [long_text]


def test_undo_never_overwrites_a_later_write(memory, agent):
    id = memory.record("one", type="user").id
    agent.update(id, "two")
    memory.update(id, "three")
    with pytest.raises(errors.Conflict):
        memory.undo(id)
    assert memory.get(id).content == "three"


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_plain_delete_erases_earlier_versions(memory, agent, deleted_first):
    id = agent.record("hunter2", type="user", id="note").id
    agent.update(id, "redacted")
    if deleted_first:
        agent.delete(id)
    memory.delete(id)
    assert "hunter2" not in str(list(memory.export()))


def test_approve_puts_in_force_the_last_edit_of_an_imported_proposal(memory, reviewed):
    revision = {"content": "imported proposal", "proposed_at": "2026-01-01T00:00:00Z"}
    reviewed.load([{"id": "a", "type": "user", "content": "old", "revision": revision}])
    memory.update("a", "corrected")
    memory.approve("a")
    assert memory.get("a").content == "corrected"


@pytest.mark.parametrize("is_revision", [False, True])
def test_a_reviewer_can_approve_only_the_text_that_they_read(memory, reviewed, is_revision):
    id = (memory if is_revision else reviewed).record("first", type="user").id
    reviewed.update(id, "read")
    [read] = memory.list(status="pending")
    reviewed.update(id, "swapped in")
    with pytest.raises(errors.Conflict):
        memory.approve(id, expected_version=read.version)
    [read] = memory.list(status="pending")
    memory.approve(id, expected_version=read.version)
    assert texts(memory.recall().records) == ["swapped in"]


def test_of_two_proposals_from_one_version_the_second_is_a_conflict(memory, reviewed):
    written = memory.record("approved", type="user")
    reviewed.update(written.id, "one", expected_version=written.version)
    with pytest.raises(errors.Conflict, match="waits for review"):
        reviewed.update(written.id, "two", expected_version=written.version)
    assert texts(memory.list(status="pending")) == ["one"]
