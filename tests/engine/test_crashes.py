"""Every writing operation, cut short at each of its writes to a store with no transactions.

Requests are built from the names and types of their fields, so a new operation is covered by
being in the table.
"""

import shutil
from dataclasses import MISSING, is_dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import EnumType
from functools import cache
from itertools import count, product
from typing import get_args, get_origin

import pytest

from memory_protocol import Caller, Memory, MemoryProtocolError, StoreProvider, model
from memory_protocol._engine.records.kinds import KINDS, UNFINISHED
from memory_protocol._protocol.operations import OPERATIONS, Role
from memory_protocol.model._fields import fields_of
from memory_protocol.store import Selection, Store
from memory_providers import FileStore, InMemoryStore, SqliteStore

NOW = datetime(2026, 3, 18, tzinfo=UTC)
CALLER = Caller(project="shop", session="s1")
EPISODES = [
    "hunter2 leaked: deploy failed as the migration timed out",
    "Friday's deploy broke because the migration lock timed out",
    "rolled back the deploy after the migration hung",
]
WRITING = [
    operation
    for operation in OPERATIONS.values()
    if operation.role is not Role.READ and not operation.name.startswith("list_")
]


class Crash(BaseException):
    pass


class Crashing(Store):
    """Only the five methods, of which those that write fail from the `at`th write on."""

    def __init__(self, store, at=0):
        self.store, self.at, self.writes = store, at, 0

    def write(self):
        self.writes += 1
        if self.writes >= self.at > 0:
            raise Crash
        return self.store

    def insert(self, entry):
        return self.write().insert(entry)

    def replace(self, entry, expected_version):
        return self.write().replace(entry, expected_version)

    def remove(self, entry):
        return self.write().remove(entry)

    def get(self, namespace, kind, key):
        return self.store.get(namespace, kind, key)

    def scan(self, selection):
        return self.store.scan(selection)

    def refresh(self, namespace):
        self.store.refresh(namespace)


def over(store, namespace="default", now=NOW, **switches):
    provider = StoreProvider(store, clock=lambda: now, project="shop", session="s1")
    return Memory(provider, CALLER, namespace=namespace, **switches)


def populate(store, namespace):
    """A record in each state that an operation may find one in."""
    then = NOW - timedelta(days=1)
    m, held = (over(store, namespace, then, undoable=True, review=r) for r in (False, True))
    for n, text in enumerate(EPISODES):
        m.record(text, type="project", id=f"episode{n}", sector="episodic")
    m.sleep()
    for n in range(3):
        m.record(f"webhook retry storm number {n} hit billing", type="project", sector="episodic")
    for id, older in (("old", ""), ("middle", "old"), ("new", "middle"), ("free", "")):
        m.record(f"port of {id}", type="project", id=id, supersedes=older, idempotency_key=id)
    m.record("port of gone", type="project", id="gone", supersedes="free")
    m.delete("gone")
    held.record("port of pending", type="project", id="pending", supersedes="new")
    for id in ("edited", "proposed", "archived", "undone"):
        m.update(m.record("one", type="project", id=id).id, "two")
    m.update("edited", "three")
    held.update("proposed", "three")
    m.adjust("undone", superseded_by="archived")
    m.adjust("archived", archived=True)
    m.update("undone", "three")
    m.undo()


IDS = "episode0 middle new gone pending edited proposed archived undone unknown".split()  # noqa: SIM905
CHOICES = {
    "id": IDS,
    "type": ["project"],
    "scope": ["project"],
    "undoable": [False, True],
    "review": [False, True],
    "old_project": ["shop"],
    "sources": [("episode0", "episode1"), ("old", "free")],
    "policy": [model.Policy(lasting_factor=2.0, superseded_factor=0.5)],
    "records": [tuple(model.MemoryRecord(type="user", scope="global", content=c) for c in "ab")],
}
EXTRAS = {"supersedes": "old", "idempotency_key": "k", "superseded_by": "free", "pinned": True}


def any_value(hint, name):
    if get_origin(hint) is tuple:
        return tuple(any_value(get_args(hint)[0], f"{name} {n}") for n in range(2))
    if is_dataclass(hint):
        needed = (f for f in fields_of(hint).values() if f.default is MISSING)
        return hint(**{f.name: any_value(f.type, f"{name} {f.name}") for f in needed})
    if isinstance(hint, EnumType):
        return next(iter(hint))
    return {str: "user" if name.endswith("role") else f"some {name}", datetime: NOW}[hint]


