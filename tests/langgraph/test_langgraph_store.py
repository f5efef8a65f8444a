import asyncio
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.store.base import BaseStore, PutOp

from memory_protocol import Memory
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.langgraph import MemoryStore

NS = ("users", "u1")
GUIDE = Path(__file__).parents[2] / "docs/guides/langgraph.md"


@pytest.fixture
def local(clock):
    with Memory.open("memory:", project="app", clock=clock) as memory:
        yield memory


def keys(items):
    return [item.key for item in items]


def scored(items):
    return [item.key for item in items if item.score is not None]


def test_any_json_value_comes_back_exactly(store):
    values = [
        {},
        {"z": 1, "a": {}, "": [], "m": [{}, None, True, 1, 1.0, -0.0, 5e-324, 0.1 + 0.2]},
        {"big": -(10**400), "inf": float("inf"), "nan": float("nan")},
        {"\x00": "\x00", "\ud800": "\udfff\ud800", "escape": "\\ud800\\\ud800"},
        {"text": "---\r\na: b\n---\n\x85\u2028\ufeff\uffff\x7f  🙂 e\u0301 "},
        {"text": "long " * 200_000},
    ]
    for value in values:
        store.put(NS, "k", value)
        assert json.dumps(store.get(NS, "k").value) == json.dumps(value)


def test_look_alike_names_never_meet(store):
    names = [(("a", "b:c"), "k"), (("a:b", "c"), "k"), (("a",), "b:c"), (("a:b",), "c")]
    names += [(("u1",), key) for key in ("a b", "a-b", "A-B", "é", "e\u0301", "", "\ud800", "con")]
    names += [(("u1",), "x" * 5000 + end) for end in "12"]
    names += [(("u10",), "k"), (("u1", "0"), "k"), (("*",), "k")]
    names += [(("d",) * 70 + (end,), "k") for end in "12"]
    for n, name in enumerate(names):
        store.put(*name, {"n": n})
    assert [store.get(*name).value["n"] for name in names] == list(range(len(names)))
    for prefix in {namespace for namespace, _ in names}:
        under = {name for name in names if name[0][: len(prefix)] == prefix}
        for query in (None, "n"):
            found = store.search(prefix, query=query, limit=99)
            assert {(item.namespace, item.key) for item in found} == under


def test_a_query_ranks_and_the_rest_follow(store):
    store.put(NS, "home", {"text": "Lives in Lisbon"})
    store.put(NS, "hidden", {"text": "peanut allergy"}, index=False)
    store.put(NS, "other-field", {"text": "x", "note": "peanut allergy"}, index=["text"])
    store.put(NS, "weak", {"text": "Sold peanuts at the ball park for a summer"})
    store.put(NS, "strong", {"facts": [{"body": "A peanut allergy"}]}, index=["facts[*].body"])
    found = store.search(NS, query="peanut allergy \ud800")
    assert keys(found) == ["strong", "weak", "home", "hidden", "other-field"]
    assert scored(found) == ["strong", "weak"]
    assert 1 == found[0].score > found[1].score > 0
    pages = [store.search(NS, query="peanut allergy", offset=n, limit=2) for n in (0, 2, 4)]
    assert [key for page in pages for key in keys(page)] == keys(found)


def test_links_and_neighbours_lend_nothing(local):
    store = MemoryStore(local)
    store.put(("users", "u2"), "secret", {"text": "The code is 4711"})
    [secret] = local.list()
    store.put(NS, "k", {"text": f"What about the locker? See [[{secret.id}]]"})
    assert secret.id in [record.id for record in local.recall("locker").records]
    assert keys(store.search(NS, query="locker code")) == ["k"]
    assert scored(store.search(("users",), query="locker")) == ["k"]


def test_a_filter_reaches_past_the_ranked_items(local):
    store = MemoryStore(local)
    store.put(NS, "wanted", {"text": "tea among a good many other words", "keep": True})
    store.batch(PutOp(NS, str(n), {"text": "tea"}) for n in range(1050))
    assert keys(store.search(NS, query="tea", filter={"keep": True})) == ["wanted"]


def test_writers_that_create_one_key_at_once_leave_one_record(memory, monkeypatch):
    store, together, record = MemoryStore(memory), threading.Barrier(6), memory.record

    def record_together(*arguments, **options):
        together.wait(60)
        return record(*arguments, **options)

    monkeypatch.setattr(memory, "record", record_together)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: store.put(NS, "k", {"n": n}), range(6)))
    assert len(list(memory.list())) == 1
    assert store.get(NS, "k").value["n"] in range(6)


def test_values_are_copies(local):
    store, value = MemoryStore(local), {"list": [1], "pair": (1, 2)}
    store.put(NS, "k", value)
    value["list"].append(2)
    store.get(NS, "k").value["list"].append(3)
    store.search(NS)[0].value["list"].append(4)
    assert store.get(NS, "k").value == {"list": [1], "pair": [1, 2]}
    assert keys(store.search(NS, filter={"pair": {"$eq": (1, 2)}})) == ["k"]


