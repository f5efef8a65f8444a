"""`Memory` for asyncio."""

from __future__ import annotations

from collections.abc import Callable, Generator
from copy import copy
from functools import cache, partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from memory_protocol._client.awaited_methods import AwaitedMethods
from memory_protocol._client.memory import Memory
from memory_protocol._client.threads import Threads, on_the_loop
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import DEFAULT_NAMESPACE, Caller
from memory_protocol.rules._users import user_namespace

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _begun(
    open: Callable[_Arguments, Memory],
) -> Callable[Concatenate[Any, _Arguments], AsyncMemory]:
    @wraps(vars(Memory)["open"])
    def begin(cls: type[AsyncMemory], /, *args: Any, **options: Any) -> AsyncMemory:
        return cls(partial(open, *args, **options))

    return begin


class AsyncMemory(AwaitedMethods):
    """Every method of `Memory`, awaited. None blocks the loop, opening and closing included.

    Where `Memory` returns an iterator, await the call for a list, or use `async for`.
    Cancelling a call leaves its write whole or absent. Use it in one event loop.

    Args:
        memory: The blocking memory to run, or a function that opens one. It is closed with this.
    """

    def __init__(self, memory: Memory | Callable[[], Memory]) -> None:
        if not (isinstance(memory, Memory) or callable(memory)):
            raise InvalidArgument("AsyncMemory takes a Memory; for a URL, call AsyncMemory.open")
        self._threads = Threads()
        self._opening = self._threads.start(_for_a_loop, memory)
        self._memory: Callable[[], Memory] = self._opening.result
        self._user = ""

    open = classmethod(_begun(Memory.open))
    """Begin to open a store, as `Memory.open` does. `async with` or `await` waits for it."""

    def for_user(self, name: str, *, session: str | None = None) -> Self:
        """One end user's memory, as `Memory.for_user` gives. It is not awaited."""
        user = copy(self)
        user._user = user_namespace(self._user or DEFAULT_NAMESPACE, name)  # Refuses here and now.
        user._memory = cache(lambda: self._memory().for_user(name, session=session))
        return user

    @property
    def caller(self) -> Caller:
        """Who this memory acts as."""
        return self._memory().caller

    @property
    def namespace(self) -> str:
        """The tenant, or one of its users."""
        return self._memory().namespace

    async def close(self) -> None:
        """Wait for the calls under way, and close the provider. A user's memory closes nothing."""
        if not (self._user or self._threads.closed):
            await self._threads.finish(self._close)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        try:
            return await self._run(lambda _: self)
        except BaseException:
            await self.close()
            raise

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _run(self, work: Callable[[Memory], _Result]) -> _Result:
        return await self._threads.run(lambda: work(self._memory()))

    def _close(self) -> None:
        if not self._opening.exception():
            self._memory().close()


def _for_a_loop(source: Memory | Callable[[], Memory]) -> Memory:
    memory = copy(source) if isinstance(source, Memory) else source()
    memory.provider = memory.provider._on_loop(on_the_loop)
    return memory
