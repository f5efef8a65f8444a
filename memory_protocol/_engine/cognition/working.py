"""Working memory: a volatile ring of each session's latest items."""

from __future__ import annotations

import os
from _thread import allocate_lock
from collections import OrderedDict

from memory_protocol import model
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import NotFound
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType
from memory_protocol.rules._limits import MAX_MESSAGE_BYTES, check_limits, message_bytes
from memory_protocol.rules._visibility import owner_for

_MAX_SESSIONS = 1000


class WorkingMemory:
    """It lives in the provider's process. The least recently used session is dropped first."""

    def __init__(self) -> None:
        self._rings: dict[str, OrderedDict[str, dict[str, model.WorkingItem]]] = {}
        self._lock = allocate_lock()

    def hold(self, workspace: Workspace, request: model.HoldRequest) -> model.WorkingItem:
        item = model.WorkingItem(
            id=f"held-{os.urandom(6).hex()}",
            content=request.content,
            tags=request.tags,
            held_at=workspace.now,
        )
        check_limits(_as_record(item))
        with self._lock:
            ring = self._ring(workspace)
            ring[item.id] = item
            size = sum(message_bytes(_as_record(held)) for held in ring.values())
            while len(ring) > workspace.policy.working_items or size > MAX_MESSAGE_BYTES:
                size -= message_bytes(_as_record(ring.pop(next(iter(ring)))))
        return item

    def list_held(
        self, workspace: Workspace, request: model.ListHeldRequest
    ) -> model.ListHeldResult:
        session = owner_for(MemoryScope.SESSION, workspace.writer)
        with self._lock:
            ring = self._rings.get(workspace.namespace, OrderedDict()).get(session, {})
            return model.ListHeldResult(items=tuple(ring.values()))

    def release(self, workspace: Workspace, request: model.ReleaseRequest) -> model.DeleteResult:
        self._take(workspace, request.id)
        return model.DeleteResult()

    def promote(self, workspace: Workspace, request: model.PromoteRequest) -> model.RecordResult:
        item = self._take(workspace, request.id)
        write = model.RecordRequest(
            type=request.type,
            scope=request.scope,
            content=item.content,
            tags=item.tags,
            sector=request.sector,
            review=request.review,
        )
        try:
            from memory_protocol._engine.records.writes import record  # A hook never needs it.

            return record(workspace, write)
        except BaseException:
            with self._lock:
                self._ring(workspace)[item.id] = item
            raise

    def _take(self, workspace: Workspace, id: str) -> model.WorkingItem:
        with self._lock:
            if item := self._ring(workspace).pop(id, None):
                return item
        raise NotFound(f"working memory holds no item {id!r:.220}")

    def _ring(self, workspace: Workspace) -> dict[str, model.WorkingItem]:
        session = owner_for(MemoryScope.SESSION, workspace.writer)
        rings = self._rings.setdefault(workspace.namespace, OrderedDict())
        ring = rings.setdefault(session, {})
        rings.move_to_end(session)
        if len(rings) > _MAX_SESSIONS:
            rings.popitem(last=False)
        return ring


def _as_record(item: model.WorkingItem) -> MemoryRecord:
    """An item is held to a record's limits, so that it can always be promoted."""
    return MemoryRecord(
        type=MemoryType.PROJECT, scope=MemoryScope.SESSION, content=item.content, tags=item.tags
    )
