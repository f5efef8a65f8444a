"""Working memory: a volatile ring of each session's latest items."""

from __future__ import annotations

import os
from _thread import allocate_lock
from collections import Counter

from memory_protocol import model
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import NotFound
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType
from memory_protocol.rules._limits import MAX_MESSAGE_BYTES, check_limits, message_bytes
from memory_protocol.rules._visibility import owner_for

MAX_SESSIONS = 1000
MAX_BYTES = 64 << 20

_Ring = dict[str, tuple[model.WorkingItem, int]]
"""By id, each item and its size, the oldest first."""


class WorkingMemory:
    """It lives in the provider's process, and its two limits count all namespaces together.

    Past one, the namespace that has the most loses its least recently used session.
    """

    def __init__(self) -> None:
        self._rings: dict[str, dict[str, _Ring]] = {}
        self._sessions: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._lock = allocate_lock()

    def hold(self, workspace: Workspace, request: model.HoldRequest) -> model.WorkingItem:
        item = model.WorkingItem(
            id=f"held-{os.urandom(6).hex()}",
            content=request.content,
            tags=request.tags,
            held_at=workspace.now,
        )
        check_limits(_as_record(item))
        self._put(workspace, item)
        return item

    def list_held(
        self, workspace: Workspace, request: model.ListHeldRequest
    ) -> model.ListHeldResult:
        session = owner_for(MemoryScope.SESSION, workspace.writer)
        with self._lock:
            ring = self._rings.get(workspace.namespace, {}).get(session, {})
            return model.ListHeldResult(items=tuple(item for item, _ in ring.values()))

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
            undoable=request.undoable,
        )
        try:
            from memory_protocol._engine.records.writes import record  # A hook never needs it.

            return record(workspace, write)
        except BaseException:
            self._put(workspace, item)
            raise

    def forget(self, namespace: str) -> None:
        with self._lock:
            for session in list(self._rings.get(namespace, ())):
                self._detach(namespace, session)

    def _put(self, workspace: Workspace, item: model.WorkingItem) -> None:
        session = owner_for(MemoryScope.SESSION, workspace.writer)
        with self._lock:
            ring = self._detach(workspace.namespace, session)
            ring[item.id] = item, message_bytes(_as_record(item))
            while len(ring) > workspace.policy.working_items or _size(ring) > MAX_MESSAGE_BYTES:
                del ring[next(iter(ring))]
            self._attach(workspace.namespace, session, ring)
            for used, limit in ((self._sessions, MAX_SESSIONS), (self._bytes, MAX_BYTES)):
                while used.total() > limit:
                    [(namespace, _)] = used.most_common(1)
                    self._detach(namespace, next(iter(self._rings[namespace])))

    def _take(self, workspace: Workspace, id: str) -> model.WorkingItem:
        session = owner_for(MemoryScope.SESSION, workspace.writer)
        with self._lock:
            ring = self._detach(workspace.namespace, session)
            taken = ring.pop(id, None)
            self._attach(workspace.namespace, session, ring)
        if not taken:
            raise NotFound(f"working memory holds no item {id!r:.220}")
        return taken[0]

    def _attach(self, namespace: str, session: str, ring: _Ring) -> None:
        if ring:
            self._rings.setdefault(namespace, {})[session] = ring
            self._sessions[namespace] += 1
            self._bytes[namespace] += _size(ring)

    def _detach(self, namespace: str, session: str) -> _Ring:
        if ring := self._rings.get(namespace, {}).pop(session, {}):
            self._sessions[namespace] -= 1
            self._bytes[namespace] -= _size(ring)
            if not self._sessions[namespace]:
                del self._rings[namespace], self._sessions[namespace], self._bytes[namespace]
        return ring


def _size(ring: _Ring) -> int:
    return sum(size for _, size in ring.values())


def _as_record(item: model.WorkingItem) -> MemoryRecord:
    """An item is held to a record's limits, so that it can always be promoted."""
    return MemoryRecord(
        type=MemoryType.PROJECT, scope=MemoryScope.SESSION, content=item.content, tags=item.tags
    )
