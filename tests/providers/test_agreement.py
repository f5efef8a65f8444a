"""The same operations give the same records, in the same order, on every embedded provider."""

import random
import tempfile
from contextlib import ExitStack, suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol import Caller, Memory, MemoryProtocolError, MemoryScope, MemoryType
from memory_protocol.errors import NotFound

WORDS = "deploy cart key 测试 café [[a]] [[b]] why? \n \r\n --- #1 : yesterday".split(" ")  # noqa: SIM905
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
ids = st.sampled_from(["a", "b", "a-2", "c"])
types, scopes = st.sampled_from(MemoryType), st.sampled_from(MemoryScope)
tags = st.lists(st.sampled_from("xy"), max_size=2)
budgets = st.sampled_from([4, 12, 1000])


def call(name, **arguments):
    return st.tuples(st.just(name), st.fixed_dictionaries(arguments))


records = call(
    "record", text=texts, type=types, scope=scopes, id=ids, title=st.none() | texts, tags=tags
)
operations = st.one_of(
    records,
    call("record", text=texts, type=types, pinned=st.booleans(), supersedes=ids),
    call("update", id=ids, text=texts, title=st.sampled_from([None, "", "B"])),
    call("recall", query=st.none() | texts, token_budget=budgets, explain=st.just(True)),
    call("recall", query=texts, tags=tags, types=st.lists(types), include_pending=st.booleans()),
    call("adjust", id=ids, archived=st.booleans()),
    *(call(name, id=ids) for name in ("get", "delete", "approve", "reject", "reinforce")),
)
callers = st.fixed_dictionaries(
    {"project": st.sampled_from("pq"), "session": st.sampled_from("st")}
).map(lambda fields: Caller(**fields))
pauses = st.sampled_from([0, 60, 86_400 * 40])
reviews = st.sampled_from([False, False, True])


def outcome(memory, name, arguments):
    try:
        result = getattr(memory, name)(**arguments)
    except MemoryProtocolError as error:
        result = type(error)
    return result, list(memory.list()), list(memory.links()), memory.recall("deploy cart key")


@settings(max_examples=25)
@given(
    st.lists(st.tuples(callers, reviews, pauses, records), min_size=3, max_size=8),
    st.lists(st.tuples(callers, reviews, pauses, operations), min_size=5, max_size=20),
)
def test_every_provider_gives_the_same_answers(clock, opening, steps):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        providers = [
            stack.enter_context(Memory.open(url, clock=clock)).provider
            for url in ("memory:", f"file:{folder}/notes", f"sqlite:{folder}/db")
        ]
        for caller, review, pause, operation in opening + steps:
            clock.advance(seconds=pause)
            expected, *others = (
                outcome(Memory(provider, caller, review=review), *operation)
                for provider in providers
            )
            assert others == [expected, expected]


@pytest.mark.parametrize("seed", [1, 2])
def test_sqlites_indexes_agree_with_a_plain_scan_through_churn(tmp_path, clock, seed):
    """Enough records and edits to post, split and withdraw blocks under a warm reader."""
    draw = random.Random(seed)
    url = f"sqlite:{tmp_path}/db"

    def text():
        return " ".join(
            ["common", *(f"w{draw.randrange(400)}" for _ in range(draw.randint(3, 12)))]
        )

    def row(n):
        at = clock.now - timedelta(minutes=draw.randrange(10**5))
        type, tags = draw.choice(list(MemoryType)), ["rare"] * (n % 97 == 0)
        return {"id": f"r{n}", "content": text(), "type": type, "created_at": at, "tags": tags}

    with ExitStack() as stack:
        plain, writer, reader = (
            stack.enter_context(Memory.open(u, project="p", clock=clock))
            for u in ("memory:", url, url)
        )
        for start in range(0, 2400, 600):
            rows = [row(n) for n in range(start, start + 600)]
            edits = [(f"r{n}", text()) for n in draw.sample(range(start // 4, start + 600, 4), 30)]
            for memory in (plain, writer):
                memory.load(rows)
                for id, content in edits:
                    with suppress(NotFound):
                        memory.delete(id) if len(content) % 2 else memory.update(id, content)
            for query, filters in [
                *((f"w{draw.randrange(400)} w{draw.randrange(400)}", {}) for _ in range(4)),
                ("w7 w8", {"types": "user"}),
                ("common", {"tags": "rare"}),
                (None, {}),
                (None, {"scopes": "global", "sectors": "semantic"}),
            ]:
                expected = plain.recall(query, token_budget=300, explain=True, **filters)
                assert expected.records
                assert reader.recall(query, token_budget=300, explain=True, **filters) == expected
