"""A plugin's life, from the cookie to the exit."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import grpc

from memory_protocol._engine.recall.pipeline import DEFAULT_BUDGET
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.errors import InvalidArgument, MemoryProtocolError
from memory_protocol.grpc import Server
from memory_protocol.model import Capabilities, Description, Extension, Setting
from memory_protocol.plugin._deferred import DeferredProvider, Factory, hosted
from memory_protocol.plugin._hooks import Hooks
from memory_protocol.plugin._host import Host
from memory_protocol.plugin._hosted import HostedProvider
from memory_protocol.plugin._launch import check_launch, private_folder, shake_hands
from memory_protocol.plugin._tools import Tools
from memory_protocol.store import Store

# The host kills us two seconds after Shutdown.
_GRACE_SECONDS = 1.0
_EXIT_SECONDS = 1.6
_OF_ANY_STORE = Capabilities(
    default_token_budget=DEFAULT_BUDGET, ratification=True, extensions=tuple(Extension)
)


def run(
    source: MemoryProvider | Store | Factory,
    *,
    settings: Sequence[Setting] = (),
    description: Description | None = None,
    capabilities: Capabilities | None = None,
    as_tools: bool = False,
) -> NoReturn:
    """Serve the host that launched this process, and then exit. Call it from the main thread.

    A provider, a store or a provider's class answers for itself. Any other callable is a factory,
    which is not called until Configure or the first use. The options speak for it until then.

    Args:
        source: A `MemoryProvider` or a `Store`, or a class or a function that makes one.
        settings: What Configure accepts. The factory gets the values as keyword arguments.
        description: Default: the factory's name if it is a class, and else the program's.
        capabilities: Default: those of any `Store`, which is everything.
        as_tools: Answer the tool service's Describe too. A host that probes for the plugin's
            category then takes it for a tool provider.
    """
    stdout = check_launch()
    host = Host()
    # Ctrl-C in a terminal reaches us as well as the host, which still needs us to save its work.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: host.stopping.set())
    _log_for_host()
    try:
        with _provider(source, settings, description, capabilities) as provider:
            _serve(HostedProvider(provider), host, stdout, as_tools)
    except MemoryProtocolError as error:
        sys.exit(f"[ERROR] {error}")
    sys.exit(0)


def _provider(
    source: MemoryProvider | Store | Factory,
    settings: Sequence[Setting],
    description: Description | None,
    capabilities: Capabilities | None,
) -> MemoryProvider:
    has_options = settings or description or capabilities
    if isinstance(source, MemoryProvider | Store) or not callable(source):
        if has_options:
            raise InvalidArgument("settings, description and capabilities are for a factory")
        return hosted(source)
    if isinstance(source, type) and issubclass(source, MemoryProvider) and not has_options:
        return hosted(source())
    name = source.__name__ if isinstance(source, type) else Path(sys.argv[0]).stem
    capabilities = capabilities or _OF_ANY_STORE
    return DeferredProvider(
        source,
        description or Description(name=name),
        replace(capabilities, settings=(*capabilities.settings, *settings)),
    )


def _serve(provider: HostedProvider, host: Host, stdout: int, as_tools: bool) -> None:
    def add_services(server: grpc.Server) -> None:
        for service in (host, Tools(provider, described=as_tools), Hooks(provider)):
            service.add_to(server)

    with private_folder() as folder:
        path = os.path.join(folder, "plugin.sock")
        server = Server(
            provider, f"unix:{path}", tokens=False, configurable=True, add_services=add_services
        )
        server.mark_serving("plugin")
        server.start()
        try:
            shake_hands(stdout, path)
            host.wait()
        finally:
            # A call or a `close` that hangs must not keep us, perhaps with no host left to kill us.
            deadline = threading.Timer(_EXIT_SECONDS, os._exit, [1])
            deadline.daemon = True
            deadline.start()
            server.stop(_GRACE_SECONDS)


class _HostFormatter(logging.Formatter):
    """The host reads a line's level from its first word."""

    def format(self, record: logging.LogRecord) -> str:
        level = {"WARNING": "WARN", "CRITICAL": "ERROR"}.get(record.levelname, record.levelname)
        return f"[{level}] {super().format(record)}"


def _log_for_host() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_HostFormatter())
    logging.basicConfig(handlers=[handler])
