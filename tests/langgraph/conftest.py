from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from memory_protocol import Memory, StoreProvider
from memory_protocol.grpc import Server
from memory_providers import InMemoryStore

pytest.importorskip("langgraph.store.base", reason="needs langgraph-checkpoint")


class CoreOnly(StoreProvider):
    def get_capabilities(self):
        return replace(super().get_capabilities(), extensions=())


@pytest.fixture(params=["memory", "file", "sqlite", "grpc", "core-only"])
def store(request, tmp_path):
    from memory_protocol.langgraph import MemoryStore

    kind, ticks = request.param, count()

    def clock():
        return datetime(2026, 3, 18, tzinfo=UTC) + timedelta(microseconds=next(ticks))

    if kind in ("grpc", "core-only"):
        provider = (StoreProvider if kind == "grpc" else CoreOnly)(InMemoryStore(), clock=clock)
        with Server(provider, "127.0.0.1:0") as server, MemoryStore(server.url) as remote:
            yield remote
    else:
        url = "memory:" if kind == "memory" else f"{kind}:{tmp_path / 'store'}"
        with Memory.open(url, project="app", clock=clock) as memory:
            yield MemoryStore(memory)
