"""Who may do what on a server. One gate serves every door: gRPC, HTTP and MCP over HTTP."""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes

if TYPE_CHECKING:
    from memory_protocol._server.access._failures import internal_error
    from memory_protocol._server.access._gate import Gate, Gated
    from memory_protocol._server.access._job import Job
    from memory_protocol._server.access._lifetime import sleep_every, stop_signal
    from memory_protocol._server.access._tokens import Token, Tokens, tokens_of
else:
    __getattr__ = lazy_attributes(
        __name__, "._tokens", "._failures", "._job", "._gate", "._lifetime"
    )

__all__ = [
    "Gate",
    "Gated",
    "Job",
    "Token",
    "Tokens",
    "internal_error",
    "sleep_every",
    "stop_signal",
    "tokens_of",
]
