"""Opens a provider from its URL."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._support.home import default_store
from memory_protocol.errors import InvalidArgument
from memory_protocol.store._store import Store

if TYPE_CHECKING:
    from memory_protocol._engine.provider import Clock
    from memory_protocol._engine.semantic.embeddings import Embedder
    from memory_protocol._engine.workspace import Summarizer
    from memory_protocol.rules._tokens import TokenCounter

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
# Two letters at least, so that C:\notes is a path.
_SCHEME = re.compile(r"([A-Za-z_][\w+.-]+):")
_FACTORY = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*(\.[^\W\d]\w*)*")
_ADDRESS = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+|\[[\da-fA-F:]+\]):\d{1,5}")


class ProviderOptions(TypedDict, total=False):
    """`StoreProvider`'s options. A remote provider has its own, set where it runs."""

    clock: Clock | None
    semantic: bool | Embedder | None
    count_tokens: TokenCounter
    summarizer: Summarizer | None
    catch_up_limit: int


def open_provider(
    url: str | os.PathLike[str] | None = None,
    *,
    review: bool = False,
    project: str | None = None,
    session: str | None = None,
    **options: Unpack[ProviderOptions],
) -> MemoryProvider:
    """Open the provider at `url`; with none, at `MEMP_STORE`, or else the default folder.

    A URL is a path, `file:PATH`, `sqlite:PATH`, `memory:`, `postgresql://…`, `grpc://…`,
    `grpcs://…`, a scheme that a package has registered, or `package.module:factory`.
    A factory takes no argument, and returns a `Store` or a `MemoryProvider`.
    """
    if unknown := options.keys() - ProviderOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if isinstance(url, os.PathLike):
        url = os.path.abspath(os.path.expanduser(url))
    opened = _open(url or os.environ.get("MEMP_STORE") or str(default_store()))
    if isinstance(opened, Store):
        from memory_protocol._engine.provider import StoreProvider

        chosen: dict[str, Any] = dict(options)
        if chosen.get("semantic") is None:
            switch = os.environ.get("MEMP_SEMANTIC", "").strip().lower()
            chosen["semantic"] = switch in ("1", "true", "yes", "on")
        return StoreProvider(opened, review=review, project=project, session=session, **chosen)
    if not isinstance(opened, MemoryProvider):
        raise InvalidArgument(
            f"the store's factory gave a {type(opened).__name__}, not a Store or a MemoryProvider"
        )
    if review:
        opened.close()
        raise InvalidArgument("review must be turned on where this provider runs")
    return opened


def _open(url: str) -> object:
    named = _SCHEME.match(url)
    scheme = named[1].lower() if named else "file"
    if not named or scheme not in _BUILT_IN:
        _refuse_missing_scheme(url, is_path=not named)
    if scheme in _BUILT_IN:
        return _load(_BUILT_IN[scheme])(url)

    from importlib.metadata import entry_points

    registered = entry_points(group=ENTRY_POINT_GROUP)
    if scheme in registered.names:
        return registered[scheme].load()(url)
    if scheme in ("http", "https"):
        raise InvalidArgument("a server is opened by its gRPC address, as grpc://HOST:PORT")
    if _FACTORY.fullmatch(url):
        return _load(url)()
    known = ", ".join(sorted({*_BUILT_IN, *registered.names}))
    raise InvalidArgument(f"unknown store scheme {scheme!r}: use a path, or one of {known}")


def _refuse_missing_scheme(url: str, *, is_path: bool) -> None:
    """Or a folder of that name would quietly take the records."""
    if _ADDRESS.fullmatch(url) and not (is_path and os.path.isdir(url)):
        raise InvalidArgument(f"write grpc://{url} for a server, or file:{url} for a folder")
    is_database = url.lower().endswith((".db", ".sqlite", ".sqlite3"))
    if is_path and is_database and not os.path.exists(os.path.expanduser(url)):
        raise InvalidArgument(f"write sqlite:{url} for a database, or file:{url} for a folder")


def _load(reference: str) -> Callable[..., object]:
    module, _, attributes = reference.partition(":")
    try:
        found: Any = import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
    except (ModuleNotFoundError, AttributeError) as error:
        hint = "is it installed, or on PYTHONPATH?"
        if module.endswith(".py"):
            hint = "name the module without .py"
        raise InvalidArgument(f"cannot load the store {reference!r}: {error} ({hint})") from error
    if not callable(found):
        raise InvalidArgument(f"the store {reference!r} is not a function or a class")
    factory: Callable[..., object] = found
    return factory
