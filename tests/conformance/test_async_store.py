"""An `AsyncStore` serves wherever a `Store` does."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from specimens import certified

from memory_conformance import Outcome
from memory_protocol import AsyncMemory, AsyncStore, Memory, StoreProvider, model
from memory_protocol.errors import FailedPrecondition, SourceUnavailable
from memory_providers import InMemoryStore


class Awaited(AsyncStore):
    def __init__(self):
        self.events, self.loops = [], set()

    async def open(self):
        self.events.append("open")
        self.held = InMemoryStore()

    async def close(self):
        self.events.append("close")

    async def _answer(self, method, *arguments):
        self.loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return getattr(self.held, method)(*arguments)

    async def insert(self, entry):
        return await self._answer("insert", entry)

    async def replace(self, entry, expected_version):
        return await self._answer("replace", entry, expected_version)

    async def remove(self, entry):
        return await self._answer("remove", entry)

    async def get(self, namespace, kind, key):
        return await self._answer("get", namespace, kind, key)

    async def scan(self, selection):
        for entry in await self._answer("scan", selection):
            yield entry


def test_it_runs_on_one_loop_between_one_open_and_one_close():
    store, threads = Awaited(), threading.active_count()
    with Memory(StoreProvider(store), model.Caller(project="shop")) as memory:
        with ThreadPoolExecutor(4) as writers:
            list(writers.map(lambda n: memory.record(f"Note {n}", type="user"), range(8)))
        assert len(memory.recall("note").records) == 8
        assert memory.provider.describe().name == "Awaited"
    memory.provider.close()
    assert (store.events, len(store.loops)) == (["open", "close"], 1)
    assert threading.active_count() <= threads
    with pytest.raises(FailedPrecondition, match="closed"):
        memory.provider.store.get("n", "k", "key")


def test_it_opens_by_url_also_from_a_running_loop(monkeypatch):
    monkeypatch.setattr("specimens.Awaited", Awaited, raising=False)

    async def main():
        async with AsyncMemory.open("specimens:Awaited", project="shop") as memory:
            await memory.record("Likes tea.", type="user")
            return await memory.recall("tea")

    assert [record.content for record in asyncio.run(main()).records] == ["Likes tea."]


def test_a_failed_open_is_tried_again():
    class DownAtFirst(Awaited):
        async def open(self):
            await super().open()
            if len(self.events) == 1:
                raise SourceUnavailable("down")

    store = DownAtFirst().blocking()
    with pytest.raises(SourceUnavailable):
        store.get("n", "k", "key")
    assert store.get("n", "k", "key") is None
    store.close()


def test_its_push_downs_are_compared(monkeypatch):
    class Miscounts(Awaited):
        async def count(self, selection):
            return await self._answer("count", selection._replace(types=None))

    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 0)
    outcomes = {r.requirement: r.outcome for r in certified(Miscounts(), only=["store"]).results}
    wanted = [Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED]
    assert [outcomes[f"STORE-0{n}"] for n in (4, 5, 6)] == wanted
