"""The reference stores. Each loads only when it is named."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memory_providers._files import FileStore
    from memory_providers._in_memory import InMemoryStore
    from memory_providers._postgres import PostgresStore
    from memory_providers._sqlite import SqliteStore

__all__ = ["FileStore", "InMemoryStore", "PostgresStore", "SqliteStore"]

_MODULES = {
    "FileStore": "._files",
    "InMemoryStore": "._in_memory",
    "PostgresStore": "._postgres",
    "SqliteStore": "._sqlite",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
