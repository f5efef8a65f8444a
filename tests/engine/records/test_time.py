"""Put, a record's versions, and Recall as of an earlier time."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from memory_protocol import Caller, Memory, MemoryProtocolError, errors
from memory_protocol.grpc import Server


@pytest.fixture
def m(memory):
    return Memory(memory.provider, memory.caller, undoable=True)


def texts(records):
    return [record.content for record in records]


def believed(memory, at, query="lives"):
    return texts(memory.recall(query, as_of=at).records)


@pytest.mark.parametrize("name", ["city", "Home City", "user.city", "user/city", "memory", "C++"])
def test_put_creates_and_then_replaces(m, name):
    first = m.put(name, "Lives in Oslo.", type="user", tags="home", pinned=True)
    second = m.put(name, "Lives in Bergen.", type="user", importance=0.9)
    [record] = m.list()
    assert first.id == second.id == record.id == m.get(name).id
    assert (record.version, record.tags, record.pinned) == (second.version, (), True)
    assert record.importance == 0.9
    assert texts(m.history(name)) == ["Lives in Bergen.", "Lives in Oslo."]
    m.undo()
    assert (m.get(name).tags, m.get(name).importance) == (("home",), 0.75)


def test_names_that_differ_in_punctuation_are_different_records(m):
    names = ["C++", "C#", "c", "a/b", "a-b", "a.b", "a\\b"]
    for name in names:
        m.put(name, name, type="user")
    assert [m.get(name).content for name in names] == names


def test_putting_the_same_text_again_changes_nothing_but_unarchives(m, clock):
    first = m.put("city", "Lives in Oslo.", type="user")
    m.adjust("city", archived=True)
    clock.advance(days=1)
    assert m.put("city", "Lives in Oslo.", type="user") == first
    assert texts(m.recall().records) == texts(m.history("city")) == ["Lives in Oslo."]


def test_each_project_has_its_own_record_of_a_name(m):
    blog = Memory(m.provider, Caller(project="blog"), undoable=True)
    for text in ("one", "two"):
        m.put("plan", f"shop {text}", type="project")
        blog.put("plan", f"blog {text}", type="project")
    m.delete("plan")
    blog.put("plan", "blog three", type="project")
    assert texts(blog.list()) == ["blog three"]
    assert texts(blog.history("plan")) == ["blog three", "blog two", "blog one"]
    assert texts(m.history("plan")) == ["shop two", "shop one"]


def test_concurrent_puts_leave_one_record_and_every_version(m):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda n: m.put("k", f"v{n}", type="user"), range(18)))
    assert {result.id for result in results} == {record.id for record in m.list()} == {"k"}
    assert sorted(texts(m.history("k"))) == sorted(f"v{n}" for n in range(18))


def test_a_put_under_review_waits(m):
    held = Memory(m.provider, m.caller, review=True)
    m.put("city", "Lives in Oslo.", type="user")
    assert held.put("city", "Lives in Bergen.", type="user").status == "pending"
    assert held.put("pet", "Lives with a cat.", type="user").status == "pending"
    assert texts(m.recall("lives").records) == ["Lives in Oslo."]


@pytest.mark.parametrize(
    ("id", "fields", "cause"),
    [
        (" ", {"type": "user"}, "id is empty"),
        ("city", {"type": "feedback"}, "never change"),
        ("city", {"type": "user", "supersedes": "city"}, "supersedes"),
    ],
)
def test_put_refuses(m, id, fields, cause):
    m.put("city", "Lives in Oslo.", type="user")
    with pytest.raises(errors.InvalidArgument, match=cause):
        m.put(id, "Other.", **fields)
    assert texts(m.list()) == ["Lives in Oslo."]


def test_history_has_each_text_once_and_nothing_erased(m, memory):
    m.put("a", "one", type="user")
    m.adjust("a", pinned=True)
    Memory(m.provider, m.caller, review=True, undoable=True).update("a", "two")
    assert texts(m.history("a")) == ["one"]
    m.approve("a")
    assert texts(m.history("a")) == ["two", "one"]
    memory.delete("a")
    with pytest.raises(errors.NotFound):
        m.history("a")


def test_long_versions_come_in_pages_over_the_wire(clock):
    with (
        Memory.open("memory:", clock=clock) as local,
        Server(local.provider, "127.0.0.1:0") as server,
        Memory.open(server.url, undoable=True) as remote,
    ):
        for n in range(6):
            clock.advance(days=1)
            remote.put("a", f"Lives at {n}", type="user", payload=" " * 900_000)
        assert [text[-1] for text in texts(remote.history("a"))] == list("543210")
        assert believed(remote, clock.now - timedelta(days=2)) == ["Lives at 3"]


def test_as_of_follows_updates_supersession_deletion_and_expiry(m, clock):
    def day(n):
        return start + timedelta(days=n, hours=1)

    start = clock.now
    for write in (
        lambda: m.put("city", "Lives in Oslo.", type="user"),
        lambda: m.put("city", "Lives in Bergen.", type="user"),
        lambda: m.record("Lives in Rome.", type="user", id="rome", supersedes="city"),
        lambda: m.delete("rome"),
        lambda: m.update("city", "Lives in Turku.", expires_at=day(5)),
    ):
        write()
        clock.advance(days=1)
    clock.advance(days=9)
    assert [[text[9:-1] for text in believed(m, day(n))] for n in range(-1, 6)] == [
        *([], ["Oslo"], ["Bergen"], ["Rome", "Bergen"], ["Bergen"], ["Turku"], [])
    ]
    assert believed(m, day(0), "oslo") == ["Lives in Oslo."]
    assert not believed(m, day(0), "turku")
    assert "Oslo" in str(m.context("lives", as_of=day(0)))


def test_as_of_never_passes_later_text_off_as_earlier(memory, clock):
    memory.put("city", "Lives in Oslo.", type="user")
    memory.record("Lives with a cat.", type="user", id="pet")
    then = clock.now
    clock.advance(days=1)
    memory.put("city", "Lives in Bergen.", type="user")
    memory.record("Lives with a dog.", type="user", supersedes="pet")
    [record] = memory.recall("lives", as_of=then).records
    assert (record.content, record.superseded_by) == ("Lives with a cat.", "")


@pytest.mark.parametrize("seed", range(12))
def test_as_of_gives_what_recall_gave_then(clock, seed):
    draw, answers = random.Random(seed), {}
    m = Memory.open("memory:", clock=clock, undoable=True)
    held = Memory(m.provider, m.caller, undoable=True, review=True)

    def answer(**when):
        found = m.recall(**when).records
        return [(r.id, r.content, r.superseded_by, r.pinned, r.salience) for r in found]

    for n in range(60):
        id, other = draw.sample("abcde", 2)
        write = draw.choice(
            [
                lambda id, _, text: m.put(id, text, type="user"),
                lambda id, _, text: held.put(id, text, type="user"),
                lambda id, other, text: m.record(text, type="user", id=id, supersedes=other),
                lambda id, other, _: m.adjust(id, superseded_by=other),
                lambda id, *_: m.adjust(id, pinned=True),
                lambda id, *_: m.approve(id),
                lambda id, *_: m.delete(id),
                lambda *_: m.undo(),
            ]
        )
        clock.advance(hours=1)
        with suppress(MemoryProtocolError):
            write(id, other, f"text {n}")
        answers[clock.now] = answer()
    assert {at: answer(as_of=at) for at in answers} == answers


def test_recall_reads_no_earlier_version(clock):
    """So fifty versions of each record cost it nothing."""
    m = Memory.open("memory:", clock=clock, undoable=True)
    for n in range(50):
        m.put("city", f"Lives at number {n}.", type="user")
    store, kinds = m.provider.store, set()
    scan, get = store.scan, store.get
    store.scan = lambda selection: kinds.add(selection.kind) or scan(selection)
    store.get = lambda namespace, kind, key: kinds.add(kind) or get(namespace, kind, key)
    assert texts(m.recall("lives").records) == ["Lives at number 49."]
    assert "record" in kinds
    assert "change" not in kinds


def test_the_guides_examples():
    page = (Path(__file__).parents[3] / "docs/guides/history.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page))
    assert "assert " in script
    exec(script, {})


def test_put_brings_a_superseded_record_back_into_force_until_undone(memory):
    memory = Memory(memory.provider, memory.caller, undoable=True)
    memory.put("city", "Lives in Oslo.", type="user")
    paris = memory.record("Lives in Paris.", type="user", supersedes="city").id
    memory.put("city", "Lives in Madrid.", type="user")
    assert "Madrid" in str(memory.context("lives"))
    memory.undo("city")
    assert memory.get("city").superseded_by == paris
