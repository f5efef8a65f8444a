"""Runs a blocking `Memory` for an event loop, on threads of its own."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from memory_protocol.errors import FailedPrecondition

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_CALLS_AT_ONCE = 32
_MOST_THREADS = 4096  # Those beyond the calls above are waiting for a callback, such as a model.
_ITEMS_A_STEP = 500


class _Waiter:
    """The task that waits for this thread's work."""

    def __init__(self, turn: asyncio.Semaphore | None = None) -> None:
        self.loop = asyncio.get_running_loop()
        self.gone = False
        self.errand: Future[Any] | None = None
        self._turns = [turn] if turn else []

    def end_turn(self, *_: object) -> None:
        """Let the next call start. Any thread may call this, and more than once."""
        with suppress(IndexError, RuntimeError):  # It has ended already, or the loop has.
            self.loop.call_soon_threadsafe(self._turns.pop().release)


_waiter: ContextVar[_Waiter] = ContextVar("waiter")


def on_the_loop(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
    """From a thread of `Threads`: run `coroutine` on the loop, and be cancelled with the waiter."""
    waiter = _waiter.get()
    waiter.errand = errand = asyncio.run_coroutine_threadsafe(coroutine, waiter.loop)
    if waiter.gone:
        errand.cancel()
    try:
        return errand.result()
    except CancelledError:  # As a BaseException, so that nothing takes it for a callback's fault.
        raise asyncio.CancelledError from None


class Threads:
    """A cancelled call never starts, or runs to its end: a write is whole or absent."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "memory")
        self._turn = asyncio.Semaphore(_CALLS_AT_ONCE)
        self.start = self._pool.submit
        self.closed = False

    async def run(self, work: Callable[[], _Result]) -> _Result:
        if self.closed:
            raise FailedPrecondition("the memory is closed")
        await self._turn.acquire()
        waiter, context = _Waiter(self._turn), copy_context()
        context.run(_waiter.set, waiter)
        running = self.start(context.run, work)
        running.add_done_callback(waiter.end_turn)
        try:
            return await asyncio.wrap_future(running)
        except asyncio.CancelledError:
            waiter.gone = True
            if waiter.errand:
                waiter.errand.cancel()
            raise

    async def finish(self, last: Callable[[], None]) -> None:
        """Let every call end, those of cancelled tasks too, and then run `last`."""

        def drain() -> None:
            self._pool.shutdown()
            last()

        async def in_turn() -> None:
            async with self._turn:  # Turns are given in order, so every earlier call has started.
                _waiter.set(_Waiter())
                await asyncio.to_thread(drain)

        self.closed = True
        await asyncio.shield(in_turn())


class Listing(Generic[_Result]):
    """Await it for a list, or go through it with `async for` in bounded memory."""

    def __init__(self, owner: Any, begin: Callable[[Any], Iterator[_Result]]) -> None:
        self._run, self._begin = owner._run, begin

    def __await__(self) -> Generator[Any, None, list[_Result]]:
        items: list[_Result] = yield from self._run(lambda m: list(self._begin(m))).__await__()
        return items

    async def __aiter__(self) -> AsyncIterator[_Result]:
        items = await self._run(self._begin)
        while step := await self._run(lambda _: list(islice(items, _ITEMS_A_STEP))):
            for item in step:
                yield item


def awaited(
    method: Callable[Concatenate[Any, _Arguments], _Result],
) -> Callable[Concatenate[Any, _Arguments], Coroutine[Any, Any, _Result]]:
    """A method of `Memory` as a coroutine. A callback given to it may be a coroutine too."""

    @wraps(method)
    async def call(self: Any, /, *args: Any, **options: Any) -> Any:
        options = {name: _blocking(value) for name, value in options.items()}
        return await self._run(lambda memory: method(memory, *args, **options))

    return call


def listed(
    method: Callable[Concatenate[Any, _Arguments], Iterator[_Result]],
) -> Callable[Concatenate[Any, _Arguments], Listing[_Result]]:
    @wraps(method)
    def call(self: Any, /, *args: Any, **options: Any) -> Listing[_Result]:
        return Listing(self, lambda memory: method(memory, *args, **options))

    return call


def _blocking(value: Any) -> Any:
    """A callback may take long, or call the memory itself, so it holds nobody up."""
    if not callable(value):
        return value

    def call(*args: Any, **options: Any) -> Any:
        _waiter.get().end_turn()
        result = value(*args, **options)
        return on_the_loop(result) if inspect.iscoroutine(result) else result

    return call
