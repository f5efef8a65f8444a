"""`AsyncMemory` is `Memory`, awaited."""

import asyncio
import inspect
import runpy
import threading
from pathlib import Path

import pytest

from memory_protocol import AsyncMemory, Caller, Memory, StoreProvider
from memory_protocol.errors import FailedPrecondition, InvalidArgument, NotFound
from memory_protocol.grpc import Server
from memory_providers import InMemoryStore


def run(test):
    def blocking(**fixtures):
        asyncio.run(test(**fixtures))

    blocking.__signature__ = inspect.signature(test)
    return blocking


class Held(InMemoryStore):
    """Each write waits until it is let go."""

    def __init__(self):
        super().__init__()
        self.entered, self.go, self.closed_with = threading.Event(), threading.Event(), None

    def insert(self, entry):
        self.entered.set()
        assert self.go.wait(60)
        return super().insert(entry)

    def close(self):
        self.closed_with = self.get("default", "record", "a")


def test_the_generated_lists_of_methods_are_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "generate_awaited.py"))
    assert all(path.read_text() == source for path, source in script["modules"]().items())


@pytest.mark.parametrize("name", [name for name in dir(Memory) if not name.startswith("_")])
def test_every_method_takes_the_same_arguments(name):
    if callable(method := getattr(Memory, name)):
        twin = inspect.signature(getattr(AsyncMemory, name))
        assert twin.parameters == inspect.signature(method).parameters


@run
async def test_many_calls_at_once_keep_every_write(store_url):
    async with AsyncMemory.open(store_url, project="app") as memory:
        users = [memory.for_user(f"u{number % 4}") for number in range(200)]
        await asyncio.gather(*(user.record("Tea.", type="user") for user in users))
        assert await memory.users() == ["u0", "u1", "u2", "u3"]
        assert [len([record async for record in user.list()]) for user in users[:4]] == [50] * 4
        with pytest.raises(NotFound):
            await memory.get("tea")
    with pytest.raises(FailedPrecondition, match="closed"):
        await users[0].recall()
    await memory.close()


@run
async def test_a_bad_url_or_name_is_refused():
    with pytest.raises(InvalidArgument, match="scheme"):
        await AsyncMemory.open("nope://x")
    async with AsyncMemory.open("memory:") as memory:
        with pytest.raises(InvalidArgument, match="user's name"):
            memory.for_user("")
        await memory.for_user("alice").close()
        assert await memory.list() == []


@run
async def test_a_cancelled_write_ends_before_the_store_closes():
    store = Held()
    async with AsyncMemory(Memory(StoreProvider(store), Caller(project="app"))) as memory:
        writing = asyncio.create_task(memory.record("Tea.", type="user", id="a"))
        await asyncio.to_thread(store.entered.wait)  # The loop runs while the write waits.
        writing.cancel()
        with pytest.raises(asyncio.CancelledError):
            await writing
        asyncio.get_running_loop().call_soon(store.go.set)
    assert store.closed_with


@run
async def test_a_remote_call_waits_on_the_loop_and_cancelling_ends_it():
    store = Held()
    with Server(StoreProvider(store), "127.0.0.1:0") as server:
        async with AsyncMemory.open(server.url, project="app") as memory:
            assert await memory.list() == []
            writing = asyncio.create_task(memory.record("Tea.", type="user"))
            await asyncio.to_thread(store.entered.wait)
            writing.cancel()
        # Closing waits for every call, and the server is still busy with this one.
        assert writing.cancelled()
        store.go.set()


@run
async def test_a_callback_may_be_a_coroutine():
    done = []

    async def progress(count):
        done.append((count, threading.current_thread()))

    async with AsyncMemory.open("memory:") as memory:
        await memory.load([{"content": "Tea.", "type": "user"}], progress=progress)
    assert done == [(1, threading.current_thread())]


@run
async def test_slow_extraction_holds_up_no_other_call_and_may_call_the_memory():
    everyone = asyncio.Barrier(50)

    async def extract(prompt):
        await everyone.wait()
        await memory.recall("tea")
        return '{"facts": []}'

    async with AsyncMemory.open("memory:") as memory:
        said = [{"role": "user", "content": "I drink tea."}]
        users = [memory.for_user(f"u{number}") for number in range(everyone.parties)]
        await asyncio.gather(*(u.ingest(said, conversation="c", extract=extract) for u in users))
        assert len(await memory.users()) == 50


@run
async def test_closing_waits_for_calls_that_wait_their_turn():
    async with AsyncMemory.open("memory:") as memory:
        writes = [asyncio.create_task(memory.record("Tea.", type="user")) for _ in range(100)]
        await asyncio.sleep(0)
    assert len({result.id for result in await asyncio.gather(*writes)}) == 100
