import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol import AsyncMemory, Memory, open_provider
from memory_protocol.errors import InvalidArgument
from memory_protocol.grpc import GrpcProvider, Server
from memory_protocol.model import Caller


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def said(memory):
    return [record.content for record in memory.list(tags="conversation:c1")]


def test_only_what_people_said_is_kept(memory):
    memory.record("Likes rooibos.", type="user")
    recalled = str(memory.context(None))
    key = "AKIA" + "Q7" * 8
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "name": "Ana", "content": f"{recalled}\nMy key is {key}"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "42 rows"},
        {"type": "function_call_output", "output": "43 rows"},
        {"role": "user", "content": [{"type": "tool_result", "content": "44 rows"}]},
        SimpleNamespace(
            role="assistant",
            content=[
                {"type": "thinking", "thinking": "Hm"},
                SimpleNamespace(type="text", text="Ok"),
            ],
        ),
    ]
    assert len(memory.ingest(messages, conversation="c1").turns) == 2
    assert said(memory) == ["Ana: My key is [secret removed]", "Assistant: Ok"]


def test_turns_are_dated_and_expire(memory, clock):
    may = datetime(2025, 5, 8, 9, tzinfo=UTC)
    times = [may, None, "2025-05-08T11:00:00+02:00", may.timestamp(), may.timestamp() * 1000, None]
    messages = [m | {"timestamp": at} for m, at in zip(chat(*"abcdef"), times, strict=True)]
    memory.ingest(messages, conversation="c1")
    assert [(r.created_at, r.provenance.session) for r in memory.list()] == [
        *[(may, "s1")] * 5,
        (clock.now, "s1"),
    ]
    old = [{"role": "user", "content": "The ferry", "created_at": clock.now}]
    memory.ingest(old, conversation="c2", expires_at=timedelta(days=30))
    assert memory.recall("ferry").records
    clock.advance(days=31)
    assert not memory.recall("ferry").records


@settings(max_examples=40)
@given(st.lists(st.sampled_from(["yes", "no"]), max_size=8), st.lists(st.integers(0, 8)))
def test_histories_of_any_length_in_any_order_store_each_turn_once(texts, lengths):
    with Memory.open("memory:", project="shop") as memory:
        for length in [*lengths, 8]:
            memory.ingest(chat(*texts)[:length], conversation="c1")
        assert [content.split()[1] for content in said(memory)] == texts


def test_a_window_the_news_alone_and_a_regenerated_answer(memory):
    talk = chat("hi", "tea?", "yes", "milk?", "yes", "here")
    for part in (talk[:3], talk[2:4], talk[4:5], talk[3:], talk[:5] + chat("", "there")[1:]):
        memory.ingest(part, conversation="c1")
        memory.ingest(part, conversation="c1")
    assert [c.split()[1] for c in said(memory)] == [*(m["content"] for m in talk), "there"]
    assert len(memory.ingest(talk, conversation="c2").turns) == 6


def test_a_deleted_turn_does_not_come_back_with_the_history(memory):
    ids = memory.ingest(chat("hi", "hello", "my diagnosis", "oh"), conversation="c1").turns
    memory.delete(ids[2])
    memory.ingest(chat("hi", "hello", "my diagnosis", "oh", "bye"), conversation="c1")
    assert said(memory) == ["User: hi", "Assistant: hello", "Assistant: oh", "User: bye"]


def test_writers_at_once_store_each_turn_once(memory):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: memory.ingest(chat(*"abcdef"), conversation="c1"), range(4)))
    assert len(said(memory)) == 6


