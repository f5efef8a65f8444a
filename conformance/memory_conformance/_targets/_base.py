"""What the suite needs of something that it certifies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from memory_protocol.model import Capabilities, Description, Request
from memory_protocol.store import Store


class Connection(ABC):
    """Carries calls to a provider. An error is a `Refusal`; silence is `CannotRun`."""

    timeout: float
    """Seconds to wait for one answer."""
    store: Store | None = None
    """What the provider is built on, if that is a `Store` in this process."""
    is_only_a_store = False
    """All else is the SDK's own code."""

    @abstractmethod
    def describe(self) -> Description: ...

    @abstractmethod
    def capabilities(self) -> Capabilities: ...

    @abstractmethod
    def call(self, operation: str, request: Request, extended: bool = False) -> Any:
        """Call a `MemoryProvider` method. With `extended`, the result has extensions' fields."""

    def remove_directly(self, records: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """Clear records away, by namespace and id, if that is quicker than Delete. Say which."""
        return []

    @abstractmethod
    def close(self) -> None: ...


class Target(ABC):
    """A provider, and the way to reach it."""

    name: str
    """As a user would type it, less any password."""

    @abstractmethod
    def connect(self, timeout: float) -> Connection:
        """Start the provider if need be, or raise `CannotRun`."""

    def stop(self, kill: bool = False) -> None:  # noqa: B027
        """End whatever `connect` started."""

    def relaunchable(self) -> "Target | None":
        """A target on the same data that can be stopped and connected to again, if there is one."""
        return None

    durable = False
    """Whether it is known to keep its records over a restart."""
