"""LangGraph's four operations."""

import asyncio
import heapq
import os
from collections.abc import Iterable, Sequence
from typing import Any, Self

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from memory_protocol._client.memory import Memory
from memory_protocol.errors import InvalidArgument
from memory_protocol.langgraph._document import Document, Namespace
from memory_protocol.langgraph._expiry import written_at
from memory_protocol.langgraph._filters import literal_prefix, namespace_test, value_test
from memory_protocol.langgraph._items import Draft, Found, Items, age_order

# Not this directory's: an application must find its items wherever it is started.
_PROJECT = "langgraph"


class MemoryStore(BaseStore):
    """A LangGraph store, with ranked search that needs no model. Threads may share it.

    Args:
        memory: A `Memory`, which stays yours to close; or a store's URL, which is opened for
            the project `langgraph`. With neither, `MEMP_STORE` or the default folder.
        fields: The paths that a query searches when `put` names none. Default: the whole value.
        ttl: LangGraph's `default_ttl`, in minutes, and `refresh_on_read`.
    """

    def __init__(
        self,
        memory: Memory | str | os.PathLike[str] | None = None,
        *,
        fields: Sequence[str] = ("$",),
        ttl: TTLConfig | None = None,
    ) -> None:
        self.ttl_config = ttl
        self._fields = _paths(fields, "fields")
        self._owns_memory = not isinstance(memory, Memory)
        if not isinstance(memory, Memory):
            memory = Memory.open(memory, project=_PROJECT, writer="langgraph")
        self._memory = memory
        try:
            self._items = Items(memory._own_alone())
        except BaseException:
            self.close()
            raise
        self.supports_ttl = self._items.expiry.is_supported

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads come first, and the last write to a key wins."""
        ops = list(ops)
        drafts = {
            (tuple(op.namespace), op.key): self._draft(op) for op in ops if isinstance(op, PutOp)
        }
        results = [None if isinstance(op, PutOp) else self._read(op) for op in ops]
        for (namespace, key), draft in drafts.items():
            if draft:
                self._items.put(draft)
            else:
                self._items.delete(namespace, key)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """`batch` in a worker thread, so that the event loop goes on."""
        return await asyncio.to_thread(self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Delete the expired items, which no read returns anyway. Returns how many."""
        return self._items.sweep()

    def close(self) -> None:
        """Close the provider, if this store opened it."""
        if self._owns_memory:
            self._memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _draft(self, op: PutOp) -> Draft | None:
        if op.value is None:
            return None
        if not all(isinstance(name, str) for name in (*op.namespace, op.key)):
            raise InvalidArgument("a key and the labels of a namespace must be text")
        fields = self._fields if op.index is None else _paths(op.index or (), "index")
        return self._items.draft(Document.of(op.namespace, op.key, op.value, fields), op.ttl)

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            found = self._items.get(op.namespace, op.key)
            return Item(**self._given(found, op)) if found else None
        if isinstance(op, SearchOp):
            items = self._search(op)
            return [SearchItem(**self._given(item, op), score=item.score) for item in items]
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        raise InvalidArgument(f"{type(op).__name__} is not an operation of a LangGraph store")

    def _given(self, item: Found, op: GetOp | SearchOp) -> dict[str, Any]:
        """The fields of an item that a read returns, which starts its TTL anew."""
        if op.refresh_ttl:
            self._items.expiry.renew(item.record)
        return {
            "namespace": item.document.namespace,
            "key": item.document.key,
            "value": item.document.value,
            "created_at": item.record.created_at,
            "updated_at": written_at(item.record),
        }

    def _search(self, op: SearchOp) -> list[Found]:
        """A query orders and only a filter excludes: matches first, then the rest, oldest first."""
        prefix, page, passes = tuple(op.namespace_prefix), _page(op), value_test(op.filter or {})
        query = (op.query or "").strip()
        matches = self._items.matching(prefix, query) if query else []
        items = [item for item in matches if passes(item.document.value)]
        if (missing := page.stop - len(items)) > 0:
            ranked = {item.record.id for item in items}
            rest = (
                item
                for item in self._items.under(prefix)
                if item.record.id not in ranked and passes(item.document.value)
            )
            items += heapq.nsmallest(missing, rest, key=age_order)
        return items[page]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions, page = op.match_conditions or (), _page(op)
        fits = namespace_test(conditions)
        in_use = {item.document.namespace for item in self._items.under(literal_prefix(conditions))}
        return sorted({namespace[: op.max_depth] for namespace in in_use if fits(namespace)})[page]


def _page(op: SearchOp | ListNamespacesOp) -> slice:
    if not all(isinstance(count, int) and count >= 0 for count in (op.offset, op.limit)):
        raise InvalidArgument("offset and limit must be whole numbers, 0 or more")
    return slice(op.offset, op.offset + op.limit)


def _paths(paths: object, name: str) -> tuple[str, ...]:
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str) for path in paths):
        raise InvalidArgument(f"{name} must be a list of paths, such as ['text', 'notes[*].body']")
    return tuple(paths)