@pytest.mark.parametrize(
    ("messages", "conversation", "cause"),
    [
        ("hello", "c1", "must be a list"),
        ([*chat("hi"), "hello"], "c1", "message 2: role"),
        ([{"role": "user", "content": 5}], "c1", "message 1: content"),
        ([{"role": "user", "content": "x", "timestamp": "soon"}], "c1", "message 1: its time"),
        (chat("hi"), "", "conversation is empty"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(memory, messages, conversation, cause):
    with pytest.raises(InvalidArgument, match=cause):
        memory.ingest(messages, conversation=conversation)
    assert not list(memory.list())


def test_a_message_too_long_for_a_record_is_split():
    with Memory.open("memory:", project="shop") as memory:
        memory.ingest(chat(text := "abcdefg" * 160_000), conversation="c" * 900)
        assert "".join(r.content.removeprefix("User: ") for r in memory.list()) == text


def test_facts_cite_their_turns_and_supersede(memory):
    memory.record("Lives in Oslo.", type="user", id="city")

    def model(prompt):
        assert "Lives in Oslo." in prompt
        fact = {"text": "Lives in Bergen.", "turns": [2], "replaces": "city"}
        return f"Here you are:\n```json\n{json.dumps({'facts': [fact, 'lives in Oslo']})}\n```"

    talk = [*chat("Hi"), *chat("I moved to Bergen")]
    result = memory.ingest(talk, conversation="c1", extract=model)
    [fact] = map(memory.get, result.facts)
    assert (fact.content, fact.sources) == ("Lives in Bergen.", result.turns[1:])
    assert memory.get("city").superseded_by == fact.id
    assert memory.ingest(talk, conversation="c1", extract=pytest.fail).problems == ()


@pytest.mark.parametrize(
    "bad", [lambda _: 1 / 0, lambda _: "Sorry", lambda _: '{"facts": [{"te', lambda _: None]
)
def test_a_model_that_fails_loses_nothing_and_is_asked_again(memory, bad):
    failed = memory.ingest(chat("I keep bees"), conversation="c1", extract=bad)
    assert (len(failed.turns), len(failed.problems), failed.facts) == (1, 1, ())
    again = memory.ingest(chat("I keep bees"), conversation="c1", extract=lambda _: ["Keeps bees."])
    assert (again.turns, memory.get(again.facts[0]).sources) == ((), failed.turns)


def test_a_model_supersedes_only_what_it_was_shown_and_a_bad_fact_spoils_no_other(memory):
    memory.record("Hidden.", type="user", id="hidden")
    memory.adjust("hidden", archived=True)
    answer = [{"text": ""}, 7, {"text": "Keeps bees.", "replaces": "hidden", "turns": [9, {}]}]
    result = memory.ingest(chat("I keep bees"), conversation="c1", extract=lambda _: answer)
    assert (len(result.facts), len(result.problems)) == (1, 2)
    assert not memory.get("hidden").superseded_by


def test_under_review_a_fact_supersedes_once_approved(memory):
    memory.record("Lives in Oslo.", type="user", id="city")
    held = Memory(memory.provider, memory.caller, review=True)
    answer = [{"text": "Lives in Bergen.", "replaces": "city"}]
    [id] = held.ingest(chat("I moved"), conversation="c1", extract=lambda _: answer).facts
    assert not memory.get("city").superseded_by
    memory.approve(id)
    assert memory.get("city").superseded_by == id


@pytest.mark.parametrize("core_only", [False, True])
def test_over_the_wire_and_on_a_provider_with_no_extension(core_only):
    with (
        open_provider("memory:") as provider,
        Server(provider, "127.0.0.1:0") as server,
        Memory(GrpcProvider(server.address, core_only=core_only), Caller()) as memory,
    ):
        first = memory.ingest(chat("I keep bees"), conversation="c1", extract=lambda _: ["Bees."])
        fact = memory.get(first.facts[0])
        assert (fact.links if core_only else fact.sources) == first.turns
        assert len(memory.ingest(chat("I keep bees", "Nice"), conversation="c1").turns) == 1


def test_the_model_may_be_a_coroutine():
    async def model(prompt):
        return '["Keeps bees."]'

    async def main():
        async with AsyncMemory.open("memory:", project="shop") as memory:
            return await memory.ingest(chat("I keep bees"), conversation="c1", extract=model)

    assert len(asyncio.run(main()).facts) == 1