def test_the_deliberate_differences(local, clock):
    store, created = MemoryStore(local), clock.now
    for namespace, key, value in [
        (NS, "exact", {"n": 2**53 + 1}),
        (("users", "u2"), "dated", {"n": "2026-03-01"}),
        (NS, "missing", {}),
        (("emptied",), "k", {}),
        (NS, "exact", {"n": 2**53 + 1}),
    ]:
        store.put(namespace, key, value)
        clock.advance(seconds=1)
    store.delete(("emptied",), "k")
    assert keys(store.search(())) == ["exact", "dated", "missing"]
    assert store.get(NS, "exact").created_at == created < store.get(NS, "exact").updated_at
    assert store.list_namespaces() == [NS, ("users", "u2")]
    assert keys(store.search((), filter={"n": {"$gt": 2**53}})) == ["exact"]
    assert keys(store.search((), filter={"n": {"$gt": "2026-02-28"}})) == ["dated"]


def holding_itself():
    value = {}
    value["self"] = value
    return value


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"a": [date(2026, 1, 1)]}, r"value\['a'\]\[0\] is of type date"),
        ({"a": {1: "x"}}, "key that is not text"),
        (["x"], "must be a dict"),
        (holding_itself(), "holds itself"),
        ({"a": "x" * 2**20}, "limit is 1 MiB"),
        ({"a": [10**5000]}, "4300 digits"),
        ({"a": chr(0xD83D) + chr(0xDE00)}, "UTF-16 halves"),
    ],
    ids=range(7),
)
def test_a_bad_value_is_named_and_its_batch_writes_nothing(local, value, cause):
    with pytest.raises(InvalidArgument, match=cause):
        MemoryStore(local).batch([PutOp(NS, "good", {}), PutOp(NS, "bad", value)])
    assert not list(local.list())


def test_bad_options_are_refused(local):
    store = MemoryStore(local)
    with pytest.raises(ValueError, match=r"unknown operator '\$in'"):
        store.search(NS, filter={"a": {"b": {"$in": [1]}}})
    with pytest.raises(ValueError, match="offset"):
        store.search(NS, offset=-1)
    with pytest.raises(ValueError, match="list of paths"):
        store.put(NS, "k", {}, index="text")


def test_projects_and_other_records_stay_apart(tmp_path, monkeypatch):
    url = f"sqlite:{tmp_path / 'db'}"
    with MemoryStore(url) as first, Memory.open(url, project="other") as memory:
        memory.record("Drinks tea", type="reference", scope="global")
        first.put(NS, "k", {"drink": "tea"})
        MemoryStore(memory).put(NS, "k", {"drink": "coffee"})
    monkeypatch.chdir(tmp_path)
    with MemoryStore(url) as again:
        assert [item.value for item in again.search((), query="tea")] == [{"drink": "tea"}]


def test_items_outlast_sleep_and_purge(local, clock):
    store = MemoryStore(local)
    for n in range(5):
        store.put(NS, str(n), {"text": f"Yesterday the deploy failed at step {n}"})
    clock.advance(days=20_000)
    local.sleep()
    local.purge()
    assert len(scored(store.search(NS, query="deploy"))) == len(list(local.list())) == 5


def test_a_put_under_review_waits(local):
    store = MemoryStore(Memory(local.provider, local.caller, review=True))
    seen = None
    for n in (1, 2):
        store.put(NS, "k", {"n": n})
        assert store.get(NS, "k") == seen
        assert len(store.search(NS, query="n")) == n - 1
        local.approve(next(local.list()).id)
        assert (seen := store.get(NS, "k")).value == {"n": n}


def test_a_later_format_is_not_misread(local):
    store = MemoryStore(local)
    store.put(NS, "k", {})
    local.update(next(local.list()).id, "text", payload='{"langgraph": 2}')
    with pytest.raises(FailedPrecondition, match="format 2"):
        store.get(NS, "k")


def test_an_async_graph_remembers_between_runs(store):
    graphs = pytest.importorskip("langgraph.graph", reason="needs langgraph")

    class State(TypedDict):
        said: str
        recalled: list[str]

    async def converse(state: State, *, store: BaseStore):
        found = await store.asearch(NS, query=state["said"], limit=1)
        await store.aput(NS, state["said"], {"content": state["said"]})
        return {"recalled": [item.value["content"] for item in found]}

    builder = graphs.StateGraph(State).add_node(converse).add_edge(graphs.START, "converse")
    graph = builder.compile(store=store)

    async def talk():
        await asyncio.gather(*(graph.ainvoke({"said": s}) for s in ("I row", "My cat is Tom")))
        return await graph.ainvoke({"said": "What is my cat called?"})

    assert asyncio.run(talk())["recalled"] == ["My cat is Tom"]


def test_the_guide_runs(tmp_path, monkeypatch):
    pytest.importorskip("langgraph.graph", reason="needs langgraph")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {"__name__": "__main__"})