def requests_for(operation):
    fields = fields_of(operation.request)
    choices = {
        name: CHOICES.get(name) or [any_value(field.type, name)]
        for name, field in fields.items()
        if name in CHOICES or field.default is MISSING or name == "messages"
    }
    if "content" in fields and fields.get("id") and fields["id"].default == "":
        choices["id"] = ["unknown", "gone", "old"]
    extras = {name: value for name, value in EXTRAS.items() if name in fields}
    for values in product(*choices.values()):
        request = operation.request(caller=CALLER, **dict(zip(choices, values, strict=True)))
        yield request
        yield from (replace(request, **{name: value}) for name, value in extras.items())


def state(store, namespace):
    """All that a caller can find out, less the serials of changes."""
    memory = over(store, namespace)
    items = list(memory.export())
    everyone = model.ListChangesRequest(namespace=namespace, limit=1000)
    return (
        [item for item in items if "entry" not in item],
        [(c.record_id, c.action) for c in memory.provider.list_changes(everyone).changes],
        sum(item["entry"]["kind"] == "change" for item in items if "entry" in item),
        memory.provider.get_policy(model.GetPolicyRequest(namespace=namespace)),
        [card.rank for card in store.cards(Selection(namespace))],
    )


def run(operation, request, store):
    """Make the call, with every page of it. Return whether it was accepted."""
    memory = over(store, request.namespace)
    if operation.traits.get("volatile") and hasattr(request, "id"):
        request = replace(request, id=memory.hold("held text").id)
    try:
        while token := getattr(operation.on(memory.provider, request), "next_page_token", ""):
            request = replace(request, page_token=token)
    except MemoryProtocolError:
        return False
    return True


def namespace_for(operation):
    """A user's if only that is accepted; else the default, which is the one a folder shows."""
    for namespace in ("default", over(InMemoryStore()).for_user("ann").namespace):
        for request in requests_for(operation):
            if run(operation, replace(request, namespace=namespace), in_memory(namespace)):
                return namespace
    raise AssertionError(f"no request for {operation.name} was accepted: add to CHOICES")


@cache
def entries_of(namespace):
    populate(store := InMemoryStore(), namespace)
    return [entry for kind in KINDS for entry in store.scan(Selection(namespace, kind))]


def in_memory(namespace):
    (store := InMemoryStore()).insert_many(entries_of(namespace))
    return store


@pytest.fixture(
    params=["memory", *(pytest.param(kind, marks=pytest.mark.full) for kind in ("sqlite", "file"))]
)
def copy_of(request, memp_home):
    """`copy_of(namespace)` is a function that opens one new copy of the populated store."""
    place, saved, opened = memp_home / "store", memp_home.with_name(f"{memp_home.name}-saved"), []

    def close():
        while opened:
            opened.pop().close()

    def reopen():
        close()
        opened.append(SqliteStore(place) if request.param == "sqlite" else FileStore(place))
        return opened[0]

    def copy(namespace):
        if request.param == "memory":
            return lambda store=in_memory(namespace): store  # noqa: B008
        if not saved.exists():
            populate(reopen(), namespace)
            close()
            shutil.copytree(memp_home, saved)
        close()
        shutil.rmtree(memp_home)
        shutil.copytree(saved, memp_home)
        return reopen

    yield copy
    close()


@pytest.mark.parametrize("operation", WRITING, ids=lambda operation: operation.name)
def test_a_crash_leaves_the_state_before_or_after(operation, copy_of, record_property):
    namespace, points = namespace_for(operation), 0
    before = state(copy_of(namespace)(), namespace)
    seen = []
    for request in (replace(r, namespace=namespace) for r in requests_for(operation)):
        reopen = copy_of(namespace)
        run(operation, request, whole := Crashing(reopen()))
        if not whole.writes or (after := state(reopen(), namespace), whole.writes) in seen:
            continue
        seen.append((after, whole.writes))
        assert not reopen().get(namespace, UNFINISHED, UNFINISHED)
        for at in count(1):
            reopen = copy_of(namespace)
            try:
                run(operation, request, Crashing(reopen(), at))
                break
            except Crash:
                points += 1
            if (found := state(reopen(), namespace)) != after:
                # One that works through many records may stop between two of them.
                assert found == before or is_bulk(operation), f"{request} at write {at}"
                run(operation, request, Crashing(reopen()))
                assert state(reopen(), namespace) == after, f"repeating {request} at write {at}"
    assert points or operation.traits.get("volatile"), "it never wrote: add to CHOICES"
    record_property("crash_points", points)


def is_bulk(operation):
    return operation.traits.get("costly") or operation.name == "set_policy"
