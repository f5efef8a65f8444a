"""The web page of `memp ui`. It needs the `http` extra."""

from memory_protocol._server.ui.server import ui_server

__all__ = ["ui_server"]
