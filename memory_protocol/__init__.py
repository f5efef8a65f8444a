"""An open protocol for AI-agent memory: write typed, scoped records; recall what fits a budget."""

from typing import TYPE_CHECKING

from memory_protocol._lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._memory import Memory
    from memory_protocol._project import project_key
    from memory_protocol._provider import MemoryProvider
    from memory_protocol._registry import open_provider
    from memory_protocol._semantic.embeddings import Embedder
    from memory_protocol._store_provider import StoreProvider
    from memory_protocol.errors import MemoryProtocolError
    from memory_protocol.model import Caller, MemoryRecord, MemoryScope, MemoryType, Sector
    from memory_protocol.store import Store
else:
    __getattr__ = lazy_attributes(
        __name__,
        *(".errors", ".model._record", "._project", "._provider", "._registry", "._memory"),
        *("._store_provider", "._semantic.embeddings"),
    )

__all__ = [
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
