"""The Markdown provider: a folder of files that people and agents can edit by hand."""

from memory_providers._files._store import FileStore

__all__ = ["FileStore"]
