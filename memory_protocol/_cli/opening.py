"""Opens the store that the shared options name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import islice

from memory_protocol._cli.hints import did_you_mean
from memory_protocol._cli.options import settings
from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import local_path, no_store_at, store_url
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._support.home import default_store
from memory_protocol._support.log import warn
from memory_protocol.errors import NotFound, PermissionDenied, Unsupported
from memory_protocol.model import Extension
from memory_protocol.store._url import scheme_of

_IDS_SEARCHED = 10_000


@contextmanager
def open_memory(
    *ids: str,
    create: bool = False,
    undoable: bool = False,
    review: bool = False,
    now: datetime | None = None,
) -> Iterator[Memory]:
    """The memory that the shared options name.

    Args:
        ids: The record ids that were typed. One that is not found gets a suggestion.
        create: The store need not exist yet.
        undoable: Keep what writes replace, if the provider can.
        review: Hold writes as pending.
        now: Stops the clock at this time.
    """
    chosen = settings()
    if not create:
        _require_database(store_url(chosen.store))
    with Memory.open(
        chosen.store,
        project=chosen.project,
        session=chosen.session,
        namespace=chosen.namespace,
        semantic=chosen.semantic,
        writer="cli",
        review=review,
        clock=(lambda: now) if now else None,
    ) as memory:
        if not create:
            _require_folder(memory)
        if undoable and Extension.HISTORY not in memory.provider.get_capabilities().extensions:
            warn("this provider keeps no history, so there is no undo")
        elif undoable:
            provider, caller, namespace = memory.provider, memory.caller, memory.namespace
            memory = Memory(provider, caller, namespace=namespace, review=review, undoable=True)
        try:
            yield memory
        except NotFound as error:
            raise NotFound(f"{error}{_suggestion(memory, ids)}") from None


def _require_database(url: str) -> None:
    """Asked before opening, which would create the file."""
    if scheme_of(url) == "sqlite" and (path := local_path(url)) and not os.path.exists(path):
        raise no_store_at(path)


def _require_folder(memory: Memory) -> None:
    """A store that holds only pending or session records has a database but no folder yet."""
    places = memory.provider.store.places() if isinstance(memory.provider, StoreProvider) else {}
    if not (folder := places.get("folder")) or os.path.exists(folder):
        return
    is_default = os.path.realpath(folder) == os.path.realpath(default_store())
    if not (is_default or os.path.exists(places.get("database", ""))):
        raise no_store_at(folder)


def _suggestion(memory: Memory, ids: tuple[str, ...]) -> str:
    for id in filter(None, ids):
        try:
            memory.get(id)
        except NotFound:
            known = (record.id for record in islice(memory.list(), _IDS_SEARCHED))
            return did_you_mean(id, known) or "; `memp list` shows the ids"
    return ""


def mention_users(memory: Memory) -> None:
    """For a command that seems to cover the whole tenant."""
    with suppress(Unsupported, PermissionDenied):
        if any(memory.users()):
            warn("this leaves out the users in `memp user list`: run it with --user NAME for each")
