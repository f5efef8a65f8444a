"""Turns an entry point's arguments, and the environment, into a provider and a caller."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

from memory_protocol._client.mounts.configuration import mounts_for
from memory_protocol._client.schemes import open_url
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._support.home import default_store
from memory_protocol._support.log import warn
from memory_protocol._support.project import project_key
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.model import DEFAULT_NAMESPACE
from memory_protocol.store._store import Store
from memory_protocol.store._url import path_in, scheme_of

if TYPE_CHECKING:
    from memory_protocol._engine.provider import Clock
    from memory_protocol._engine.semantic.embeddings import Embedder
    from memory_protocol._engine.workspace import Summarizer
    from memory_protocol.rules._tokens import TokenCounter

Location = str | os.PathLike[str] | None


class Identity(NamedTuple):
    """Who an entry point acts as."""

    project: str
    session: str
    namespace: str


def identity(
    project: Location = None,
    session: str | None = None,
    namespace: str | None = None,
    *,
    directory: str = ".",
    conversation: str = "",
) -> Identity:
    """What was given, else what the environment says, else the directory and the conversation."""
    return Identity(
        named_project(project) or project_key(directory),
        session or os.environ.get("MEMP_SESSION") or conversation,
        namespace or os.environ.get("MEMP_NAMESPACE") or DEFAULT_NAMESPACE,
    )


def named_project(project: Location) -> str:
    if isinstance(project, os.PathLike):
        return project_key(project)
    return project or os.environ.get("MEMP_PROJECT", "")


def store_url(url: Location = None) -> str:
    """The store that was named, else the environment's; "" leaves it to the default."""
    if isinstance(url, os.PathLike):
        return os.path.abspath(os.path.expanduser(url))
    return url or os.environ.get("MEMP_STORE", "")


def local_path(url: str) -> str:
    """The absolute path of a folder or an SQLite file, and "" for any other store."""
    return os.path.abspath(os.path.expanduser(path)) if (path := path_in(url)) else ""


def anchored(url: str) -> str:
    """`url` in a form that names the same store from every directory."""
    if not (path := path_in(url)) or os.path.isabs(path):
        return url
    return f"{scheme}:{local_path(url)}" if (scheme := scheme_of(url)) else local_path(url)


def no_store_at(path: str) -> NotFound:
    return NotFound(f"there is no store at {path}: check --store or MEMP_STORE")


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
    chosen = _engine_options(options)
    opened = open_url(store_url(url) or str(default_store()))
    if isinstance(opened, Store):
        from memory_protocol._engine.provider import StoreProvider

        return StoreProvider(opened, review=review, project=project, session=session, **chosen)
    if not isinstance(opened, MemoryProvider):
        raise InvalidArgument(
            f"the store's factory gave a {type(opened).__name__}, not a Store or a MemoryProvider"
        )
    if review:
        opened.close()
        raise InvalidArgument("review must be turned on where this provider runs")
    ignored = [name for name, value in options.items() if value]
    if ignored and ignored != ["catch_up_limit"]:  # Without embeddings it limits nothing.
        warn(f"this provider has its own options, so it ignores {', '.join(ignored)}")
    return opened


def open_for_a_person(
    url: Location, project: Location, who: Identity, options: ProviderOptions
) -> MemoryProvider:
    """As `open_provider`; but where no store is named, the mounts, if any are set up."""
    if not store_url(url) and (mounts := mounts_for(_directory_of(project))):
        from memory_protocol._client.mounts.provider import Mounts

        return Mounts(mounts, project=who.project, **_engine_options(options))
    return open_provider(url, project=who.project, **options)


def _directory_of(project: Location) -> str | None:
    """Another project, given by name, must not see the folders of the one that we stand in."""
    if isinstance(project, os.PathLike) or (project and os.path.isabs(project)):
        return os.fspath(project)
    return "." if not project or project == identity().project else None


def _engine_options(options: ProviderOptions) -> dict[str, Any]:
    if unknown := options.keys() - ProviderOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if options.get("semantic") is not None:
        return dict(options)
    switch = os.environ.get("MEMP_SEMANTIC", "").strip().lower()
    return {**options, "semantic": switch in ("1", "true", "yes", "on")}
