"""What an application may pass, and the slips that it is told of."""

import inspect
from dataclasses import fields

import pytest

from memory_protocol import AsyncMemory, Memory, model
from memory_protocol._client.memory import Fields
from memory_protocol._client.reading import Filters
from memory_protocol.errors import InvalidArgument

SAID = [{"role": "user", "content": "My parrot is Kiwi."}]


@pytest.fixture
def memory():
    with Memory.open("memory:", project="app", session="s1") as opened:
        yield opened


def options(method):
    return {p.name for p in inspect.signature(method).parameters.values()}


def test_a_type_checker_knows_every_option_of_put_and_context():
    assert Fields.__annotations__.keys() == options(Memory.record) - options(Memory.put)
    filters = options(Memory.recall) - options(Memory.context) - {"explain"}
    assert Filters.__annotations__.keys() == filters


@pytest.mark.parametrize("build", [model.ContextRequest, model.ListRecordsRequest])
def test_none_means_the_default(build):
    hints = ("namespace", "session_id", "turn_id", "working_directory")
    assert build(**{f.name: None for f in fields(build) if f.name not in hints}) == build()


def test_none_will_do_for_every_option(memory):
    memory.put("pet", "A parrot.", type="user", **dict.fromkeys(Fields.__annotations__))
    assert "A parrot." in memory.context("parrot", **dict.fromkeys(Filters.__annotations__)).text


def test_turns_and_their_facts_carry_the_metadata_of_ingest(memory):
    web = {"channel": "web"}
    memory.ingest(SAID, conversation="c1", metadata=web, extract=lambda _: ["Has a parrot."])
    memory.ingest([SAID[0] | {"timestamp": 1.7e9}], conversation="c2", metadata=web)
    memory.ingest(SAID, conversation="c3", metadata={"channel": "mail"})
    assert len(list(memory.list(metadata=web))) == 3


async def awaited_model(prompt):
    return "[]"


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"extract": awaited_model}, "only an AsyncMemory"),
        ({"metadata": {"n": 3}}, r"metadata\['n'\] must be text"),
    ],
)
def test_a_slip_in_ingest_is_named_before_anything_is_stored(memory, slip, cause):
    with pytest.raises(InvalidArgument, match=cause):
        memory.ingest([SAID[0] | {"timestamp": 1.7e9}], conversation="c1", **slip)
    assert not list(memory.list())


def test_a_url_in_place_of_a_memory_is_refused_at_once():
    with pytest.raises(InvalidArgument, match=r"call AsyncMemory\.open"):
        AsyncMemory("memory:")


def test_a_refused_erasure_leaves_working_memory(memory):
    held = memory.hold("Halfway through the refund.")
    with pytest.raises(InvalidArgument, match="only a user"):
        memory.erase()
    assert list(memory.held()) == [held]


@pytest.mark.parametrize("setting", ["review", "undoable"])
def test_a_setting_that_is_given_to_one_call_is_refused_and_not_ignored(memory, setting):
    with pytest.raises(TypeError, match=f"{setting} is a setting"):
        memory.put("city", "Lives in Oslo.", type="user", **{setting: True})
    assert not list(memory.list())
