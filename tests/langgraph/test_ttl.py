from datetime import UTC, datetime, timedelta
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from memory_protocol import Memory, StoreProvider
from memory_protocol.langgraph import MemoryStore
from memory_protocol.model import Caller
from memory_providers import InMemoryStore

NS = ("users", "u1")


class Clock:
    now = datetime(2026, 3, 18, tzinfo=UTC)

    def wait(self, minutes):
        self.now += timedelta(minutes=minutes)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["sqlite", "file"])
def memory(request, tmp_path, clock):
    with Memory.open(f"{request.param}:{tmp_path / 'store'}", clock=lambda: clock.now) as opened:
        yield opened


def test_an_expired_item_is_gone_from_every_read_and_then_swept(memory, clock):
    store = MemoryStore(memory)
    store.put(NS, "code", {"text": "door code"}, ttl=5)
    store.put(("other",), "kept", {"text": "door colour"})
    memory.record("Not an item.", type="reference", id="note", expires_at=clock.now)
    clock.wait(5)
    assert store.get(NS, "code") is None
    assert [item.key for item in store.search((), query="door")] == ["kept"]
    assert store.list_namespaces() == [("other",)]
    assert (store.sweep_ttl(), store.sweep_ttl(), len(list(memory.list()))) == (1, 0, 2)


@pytest.mark.parametrize(
    "read", [lambda s, **o: s.get(NS, "k", **o), lambda s, **o: s.search(NS, **o)]
)
def test_a_read_starts_the_ttl_anew_and_is_no_update(memory, clock, read):
    store, written = MemoryStore(memory), clock.now
    store.put(NS, "k", {"n": 1}, ttl=5)
    for _ in range(3):
        clock.wait(4)
        assert read(store)
    assert store.get(NS, "k").updated_at == written
    clock.wait(4)
    assert read(store, refresh_ttl=False)
    clock.wait(1)
    assert not read(store)


def test_a_put_replaces_the_ttl_and_revives_an_expired_key(memory, clock):
    store = MemoryStore(memory)
    store.put(NS, "k", {"n": 1}, ttl=5)
    clock.wait(9)
    store.put(NS, "k", {"n": 2})
    clock.wait(10_000)
    assert store.get(NS, "k").value == {"n": 2}


def test_a_graph_writes_with_the_default_ttl(memory, clock):
    class State(TypedDict):
        visits: int

    def count(state: State, *, store: BaseStore):
        visits = (item.value["n"] if (item := store.get(NS, "visits")) else 0) + 1
        store.put(NS, "visits", {"n": visits})
        return {"visits": visits}

    builder = StateGraph(State).add_node(count).add_edge(START, "count")
    graph = builder.compile(store=MemoryStore(memory, ttl={"default_ttl": 60}))
    counted = []
    for minutes in (0, 59, 61):
        clock.wait(minutes)
        counted.append(graph.invoke({"visits": 0})["visits"])
    assert counted == [1, 2, 1]


def test_a_ttl_that_cannot_be_kept_is_refused(store):
    refusal = (
        (ValueError, "ttl must be minutes") if store.supports_ttl else (NotImplementedError, "TTL")
    )
    for ttl in (-1, float("nan"), "5"):
        with pytest.raises(refusal[0], match=refusal[1]):
            store.put(NS, "k", {}, ttl=ttl)
    assert store.get(NS, "k") is None


def test_reads_do_not_fill_the_queue_of_a_provider_that_reviews():
    with Memory(StoreProvider(InMemoryStore(), review=True), Caller(project="app")) as memory:
        store = MemoryStore(memory)
        for key in "abc":
            store.put(NS, key, {"text": key}, ttl=60)
        for record in list(memory.list(status="pending")):
            memory.approve(record.id)
        assert len(store.search(NS)) == 3
        assert len(list(memory.list(status="pending"))) == 1
