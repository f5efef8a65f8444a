"""An open protocol for AI-agent memory: write typed, scoped records; recall what fits a budget."""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._client.async_memory import AsyncMemory
    from memory_protocol._client.memory import Memory
    from memory_protocol._client.resolver import open_provider
    from memory_protocol._engine.provider import StoreProvider
    from memory_protocol._engine.semantic.embeddings import Embedder
    from memory_protocol._protocol.provider import MemoryProvider
    from memory_protocol._support.project import project_key
    from memory_protocol.errors import MemoryProtocolError
    from memory_protocol.model import Caller, MemoryRecord, MemoryScope, MemoryType, Sector
    from memory_protocol.store import AsyncStore, Store
else:
    __getattr__ = lazy_attributes(
        __name__,
        *(".errors", ".model._record", "._support.project", "._protocol.provider"),
        *("._client.resolver", "._client.memory", "._engine.provider"),
        *("._client.async_memory", "._engine.semantic.embeddings"),
    )

__all__ = [
    "AsyncMemory",
    "AsyncStore",
    "Caller",
    "Embedder",
    "Memory",
    "MemoryProtocolError",
    "MemoryProvider",
    "MemoryRecord",
    "MemoryScope",
    "MemoryType",
    "Sector",
    "Store",
    "StoreProvider",
    "open_provider",
    "project_key",
]
