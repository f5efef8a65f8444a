"""Serve any provider over gRPC, and use a remote one as if it were local."""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol.grpc._async_client import AsyncGrpcProvider
    from memory_protocol.grpc._client import GrpcProvider
    from memory_protocol.grpc._server import Server, serve
else:
    __getattr__ = lazy_attributes(__name__, "._client", "._server", "._async_client")

__all__ = ["AsyncGrpcProvider", "GrpcProvider", "Server", "serve"]
