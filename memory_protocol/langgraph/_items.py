"""Keeps each item as one record, whose id and tags follow from its namespace and key."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from typing import Any, NamedTuple

from memory_protocol._client.memory import Memory
from memory_protocol._support.log import warn
from memory_protocol.errors import Conflict, NotFound
from memory_protocol.langgraph._document import Document, Namespace
from memory_protocol.langgraph._expiry import Expiry
from memory_protocol.model import Extension, MemoryRecord, MemoryScope, MemoryType, RecordStatus
from memory_protocol.rules import MAX_CONTENT_BYTES, slugify

# A longer prefix is selected by this many labels, and checked here for the rest.
_TAGGED_LABELS = 16
_ATTEMPTS = 100
_NO_BUDGET = 2**31 - 1
_SCOPES_BY_PREFERENCE = (MemoryScope.PROJECT, MemoryScope.GLOBAL, MemoryScope.SESSION)


class Found(NamedTuple):
    document: Document
    record: MemoryRecord
    score: float | None = None


class Draft(NamedTuple):
    """A write that has passed every check."""

    id: str
    content: str
    details: dict[str, Any]


class Items:
    """On a provider without payloads, tags or queries, the JSON is the record's content."""

    def __init__(self, memory: Memory) -> None:
        offered = memory.provider.get_capabilities()
        self._memory = memory
        self.expiry = Expiry(memory)
        self._searchable = {Extension.DETAILS, Extension.SEARCH} <= set(offered.extensions)
        self._fades = Extension.COGNITION in offered.extensions
        self._type = min(offered.types, key=lambda type: type != MemoryType.REFERENCE)
        self._scope = min(offered.scopes, key=_SCOPES_BY_PREFERENCE.index)

    def get(self, namespace: Namespace, key: str) -> Found | None:
        try:
            return self._read(self._memory.get(self._id(namespace, key)))
        except NotFound:
            return None

    def under(self, prefix: Namespace) -> Iterator[Found]:
        return self._within(self._records(prefix), prefix)

    def matching(self, prefix: Namespace, query: str) -> list[Found]:
        """The items that match `query` by their own text, best first, scored within 0 to 1."""
        if self._searchable:
            tag = self._tags(prefix)[-1]
            records = _recall(self._memory, query, tags=tag, include_archived=self._fades)
            scored = [(item, _own_score(item.record)) for item in self._within(records, prefix)]
        else:
            scored = self._rank_here(prefix, query)
        scored = [(item, score) for item, score in scored if score > 0 and item.document.fields]
        scored.sort(key=lambda pair: (-pair[1], age_order(pair[0])))
        return [item._replace(score=score / scored[0][1]) for item, score in scored]

    def draft(self, document: Document, ttl: float | None) -> Draft:
        id, stored = self._id(document.namespace, document.key), document.to_json()
        details = self.expiry.fields(ttl)
        if not self._searchable:
            return Draft(id, stored, details)
        text = document.text(MAX_CONTENT_BYTES - len(stored.encode()))
        return Draft(
            id, text, details | {"payload": stored, "tags": self._tags(document.namespace)}
        )

    def put(self, draft: Draft) -> None:
        """Update, or else create. Of two that create at once, the later is given another id."""
        # An application's data must not fade, be archived and then be purged.
        lasting: dict[str, Any] = {"pinned": True, "sector": "semantic"} if self._fades else {}
        new = {"id": draft.id, "type": self._type, "scope": self._scope, **lasting, **draft.details}
        for _ in range(_ATTEMPTS):
            with suppress(NotFound):
                self._memory.update(draft.id, draft.content, **draft.details)
                return
            if (given := self._memory.record(draft.content, **new).id) == draft.id:
                return
            self._memory.delete(given)
        raise Conflict(
            f"the provider will neither update nor create the record {draft.id!r}: "
            "another project holds that id, or the provider ignores suggested ids"
        )

    def delete(self, namespace: Namespace, key: str) -> None:
        with suppress(NotFound):
            self._memory.delete(self._id(namespace, key))

    def sweep(self) -> int:
        """Delete the items that have expired. Returns how many."""
        over = [record.id for record in self._records(()) if self.expiry.is_over(record)]
        deleted = 0
        for id in over:
            with suppress(NotFound):
                # It is read again, since it may have been put anew while the rest were listed.
                if self.expiry.is_over(record := self._memory.get(id)) and self._item(record):
                    self._memory.delete(id)
                    deleted += 1
        return deleted

    def _records(self, prefix: Namespace) -> Iterator[MemoryRecord]:
        tags = self._tags(prefix)[-1:] if self._searchable else ()
        return self._memory.list(types=self._type, tags=tags)

    def _id(self, namespace: Namespace, key: str) -> str:
        readable = slugify("-".join(filter(str.isascii, (*namespace, key)))[:40].replace("_", "-"))
        return f"{readable or 'item'}-{self._digest(*namespace, key)}"

    def _tags(self, namespace: Namespace) -> tuple[str, ...]:
        """One for each prefix. Tags are searched too, so they hold no words."""
        depths = range(min(len(namespace), _TAGGED_LABELS) + 1)
        return tuple(f"lg{self._digest(*namespace[:depth])}" for depth in depths)

    def _digest(self, *names: str) -> str:
        """Ids are unique across projects, so the project is part of the name."""
        framed = "".join(f"{len(name)}:{name}" for name in (self._memory.caller.project, *names))
        return blake2b(framed.encode(errors="surrogatepass"), digest_size=16).hexdigest()

    def _within(self, records: Iterable[MemoryRecord], prefix: Namespace) -> Iterator[Found]:
        for item in filter(None, map(self._read, records)):
            if item.document.namespace[: len(prefix)] == prefix:
                yield item

    def _read(self, record: MemoryRecord) -> Found | None:
        is_hidden = record.status == RecordStatus.PENDING or self.expiry.is_over(record)
        return None if is_hidden else self._item(record)

    def _item(self, record: MemoryRecord) -> Found | None:
        document = Document.from_json(record.payload if self._searchable else record.content)
        if document is None:
            if self._searchable:
                warn(f"the record {record.id!r} has lost its LangGraph item; put the item again")
            return None
        # Under any other id, it is the loser of a race to create it, and about to be deleted.
        is_current = record.id == self._id(document.namespace, document.key)
        return Found(document, record) if is_current else None

    def _rank_here(self, prefix: Namespace, query: str) -> list[tuple[Found, float]]:
        items = {item.record.id: item for item in self.under(prefix)}
        with Memory.open("memory:", project="ranking", semantic=False) as scratch:
            for id, item in items.items():
                text = item.document.text()
                scratch.record(text, id=id, type=self._type, pinned=True, sector="semantic")
            return [(items[record.id], _own_score(record)) for record in _recall(scratch, query)]


def age_order(item: Found) -> tuple[object, ...]:
    return item.record.created_at, item.document.namespace, item.document.key


def _recall(memory: Memory, query: str, **filters: Any) -> tuple[MemoryRecord, ...]:
    query = query.encode(errors="replace").decode()
    return memory.recall(query, token_budget=_NO_BUDGET, explain=True, **filters).records


def _own_score(record: MemoryRecord) -> float:
    """Items stand alone: what a neighbour in time or a link lends may be another user's."""
    if (score := record.score) is None:
        return record.relevance_score or 0.0
    if not (score.context or score.link):
        return score.total
    own = score.text + score.vector
    return (own + score.date) * score.label * score.weight if own else 0.0
