from datetime import UTC, datetime, timedelta, timezone

import pytest

from memory_protocol import Memory, errors
from memory_protocol.model import NEVER


def ids(records):
    return sorted(record.id for record in records)


def test_metadata_filters_by_equality_and_is_never_searched(memory):
    for id, metadata in (
        ("a", {"team": "infra", "tier": "1"}),
        ("b", {"team": "infra"}),
        ("c", {"team": "Infra", "a=b": "c\n\0'%"}),
        ("d", {"a": "b=c\n\0'%"}),
    ):
        memory.record("Deploy on Tuesdays.", type="project", id=id, metadata=metadata)
    for wanted, found in (
        ({"team": "infra"}, ["a", "b"]),
        ({"tier": "1", "team": "infra"}, ["a"]),
        ({"a=b": "c\n\0'%"}, ["c"]),
        ({"team": ""}, []),
    ):
        assert ids(memory.list(metadata=wanted)) == found
        assert ids(memory.recall(metadata=wanted).records) == found
        assert ids(memory.recall("deploy", metadata=wanted).records) == found
    assert not memory.recall("infra").records


def test_an_update_keeps_what_is_absent_and_clears_what_is_empty(memory, clock):
    at = (clock.now + timedelta(1)).astimezone(timezone(timedelta(hours=9)))
    written = memory.record("one", type="user", id="a", metadata={"k": "v"}, expires_at=at)
    memory.update("a", "two", expected_version=written.version)
    assert (memory.get("a").metadata, memory.get("a").expires_at) == ({"k": "v"}, at)
    memory.update("a", "two", metadata={}, expires_at=NEVER)
    assert (memory.get("a").metadata, memory.get("a").expires_at) == ({}, None)


@pytest.mark.parametrize(
    "bad",
    [
        *({"metadata": value} for value in ({"n": 1}, {1: "n"}, {"": "v"}, {"k": "v" * 1001}, "k")),
        *({"expires_at": at} for at in (datetime(2030, 1, 1), 60, datetime(1, 1, 1, tzinfo=UTC))),  # noqa: DTZ001
    ],
)
def test_a_bad_value_is_refused_by_name(memory, bad):
    with pytest.raises(errors.InvalidArgument, match=r"metadata|expires_at|date"):
        memory.record("one", type="user", **bad)
    assert not list(memory.list())


def test_no_metadata_is_shared_between_records(memory):
    record = memory.get(memory.record("one", type="user").id)
    with pytest.raises(TypeError):
        record.metadata["k"] = "v"
    assert record in {record}


def test_an_expired_record_leaves_recall_and_purge_removes_it(memory, clock):
    soon = clock.now + timedelta(hours=1)
    memory.record("Door code 4411.", type="user", id="code", pinned=True, expires_at=soon)
    memory.record("Door rules: [[code]].", type="user", id="rules", expires_at=soon + timedelta(9))
    assert ids(memory.recall("door").records) == ["code", "rules"]
    assert memory.purge() == 0
    clock.now = soon
    for query in (None, "door", "rules"):
        result = memory.recall(query, include_archived=True)
        assert (ids(result.records), result.left_out_count) == (["rules"], 0)
    assert ids(memory.list()) == ["code", "rules"]
    assert (memory.purge(dry_run=True), memory.purge()) == (1, 1)
    assert ids(memory.list()) == ["rules"]


def test_expired_records_crowd_out_no_others(store_url, clock):
    with Memory.open(store_url, clock=clock) as memory:
        gone = {"type": "user", "content": "tea", "pinned": True, "expires_at": clock.now}
        memory.load([gone | {"id": f"r{n}"} for n in range(130)])
        memory.record("Takes tea with milk at five.", type="user", id="kept")
        assert ids(memory.recall().records) == ids(memory.recall("tea").records) == ["kept"]
