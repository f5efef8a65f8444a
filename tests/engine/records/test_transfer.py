from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol import Memory, MemoryRecord, errors


def test_load_needs_only_content_and_type_and_keeps_the_rest(memory):
    memory.load(
        [
            {"content": "Plain text", "type": "User", "title": None},
            {"content": "x", "type": "user", "id": "D1_a", "scope": "project", "tags": "a, b"},
            {"content": "y", "type": "project", "id": 7, "created_at": "2020-01-02T03:04:05"},
        ]
    )
    assert memory.get("plain-text").scope == "global"
    assert (memory.get("D1_a").scope, memory.get("D1_a").tags) == ("project", ("a", "b"))
    then = datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert (memory.get("7").created_at, memory.get("7").updated_at) == (then, then)


def test_load_skips_the_same_and_reports_the_different(memory, clock):
    rows = [{"content": f"the same six words open each {n}", "type": "user"} for n in range(3)]
    assert memory.load([*rows, {"content": "one", "type": "user", "id": "a"}]).imported == 4
    clock.advance(days=1)
    again = memory.load([*rows, {"content": "two", "type": "user", "id": "a"}])
    assert (again.imported, again.skipped, again.conflicts) == (0, 3, ("a",))
    assert memory.get("a").content == "one"


def test_a_bad_row_is_named(memory):
    with pytest.raises(errors.InvalidArgument, match="item 2: created_at"):
        memory.load(
            [{"content": "x", "type": "user"}, {"content": "x", "type": "user", "created_at": "?"}]
        )


def test_an_unknown_field_is_named_in_a_warning(memory, caplog):
    memory.load([{"content": "x", "type": "user", "colour": "red"}])
    assert "'colour'" in caplog.text


def test_export_carries_everything_to_another_store(memory, clock):
    agent = Memory(memory.provider, memory.caller, undoable=True)
    old = agent.record("v1 [[x]]", type="project", title="T", tags="t", kind="decision").id
    agent.record("v2", type="project", supersedes=old, payload="{}", idempotency_key="k")
    agent.record("s", type="user", scope="session", pinned=True)
    agent.delete(agent.record("gone", type="user").id)
    Memory(memory.provider, memory.caller, review=True).update(old, "proposed")
    memory.reinforce(old)
    memory.archive_project("blog")
    exported = list(memory.export())
    with Memory.open("memory:", project="elsewhere", clock=clock) as copy:
        copy.load(exported)
        assert list(copy.export()) == exported
        copy.undo("gone")
        assert copy.get("gone").content == "gone"


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.datetimes(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)
fields = st.sampled_from([*MemoryRecord.__dataclass_fields__, "entry"])


@given(st.dictionaries(fields, values, max_size=3))
def test_any_row_is_stored_readably_or_refused_clearly(row):
    with Memory.open("memory:", project="p") as memory:
        try:
            memory.load([{"content": "x", "type": "user"} | row])
        except errors.InvalidArgument:
            assert not list(memory.export())
        else:
            assert len(list(memory.export())) == 1
            assert memory.recall("x").tokens <= 2000


@pytest.mark.parametrize("field", ["summary", "tags", "payload"])
def test_rows_without_ids_that_differ_in_any_text_are_all_stored(memory, field):
    rows = [{"content": "build passed", "type": "project", field: f"run{n}"} for n in range(4)]
    assert memory.load(rows).imported == 4
    assert memory.load(rows).skipped == 4
