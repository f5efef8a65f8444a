from memory_protocol import Memory


def found(memory, budget):
    return [record.id for record in memory.recall(token_budget=budget).records]


def test_project_records_fade_faster_than_the_other_types(memory, clock):
    for type in ("project", "reference"):
        memory.record("old!", type=type, id=f"old-{type}", sector="semantic")
    clock.advance(days=200)
    memory.record("new!", type="project", id="new", sector="semantic")
    assert found(memory, 3) == ["new", "old-reference", "old-project"]
    assert found(memory, 1) == ["new"]


def test_a_flood_of_project_notes_never_evicts_the_users_role_or_rules(memory, clock):
    memory.record("A staff engineer who works in Go", type="user", id="role")
    for n in range(3):
        memory.record(f"Standing rule {n}", type="feedback", id=f"rule{n}")
    clock.advance(days=1500)
    memory.load({"type": "project", "content": f"Fresh note number {n}"} for n in range(300))
    result = memory.recall(token_budget=60)
    assert {"role", "rule0", "rule1", "rule2"} <= {record.id for record in result.records}
    assert 55 <= result.tokens <= 60


def test_pins_go_first(memory, clock):
    memory.record("pin!", type="project", id="pin", pinned=True, importance=0.1)
    clock.advance(days=1000)
    memory.load({"type": "project", "content": f"{n}"} for n in range(200))
    assert found(memory, 50)[0] == "pin"


def test_nothing_fitting_is_an_empty_result(memory):
    memory.record("far too long", type="user", title="Long")
    result = memory.recall(token_budget=1)
    assert (result.records, [left.title for left in result.left_out]) == ((), ["Long"])


def test_reading_changes_nothing(memory, clock):
    id = memory.record("note", type="user").id
    before = list(memory.export())
    clock.advance(days=9)
    assert memory.recall("note").records[0].salience == memory.get(id).salience < 1
    assert list(memory.export()) == before


def test_unreviewed_text_is_not_recalled_unasked(memory):
    id = memory.record("approved", type="user").id
    Memory(memory.provider, memory.caller, review=True).update(id, "unreviewed")
    assert "unreviewed" not in repr(memory.recall())
    assert memory.recall(include_pending=True).records[0].revision.content == "unreviewed"
