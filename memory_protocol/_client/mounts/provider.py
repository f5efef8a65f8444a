"""One provider over several stores: a read sees them all, and a write goes to exactly one."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any, Self

from memory_protocol import model
from memory_protocol._client.mounts.configuration import HISTORY, OWN, TEAM, Mount
from memory_protocol._client.mounts.union import Union
from memory_protocol._client.schemes import open_url
from memory_protocol._engine.checked_store import checked
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._engine.workspace import Workspace
from memory_protocol._protocol.operations import Operation, Role
from memory_protocol._support.log import warn
from memory_protocol.errors import (
    FailedPrecondition,
    InvalidArgument,
    MemoryProtocolError,
    SourceUnavailable,
)
from memory_protocol.model import DEFAULT_NAMESPACE, MemoryScope, MemoryType
from memory_protocol.rules._derive import amended
from memory_protocol.rules._ids import as_recorded
from memory_protocol.store._store import Store
from memory_protocol.store._url import path_in

_FOR_THE_TEAM = (MemoryType.PROJECT, MemoryType.REFERENCE)
# The fields by which a request names a record. The first one given decides where a write goes.
_IDS = ("id", "supersedes", "superseded_by")

_Open = Callable[[str], Workspace]  # Opens a mount by name, once for a request.


class Mounts(StoreProvider):
    """Its `store` is the own one, which alone is exported, consolidated, purged and configured.

    `down` says why each mount that failed during the latest call on them all did so.
    """

    def __init__(self, mounts: Sequence[Mount], **options: Any) -> None:
        super().__init__(_store_of(mounts[0]), **options)
        self.mounts = list(mounts)
        self.down: dict[str, str] = {}
        self._stores = {OWN: self._checked_store}

    def own_alone(self) -> Self:
        """For what must neither reach another mount nor draw on one."""
        alone = copy(self)
        alone.mounts = self.mounts[:1]
        return alone

    def close(self) -> None:
        super().close()
        for name in self._stores.keys() - {OWN}:
            self._stores[name].close()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        traits = operation.traits
        if (
            request.namespace != DEFAULT_NAMESPACE
            or traits.get("volatile")
            or traits.get("one_store")
        ):
            return super()._call(operation, request)
        open = cache(lambda name: self._workspace(self._store(name), request))
        named = {field: id for field in _IDS if (id := getattr(request, field, ""))}
        if operation.role is Role.READ and not (named and traits.get("past")):
            return self._answer(operation, self._pooled(request, open)[0], request)
        if traits.get("coins_id"):
            named.pop("id", None)
        is_teams = isinstance(request, model.RecordRequest) and self._home_of(request, []) == TEAM
        if named or is_teams or traits.get("past"):
            return self._at_one_mount(operation, request, named, open)
        return super()._call(operation, request)

    def _at_one_mount(
        self, operation: Operation, request: model.Request, named: dict[str, str], open: _Open
    ) -> Any:
        _, union = self._pooled(request, open)
        places = {
            field: place
            for field, id in named.items()
            if (place := union.locate(id) or union.locate(as_recorded(id)))
        }
        holders = list(dict.fromkeys(name for name, _ in places.values()))
        if len(holders) > 1:
            raise FailedPrecondition(f"those records are in two mounts, {' and '.join(holders)}")
        keys: dict[str, Any] = {field: key for field, (_, key) in places.items()}
        request = replace(request, **keys)
        if isinstance(request, model.RecordRequest):
            name = self._home_of(request, holders)
        else:  # A deleted record lives on in its mount's history, to be undone or erased.
            name = holders[0] if holders else self._last_changed(named.get("id", ""), open)
        return _as_shown(self._answer(operation, open(name), request), name, union)

    def _home_of(self, request: model.RecordRequest, holders: list[str]) -> str:
        """Beside the record that it replaces; else with the team if it is the team's business."""
        is_shared = request.scope == MemoryScope.PROJECT and request.type in _FOR_THE_TEAM
        if holders == [TEAM] and not is_shared:
            raise FailedPrecondition(
                "that record is in the team's folder, which takes no personal note: "
                "save this one as a new record, under another id"
            )
        if holders and holders != [HISTORY]:
            return holders[0]
        return TEAM if is_shared and any(mount.name == TEAM for mount in self.mounts) else OWN

    def _last_changed(self, id: str, open: _Open) -> str:
        from memory_protocol._engine.records.history import list_changes

        asking, latest = model.ListChangesRequest(id=id.partition("/")[0]), []
        for name in (mount.name for mount in self.mounts if mount.name in self._stores):
            with suppress(MemoryProtocolError):
                changes = list_changes(open(name), asking).changes
                latest += [(c.at, name) for c in changes if id in ("", c.id, c.record_id)]
        return max(latest)[1] if latest else OWN

    def _pooled(self, request: model.Request, open: _Open) -> tuple[Workspace, Union]:
        """One workspace over the mounts that answer, with the first's settings; and its store."""
        # Thousands of turns would bury the notes, so history answers only what is asked of it.
        asks = any((getattr(request, field, "") or "").strip() for field in ("query", "id"))
        parts, down = dict[str, Workspace](), dict[str, str]()

        def failed(name: str, error: Exception) -> None:
            if self.down.get(name) != str(error):
                warn(f"the mount {name} is down, and was left out: {error}")
            down[name] = str(error)

        for mount in self.mounts:
            try:
                if (asks or mount.name != HISTORY) and _is_there(mount):
                    parts[mount.name] = open(mount.name)
            except (MemoryProtocolError, OSError) as error:
                failed(mount.name, error)
        self.down = down
        if not parts:
            raise SourceUnavailable(f"every mount is down; {OWN}: {down[OWN]}")
        pooled = copy(next(iter(parts.values())))
        audiences = (audience for part in parts.values() for audience in part.audiences or ())
        pooled.audiences = tuple(dict.fromkeys(audiences)) or None
        pooled.store = union = Union({n: p.store for n, p in parts.items()}, pooled.visible, failed)
        return pooled, union

    def _store(self, name: str) -> Store:
        with self._lock:
            if name not in self._stores:
                mount = next(mount for mount in self.mounts if mount.name == name)
                self._stores[name] = checked(_store_of(mount))
            return self._stores[name]

    def get_status(self, request: model.StatusRequest) -> model.StatusResult:
        status = super().get_status(request)
        if request.namespace != DEFAULT_NAMESPACE:
            return status
        places = [model.Place(role=r, location=at) for r, at in self.store.places().items()]
        warnings = [f"the mount {name} is down: {why}" for name, why in self.down.items()]
        for mount in self.mounts:
            where = path_in(mount.url)
            if (store := self._stores.get(mount.name)) and mount.name not in self.down:
                warnings += store.warnings(DEFAULT_NAMESPACE)
                where = where or ", ".join(store.places().values())  # It has no password.
            places.append(model.Place(role=f"mount {mount.name}", location=where))
        return replace(
            status, provider=self.store.name, places=tuple(places), warnings=tuple(warnings)
        )


def _as_shown(result: Any, mount: str, union: Union) -> Any:
    if isinstance(result, model.ListVersionsResult):
        return replace(result, versions=tuple(_as_shown(v, mount, union) for v in result.versions))
    if isinstance(result, model.MemoryRecord):
        return amended(result, id=union.shown(mount, [result.id])[result.id], mount=mount)
    if isinstance(result, model.RecordResult):
        return replace(result, id=union.shown(mount, [result.id])[result.id])
    return result


def _is_there(mount: Mount) -> bool:
    path = path_in(mount.url)
    if mount.name == OWN or not path or os.path.exists(os.path.expanduser(path)):
        return True
    if mount.expected:
        raise SourceUnavailable(f"there is nothing at {path}")
    return mount.name == TEAM  # What waits for review is kept before the folder is made.


def _store_of(mount: Mount) -> Store:
    if isinstance(opened := open_url(mount.url), Store):
        return opened
    raise InvalidArgument(
        f"the mount {mount.name} must be a folder or a database: a server ranks for itself"
    )
