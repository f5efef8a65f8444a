"""JSON over HTTP. It needs the `http` extra."""

from memory_protocol._server.http.server import HttpServer

__all__ = ["HttpServer"]
