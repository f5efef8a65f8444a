"""Makes any provider a plugin executable for a PluggableHarness host.

In a process that a host launched, importing this package diverts stdout to stderr, because the
handshake must be the first line there. Import it before anything that prints.
"""

from typing import TYPE_CHECKING

from memory_protocol._support.lazy import lazy_attributes
from memory_protocol.plugin._launch import reserve_stdout

if TYPE_CHECKING:
    from memory_protocol.plugin._counter import count_tokens
    from memory_protocol.plugin._run import run
else:
    __getattr__ = lazy_attributes(__name__, "._counter", "._run")

__all__ = ["count_tokens", "run"]

reserve_stdout()
