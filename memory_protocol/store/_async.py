"""The storage interface for an async driver."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory_protocol.store._entry import Entry, Selection
    from memory_protocol.store._store import Store


class AsyncStore(ABC):
    """A `Store` whose methods are coroutines. It is accepted wherever a `Store` is.

    They all run on one event loop, which has a thread of its own, and many may be under way at
    once. Any other method of `Store`, such as a push-down, is used too if you define it.
    """

    async def open(self) -> None:  # noqa: B027
        """Connect. It runs on the store's loop before the first call, and again if it failed."""

    async def close(self) -> None:  # noqa: B027
        """Disconnect. It runs once, and only if `open` succeeded."""

    @abstractmethod
    async def insert(self, entry: Entry) -> bool:
        """Store `entry` unless its key is taken. Return whether it was stored."""

    @abstractmethod
    async def replace(self, entry: Entry, expected_version: str) -> bool:
        """Store `entry` in place of the one at `expected_version`. Return whether it was there."""

    @abstractmethod
    async def remove(self, entry: Entry) -> bool:
        """Remove `entry` if it is still at its version. Return whether it was."""

    @abstractmethod
    async def get(self, namespace: str, kind: str, key: str) -> Entry | None:
        """Return one entry, if it exists."""

    @abstractmethod
    async def scan(self, selection: Selection) -> Iterable[Entry]:
        """Return the selected entries in order, or yield them."""

    def blocking(self) -> Store:
        """This store as a `Store`. Call it once, since each has its own loop."""
        from memory_protocol.store._blocking import BlockingStore  # A hook has no time for asyncio.

        return BlockingStore(self)
