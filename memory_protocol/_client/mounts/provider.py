"""One provider over several stores: a read sees them all, and a write goes to exactly one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from threading import Lock
from typing import Any

from memory_protocol import model
from memory_protocol._client.mounts.configuration import HISTORY, OWN, TEAM, Mount
from memory_protocol._client.mounts.union import Union
from memory_protocol._client.schemes import open_url
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import Operation, Role
from memory_protocol._support.log import warn
from memory_protocol.errors import (
    FailedPrecondition,
    InvalidArgument,
    MemoryProtocolError,
    SourceUnavailable,
)
from memory_protocol.model import MemoryScope, MemoryType
from memory_protocol.rules._derive import amended
from memory_protocol.rules._ids import as_recorded
from memory_protocol.store._entry import Selection
from memory_protocol.store._store import Store
from memory_protocol.store._url import path_in

_FOR_THE_TEAM = (MemoryType.PROJECT, MemoryType.REFERENCE)
_OF_THE_PAST = (model.Extension.HISTORY, model.Extension.TIME)
# The fields by which a request names a record. The first one given decides where a write goes.
_IDS = ("id", "supersedes", "superseded_by")


class Mounts(StoreProvider):
    """Its `store` is the own one, which alone is exported, consolidated, purged and configured.

    `down` says why each mount that failed during the latest call did so.
    """

    def __init__(self, mounts: Sequence[Mount], **options: Any) -> None:
        super().__init__(_store_of(mounts[0]), **options)
        self.mounts = list(mounts)
        self.down: dict[str, str] = {}
        self._own = self._over(self.store)
        self._opened = {OWN: self._own}
        self._lock = Lock()

    def close(self) -> None:
        for provider in self._opened.values():
            provider.close()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        if request.namespace != model.DEFAULT_NAMESPACE or operation.traits.get("volatile"):
            return super()._call(operation, request)
        is_of_one_past = operation.extension in _OF_THE_PAST and vars(request).get("id")
        if operation.role is not Role.READ or is_of_one_past:
            return self._at_one_mount(operation, request)
        if operation.name in ("export_records", "get_policy"):
            return super()._call(operation, request)
        result = self._over(self._union(request))._call(operation, request)
        return self._with_mounts(result) if operation.name == "get_status" else result

    def _at_one_mount(self, operation: Operation, request: model.Request) -> Any:
        named = {field: id for field in _IDS if (id := getattr(request, field, ""))}
        is_new = isinstance(request, model.RecordRequest)
        if not (named or is_new or operation.name == "undo"):
            return super()._call(operation, request)
        union = self._union(request)
        if operation.name == "record":
            named.pop("id", None)  # Only a suggestion.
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
            name = holders[0] if holders else self._last_changed(request, named.get("id", ""))
        return _as_shown(self._provider(name)._call(operation, request), name, union)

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

    def _last_changed(self, request: model.Request, id: str) -> str:
        asking = model.ListChangesRequest(caller=request.caller, id=id.partition("/")[0])
        latest = []
        for name, provider in self._opened.items():
            with suppress(MemoryProtocolError):
                changes = provider.list_changes(asking).changes
                latest += [(c.at, name) for c in changes if id in ("", c.id, c.record_id)]
        return max(latest)[1] if latest else OWN

    def _union(self, request: model.Request) -> Union:
        # Thousands of turns would bury the notes, so history answers only what is asked of it.
        asks = any(getattr(request, field, "").strip() for field in ("query", "id"))
        caller, page_token = self._caller(request), getattr(request, "page_token", "")
        stores, down, audiences = {}, dict[str, str](), set[str]()

        def failed(name: str, error: Exception) -> None:
            if self.down.get(name) != str(error):
                warn(f"the mount {name} is down, and was left out: {error}")
            down[name] = str(error)

        for mount in self.mounts:
            try:
                if (asks or mount.name != HISTORY) and _is_there(mount):
                    opened = self._provider(mount.name)
                    workspace = opened._workspace(request.namespace, caller, page_token)
                    if as_of := getattr(request, "as_of", None):
                        from memory_protocol._engine.records.versions import as_it_was

                        workspace = as_it_was(workspace, as_of)
                    stores[mount.name] = workspace.store
                    audiences.update(workspace.audiences or ())
            except (MemoryProtocolError, OSError) as error:
                failed(mount.name, error)
        self.down = down
        if not stores:
            raise SourceUnavailable(f"every mount is down; {OWN}: {down[OWN]}")
        visible = Selection(request.namespace, audiences=tuple(sorted(audiences)) or None)
        return Union(stores, visible, failed)

    def _provider(self, name: str) -> StoreProvider:
        with self._lock:
            if name not in self._opened:
                mount = next(mount for mount in self.mounts if mount.name == name)
                self._opened[name] = self._over(_store_of(mount))
            return self._opened[name]

    def _with_mounts(self, status: model.StatusResult) -> model.StatusResult:
        places = [model.Place(role=r, location=at) for r, at in self.store.places().items()]
        warnings = [f"the mount {name} is down: {why}" for name, why in self.down.items()]
        for mount in self.mounts:
            where = path_in(mount.url)
            if (opened := self._opened.get(mount.name)) and mount.name not in self.down:
                warnings += opened.store.warnings(model.DEFAULT_NAMESPACE)
                where = where or ", ".join(opened.store.places().values())  # It has no password.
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
