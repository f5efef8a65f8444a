"""The SQLite store."""

from memory_providers._sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
