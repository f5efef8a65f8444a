"""Every field in the table survives every way in and out. A new field needs no new test."""

import json
from contextlib import ExitStack
from dataclasses import is_dataclass
from datetime import UTC, datetime
from enum import EnumType
from typing import get_origin

import pytest

from memory_protocol import Caller, Memory, errors, model, open_provider
from memory_protocol.grpc import Server
from memory_protocol.model._fields import fields_of
from memory_protocol.model._record import FIELDS, TEXT
from memory_protocol.rules._derive import amended, complete
from memory_protocol.store import RECORD, Entry

GIVEN = (FIELDS.keys() & fields_of(model.RecordRequest)) - {"content", "supersedes"}
STORED = [name for name, field in FIELDS.items() if field.role != "read"]


def unusual(field, turn=0):
    """A value of the field's type that is not its default, and another for each `turn`."""
    hint, text = field.type, f'{field.name} "é" 测: #{turn}'
    if is_dataclass(hint):
        return hint(**{name: unusual(inner, turn) for name, inner in fields_of(hint).items()})
    if isinstance(hint, EnumType):
        return [member for member in hint if member != field.default][-1]
    return {
        str: text,
        tuple: (text, "a, b"),
        dict: {text: "a=b, c: d", "no": ""},
        bool: not field.default,
        int: 3 + turn,
        float: 0.125,
        datetime: datetime(2026, 1 + turn, 2, 3, 4, 5, 678901, UTC),
    }[dict if isinstance(field.default, dict) else get_origin(hint) or hint]


def values(names, turn=0):
    return {name: unusual(FIELDS[name], turn) for name in names}


def stored(record, names=STORED):
    return {name: getattr(record, name) for name in names}


@pytest.fixture(params=["memory", "file", "sqlite", "postgres", "grpc"])
def reopen(request, tmp_path, clock, memp_home):
    """Opens one store anew at each call, so that nothing is read from a warm cache."""
    with ExitStack() as stack:
        url = f"{request.param}:{tmp_path / 'store'}"
        if request.param == "postgres":
            url = request.getfixturevalue("new_database")()
        elif request.param in ("memory", "grpc"):
            provider = stack.enter_context(open_provider("memory:", clock=clock))
        if request.param == "grpc":
            url = stack.enter_context(Server(provider, "127.0.0.1:0")).url

        def open(**switches):
            caller = Caller(project=unusual(FIELDS["owner"]))
            if request.param == "memory":
                return Memory(provider, caller, **switches)
            stack_of_one.close()
            for cache in (memp_home / "cache").rglob("*.db*"):
                cache.unlink()
            options = {} if request.param == "grpc" else {"clock": clock}
            opened = stack_of_one.enter_context(open_provider(url, **options))
            return Memory(opened, caller, **switches)

        stack_of_one = stack.enter_context(ExitStack())
        yield open


@pytest.mark.parametrize("status", model.RecordStatus)
def test_import_and_export(reopen, status):
    fixed = {"id": "odd", "scope": model.MemoryScope.PROJECT, "status": status}
    fixed["updated_at"] = datetime(2062, 1, 1, tzinfo=UTC)  # Or there would be no `aged_from`.
    record = complete(model.MemoryRecord(**values(STORED) | fixed))
    reopen().load([record])
    assert stored(reopen().get("odd")) == stored(record)
    with Memory.open("memory:", project=record.owner) as other:
        other.load(json.loads(json.dumps(list(reopen().export()))))
        assert stored(other.get("odd")) == stored(record)


def test_record_update_review_and_undo(reopen):
    given = values(GIVEN) | {"id": "odd"}
    reopen().record("first", **given)
    assert stored(reopen().get("odd"), GIVEN) == given
    for turn, review in ((1, False), (2, True)):
        before, text = stored(reopen().get("odd"), TEXT), values({*TEXT} - {"content"}, turn)
        reopen(review=review, undoable=True).update("odd", "second", **text)
        reopen().approve("odd")
        assert stored(reopen().get("odd"), TEXT) == text | {"content": "second"}
        reopen().undo()
        assert stored(reopen().get("odd"), TEXT) == before


@pytest.mark.parametrize("name", TEXT)
def test_each_part_of_the_text_has_a_say_in_the_version(name):
    record = model.MemoryRecord(type="user", scope="global", content="x")
    assert complete(amended(record, **values([name]))).version != complete(record).version


@pytest.mark.parametrize("name", [name for name, field in FIELDS.items() if field.limit])
def test_a_limit_holds(name):
    def record(size):
        names = [str(n) for n in range(size)]
        value = {str: "x" * size, tuple: tuple(names)}.get(type(FIELDS[name].default))
        value = value or dict.fromkeys(names, "")
        return model.MemoryRecord(type="user", scope="global", content="x", **{name: value})

    complete(record(FIELDS[name].limit))
    with pytest.raises(errors.InvalidArgument, match=name):
        complete(record(FIELDS[name].limit + 1))


def test_a_store_keeps_the_fields_of_a_later_release(store_url):
    def body():
        return json.loads(memory.provider.store.get("default", RECORD, "a").body)

    with Memory.open(store_url, undoable=True) as memory:
        memory.reinforce(memory.record("one", type="user", id="a").id)
        old = memory.provider.store.get("default", RECORD, "a")
        later = body() | {"of_later": {"calm": [1]}, "usage": body()["usage"] | {"by": "ann"}}
        new = Entry.of("default", RECORD, "a", json.dumps(later))._replace(card=old.card)
        assert memory.provider.store.replace(new, old.version)
        memory.update("a", "two")
        memory.adjust("a", pinned=True)
        memory.sleep()
        memory.delete("a")
        memory.undo()
        assert (body()["of_later"], body()["usage"]["by"]) == ({"calm": [1]}, "ann")


@pytest.mark.parametrize("importance", [0.74, 0.75])
def test_load_keeps_a_given_importance(memory, importance):
    given = {"type": "project", "kind": "decision", "importance": importance}
    memory.load([{"id": "a", "content": "The deploy failed yesterday."} | given])
    memory.record("The deploy failed yesterday.", id="b", **given)
    loaded, recorded = (stored(r, ["importance", "sector", "sector_chosen"]) for r in memory.list())
    assert loaded == recorded


def test_a_switch_given_as_text_is_refused(memory):
    for call in (
        lambda: memory.record("x", type="user", pinned="false"),
        lambda: memory.purge(dry_run="false"),
        lambda: memory.recall(include_pending="false"),
    ):
        with pytest.raises(errors.InvalidArgument, match="must be true or false"):
            call()


def test_one_ancestor_may_be_given_as_text():
    assert Caller(session="s", ancestors="abc").ancestors == ("abc",)


@pytest.mark.parametrize("name", ["Plan_B", "Plan B", "ÉTÉ"])
def test_the_id_that_a_record_asked_for_finds_it(memory, name):
    id = memory.record("one", type="user", id=name).id
    assert memory.update(name, "two").id == memory.get(name).id == id != name
    with pytest.raises(errors.NotFound):
        memory.get(name + "*")
    memory.delete(name)
    assert not list(memory.list())
