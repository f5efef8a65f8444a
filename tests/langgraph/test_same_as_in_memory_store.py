"""The same operations on ours and on LangGraph's own store.

docs/guides/langgraph.md lists the deliberate differences. Each is set aside here by name, and has
a test in test_langgraph_store.py.
"""

import json
import random

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

LABELS = ["u1", "u10", "U1", "a", "a:b", "b:c", "é", "%"]
KEYS = ["k", "K", "k ", "", "c", "b:c", "../k", "\x00", "\ud800"]
ATOMS = [None, True, 0, 1, -0.0, 2.5, 1e300, 10**40, "", "tea", "[[k]]", "\x00\udfff\u2028\r\n"]
OPERATORS = ["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]
EVERYTHING = 10**6


def some_json(r, depth=2):
    if depth and (shape := r.random()) < 0.4:
        if shape < 0.15:
            return [some_json(r, depth - 1) for _ in range(r.randrange(3))]
        return {name: some_json(r, depth - 1) for name in r.sample("xy", r.randrange(3))}
    return r.choice(ATOMS)


def some_value(r):
    # `n` is always a number, because theirs raises when it orders anything else.
    fields = [("n", r.randrange(4)), ("in", {"n": r.choice([1, 2.5, "3"])}), ("any", some_json(r))]
    return dict(r.sample(fields, 3))


def some_filter(r):
    bounds = {name: r.randrange(4) for name in r.sample(OPERATORS, r.randint(1, 2))}
    equality = {r.choice(["$eq", "$ne"]): some_json(r)}
    choices = [{"n": bounds}, {"in": {"n": bounds}}, {"any": some_json(r)}, {"any": equality}]
    return r.choice([None, {"absent": None}, {"n": 1, "in": {}}, *choices])


def some_op(r, namespaces):
    namespace, key = r.choice(namespaces), r.choice(KEYS)
    prefix = namespace[: r.randrange(4)]
    conditions = tuple(
        MatchCondition(side, tuple(r.choice([label, "*"]) for label in path))
        for side, path in (("prefix", prefix), ("suffix", namespace[-r.randint(1, 2) :]))
        if r.random() < 0.6
    )
    put = PutOp(namespace, key, some_value(r), r.choice([None, False, ["any"]]))
    return r.choice(
        [
            *[put] * 4,
            PutOp(namespace, key, None),
            GetOp(namespace, key),
            SearchOp(prefix, some_filter(r), EVERYTHING, query=r.choice([None, "tea"])),
            SearchOp(namespace, some_filter(r), r.randrange(4), r.randrange(3)),
            ListNamespacesOp(conditions, r.choice([None, 1, 2]), r.randint(1, 9), r.randrange(2)),
        ]
    )


def exactly(item):
    """As JSON text, which tells 1 from True and 0 from -0.0, and keeps the order of keys."""
    return item and (item.namespace, item.key, json.dumps(item.value))


def in_use(theirs):
    """A copy without the empty namespaces that theirs goes on listing."""
    copy = InMemoryStore()
    copy.batch(PutOp(i.namespace, i.key, i.value) for i in theirs.search((), limit=EVERYTHING))
    return copy


def compare(store, seed, batches):
    r, theirs, returned = random.Random(seed), InMemoryStore(), 0
    namespaces = [tuple(r.choices(LABELS, k=r.randint(1, 3))) for _ in range(4)]
    namespaces += [("u1",), ("u10",), ("u1", "a"), ("a", "b:c"), ("a:b", "c")]
    for _ in range(batches):
        ops = [some_op(r, namespaces) for _ in range(r.randint(1, 3))]
        before = in_use(theirs)
        for op, got, wanted in zip(ops, store.batch(ops), theirs.batch(ops), strict=True):
            if isinstance(op, ListNamespacesOp):
                assert got == before.batch([op])[0], op
            elif not isinstance(op, SearchOp):
                assert exactly(got) == exactly(wanted), op
            elif op.limit == EVERYTHING:  # Ours ranks, and does not group by namespace.
                assert sorted(map(exactly, got)) == sorted(map(exactly, wanted)), op
            elif len({i.namespace for i in before.search(op[0], limit=EVERYTHING)}) <= 1:
                assert list(map(exactly, got)) == list(map(exactly, wanted)), op
            returned += bool(got)
    assert returned > batches / 5


def test_random_operations_give_the_same_results(store):
    compare(store, seed=1, batches=100)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(2, 12))
def test_many_random_operations_give_the_same_results(store, seed):
    compare(store, seed, batches=300)
