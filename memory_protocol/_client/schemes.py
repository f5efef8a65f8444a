"""Finds what opens a URL: a built-in store, a registered scheme, or a factory."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter

from memory_protocol.errors import InvalidArgument
from memory_protocol.store._async import AsyncStore
from memory_protocol.store._url import scheme_of

ENTRY_POINT_GROUP = "memory_protocol.providers"

# These open without a scan of entry points, which a hook has no time for; none can be replaced.
_BUILT_IN = {
    "memory": "memory_providers:InMemoryStore.from_url",
    "file": "memory_providers:FileStore.from_url",
    "sqlite": "memory_providers:SqliteStore.from_url",
    "postgresql": "memory_providers:PostgresStore.from_url",
    "postgres": "memory_providers:PostgresStore.from_url",
    "grpc": "memory_protocol.grpc:GrpcProvider.from_url",
    "grpcs": "memory_protocol.grpc:GrpcProvider.from_url",
}
_FACTORY = r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*(\.[^\W\d]\w*)*"
_ADDRESS = r"(localhost|[\w-]+(\.[\w-]+)+|\[[\da-fA-F:]+\]):\d{1,5}"


def open_url(url: str) -> object:
    named = scheme_of(url)
    scheme = named or "file"
    if not named or scheme not in _BUILT_IN:
        _refuse_missing_scheme(url, is_path=not named)
    if scheme in _BUILT_IN:
        return _load(_BUILT_IN[scheme])(url)

    from importlib.metadata import entry_points

    registered = entry_points(group=ENTRY_POINT_GROUP)
    if scheme in registered.names:
        return _blocking(registered[scheme].load()(url))
    if scheme in ("http", "https"):
        raise InvalidArgument("a server is opened by its gRPC address, as grpc://HOST:PORT")
    if re.fullmatch(_FACTORY, url):
        return _blocking(_load(url)())
    known = ", ".join(sorted({*_BUILT_IN, *registered.names}))
    raise InvalidArgument(f"unknown store scheme {scheme!r}: use a path, or one of {known}")


def _blocking(opened: object) -> object:
    return opened.blocking() if isinstance(opened, AsyncStore) else opened


def _refuse_missing_scheme(url: str, *, is_path: bool) -> None:
    """Or a folder of that name would quietly take the records."""
    if ":" in url and re.fullmatch(_ADDRESS, url) and not (is_path and os.path.isdir(url)):
        raise InvalidArgument(f"write grpc://{url} for a server, or file:{url} for a folder")
    is_database = url.lower().endswith((".db", ".sqlite", ".sqlite3"))
    if is_path and is_database and not os.path.exists(os.path.expanduser(url)):
        raise InvalidArgument(f"write sqlite:{url} for a database, or file:{url} for a folder")


def _load(reference: str) -> Callable[..., object]:
    module, _, attributes = reference.partition(":")
    try:
        found: Callable[..., object] = attrgetter(attributes)(import_module(module))
    except (ModuleNotFoundError, AttributeError) as error:
        hint = f"nor is {module!r} a registered scheme: is it installed, or on PYTHONPATH?"
        if module.endswith(".py"):
            hint = "name the module without .py"
        raise InvalidArgument(f"cannot load the store {reference!r}: {error} ({hint})") from error
    if not callable(found):
        raise InvalidArgument(f"the store {reference!r} is not a function or a class")
    return found
