"""The web page of `memp ui`. It needs the `http` extra."""

from memory_protocol._server.ui.server import PageServer

__all__ = ["PageServer"]
