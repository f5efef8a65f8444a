"""Runs an `AsyncStore` on an event loop of its own, for the SDK's threads."""

import asyncio
import threading
from collections.abc import AsyncIterable, Awaitable, Iterable
from concurrent.futures import CancelledError, Future
from functools import partial
from typing import Any, cast

from memory_protocol.errors import FailedPrecondition
from memory_protocol.store._async import AsyncStore
from memory_protocol.store._entry import Entry, Selection
from memory_protocol.store._store import Store

_CLOSED = "the store is closed"


class BlockingStore(Store):
    def __init__(self, store: AsyncStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._is_open = self._is_closed = False
        self._opening, self._stopping = asyncio.Lock(), asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(started)), name="memp-store", daemon=True
        )
        self._thread.start()
        self._loop = started.result()
        for name in vars(Store).keys() - vars(BlockingStore).keys():
            if not name.startswith("_") and hasattr(store, name):
                own = getattr(store, name)
                setattr(self, name, partial(self._call, name) if callable(own) else own)

    @property
    def name(self) -> str:
        return getattr(self._store, "name", type(self._store).__name__)

    def insert(self, entry: Entry) -> bool:
        return cast(bool, self._call("insert", entry))

    def replace(self, entry: Entry, expected_version: str) -> bool:
        return cast(bool, self._call("replace", entry, expected_version))

    def remove(self, entry: Entry) -> bool:
        return cast(bool, self._call("remove", entry))

    def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        return cast(Entry | None, self._call("get", namespace, kind, key))

    def scan(self, selection: Selection) -> Iterable[Entry]:
        return cast(Iterable[Entry], self._call("scan", selection))

    def close(self) -> None:
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
        if not was_closed:
            try:
                asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
            finally:
                self._loop.call_soon_threadsafe(self._stopping.set)
                self._thread.join()

    def _call(self, method: str, *arguments: Any, **named: Any) -> Any:
        with self._lock:
            if self._is_closed:
                raise FailedPrecondition(_CLOSED)
            call = self._answer(partial(getattr(self._store, method), *arguments, **named))
            answer = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return answer.result()
        except CancelledError:
            raise FailedPrecondition(_CLOSED) from None

    async def _serve(self, started: "Future[asyncio.AbstractEventLoop]") -> None:
        started.set_result(asyncio.get_running_loop())
        await self._stopping.wait()

    async def _answer(self, call: "partial[Any]") -> Any:
        async with self._opening:
            if not self._is_open:
                await self._store.open()
                self._is_open = True
        result = call()
        result = await result if isinstance(result, Awaitable) else result
        return [item async for item in result] if isinstance(result, AsyncIterable) else result

    async def _close(self) -> None:
        async with self._opening:
            if self._is_open:
                await self._store.close()
