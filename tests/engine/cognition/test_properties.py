from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol import Memory, StoreProvider
from memory_protocol.model import (
    Caller,
    ListRecordsRequest,
    MemoryType,
    Policy,
    Sector,
    SleepReport,
)
from memory_providers import InMemoryStore

START = datetime(2026, 1, 1, tzinfo=UTC)
TEXTS = [
    "deploy failed: migration timed out on the orders table",
    "rolled back the deploy after the migration hung",
    "The payment webhook arrived twice",
    "Lunch was late",
]
NAMESPACES = ["default", "other"]


class World:
    def __init__(self):
        self.now = START
        self.provider = StoreProvider(InMemoryStore(), clock=lambda: self.now)

    def memory(self, project="shop", namespace="default"):
        return Memory(self.provider, Caller(project=project, session=project), namespace=namespace)

    def records(self, namespace):
        request = ListRecordsRequest(namespace=namespace, page_size=1000)
        return {record.id: record for record in self.provider.list_records(request).records}


@settings(max_examples=60)
@given(
    st.sampled_from(MemoryType),
    st.sampled_from(Sector),
    st.lists(st.tuples(st.floats(0, 500), st.booleans()), max_size=8),
)
def test_salience_is_bounded_rises_only_with_use_and_ignores_attention(type, sector, steps):
    watched, ignored = worlds = World(), World()
    for world in worlds:
        world.memory().record("A note", id="note", type=type, sector=sector)
    last = 1.0
    for days, is_used in steps:
        for world in worlds:
            world.now += timedelta(days)
        memory = watched.memory()
        memory.sleep(), memory.recall("note"), memory.explain("note"), memory.timeline("note")
        assert 0 <= memory.get("note").salience <= last
        last = memory.get("note").salience
        if is_used:
            ignored.memory().reinforce("note")
            before, last = last, memory.reinforce("note").salience
            assert before <= last <= 1
    assert watched.memory().get("note").salience == ignored.memory().get("note").salience


write = st.tuples(
    st.sampled_from(TEXTS),
    st.sampled_from(["project", "project", "feedback"]),
    st.sampled_from(["project", "project", "session", "global"]),
    st.sampled_from(["shop", "blog"]),
    st.sampled_from(NAMESPACES),
)
night = st.tuples(st.lists(write, min_size=4, max_size=12), st.sampled_from([1, 30, 300]))


@settings(max_examples=30)
@given(st.lists(night, min_size=1, max_size=4), st.sampled_from([2, 10_000]))
def test_sleep_loses_nothing_and_mixes_nothing(nights, partition_size):
    world = World()
    sleeper = world.memory()
    sleeper.set_policy(Policy(partition_size=partition_size))
    for writes, days in nights:
        for text, type, scope, project, namespace in writes * 2:
            world.memory(project, namespace).record(text, type=type, scope=scope, sector="episodic")
        world.now += timedelta(days)
        before, theirs = map(world.records, NAMESPACES)
        assert sleeper.sleep(dry_run=True) == sleeper.sleep()
        after = world.records("default")

        assert world.records("other") == theirs
        assert after.keys() >= before.keys()
        for id, old in before.items():
            for field in () if old.sources else ("content", "version", "updated_at", "salience"):
                assert getattr(after[id], field) == getattr(old, field)
        for record in after.values():
            for end in map(after.get, (*record.sources, *record.waypoints)):
                assert (end.type, end.scope, end.owner) == (record.type, record.scope, record.owner)
        sources = [source for record in after.values() for source in record.sources]
        assert len(sources) == len(set(sources))
        assert sleeper.sleep() == SleepReport()
