"""LangGraph's long-term memory on any provider. It needs the `langgraph` extra."""

from memory_protocol._support.extras import require_extra

with require_extra("langgraph"):
    from memory_protocol.langgraph._store import MemoryStore

__all__ = ["MemoryStore"]
