"""The methods of `Memory` that read. None of them changes anything."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from memory_protocol import model
from memory_protocol._client.binding import Binding, Names, pages, scope_for
from memory_protocol._engine.context.offering import WithContext
from memory_protocol.model import MemoryRecord


class Filters(TypedDict, total=False):
    limit: int
    types: Names
    scopes: Names
    sectors: Names
    tags: Names
    metadata: Mapping[str, str] | None
    since: datetime | None
    until: datetime | None
    as_of: datetime | None
    files_touched: Names
    include_pending: bool
    include_archived: bool
    strict: bool


class ReadingMethods(Binding):
    def recall(
        self,
        query: str | None = None,
        *,
        token_budget: int = 0,
        limit: int = 0,
        types: Names = (),
        scopes: Names = (),
        sectors: Names = (),
        tags: Names = (),
        metadata: Mapping[str, str] | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        as_of: datetime | None = None,
        files_touched: Names = (),
        include_pending: bool = False,
        include_archived: bool = False,
        strict: bool = False,
        explain: bool = False,
    ) -> model.RecallResult:
        """The most useful records that fit `token_budget`; with no query, the weightiest."""
        request = self._request(
            model.RecallRequest,
            query=query,
            token_budget=token_budget,
            limit=limit,
            types=types,
            scopes=scopes,
            sectors=sectors,
            tags=tags,
            metadata=metadata,
            since=since,
            until=until,
            as_of=as_of,
            files_touched=files_touched,
            include_pending=include_pending,
            include_archived=include_archived,
            strict=strict,
            explain=explain,
        )
        return self._calls.recall(request)

    def context(
        self,
        query: str | None = None,
        *,
        token_budget: int = 0,
        seen: Names = (),
        **filters: Unpack[Filters],
    ) -> model.ContextResult:
        """What `recall` finds, with the same `filters`, as text for a prompt: `str()` gives it.

        All of the text is within `token_budget`. `seen` takes the `marks` of earlier results.
        """
        request = self._request(
            model.ContextRequest, query=query, token_budget=token_budget, seen=seen, **filters
        )
        return WithContext(self._calls).context(request)

    def get(self, id: str, *, as_link: bool = False) -> MemoryRecord:
        """One record. With `as_link`, an alias or a title finds it too, as `[[id]]` would."""
        request = self._request(model.GetRecordRequest, id=id, as_link=as_link)
        return self._calls.get_record(request)

    def list(
        self,
        *,
        types: Names = (),
        scopes: Names = (),
        tags: Names = (),
        metadata: Mapping[str, str] | None = None,
        status: str | None = None,
    ) -> Iterator[MemoryRecord]:
        """Every record that this caller can see, pending and archived ones too, in order of id."""
        filters = {"types": types, "scopes": scopes, "tags": tags, "metadata": metadata}
        request = self._request(model.ListRecordsRequest, page_size=500, status=status, **filters)
        return (r for page in pages(self._calls.list_records, request) for r in page.records)

    def similar(self, text: str, *, type: str, scope: str | None = None) -> model.FindSimilarResult:
        """Records of this type and scope that repeat `text`, or hold an older value for it."""
        request = self._request(
            model.FindSimilarRequest, content=text, type=type, scope=scope_for(type, scope)
        )
        return self._calls.find_similar(request)

    def links(self, id: str = "", *, dangling_only: bool = False) -> Iterator[model.Link]:
        """The links from and to one record or, with no id, all links."""
        request = self._request(model.ListLinksRequest, id=id, dangling_only=dangling_only)
        return (link for page in pages(self._calls.list_links, request) for link in page.links)

    def history(self, id: str) -> Sequence[MemoryRecord]:
        """A record's versions, the newest first. Only undoable writes keep what they replace."""
        request = self._request(model.ListVersionsRequest, id=id)
        return [v for page in pages(self._calls.list_versions, request) for v in page.versions]

    def changes(self, id: str = "", *, limit: int = 0) -> Sequence[model.Change]:
        """The writes that can be undone, newest first."""
        request = self._request(model.ListChangesRequest, id=id, limit=limit)
        return self._calls.list_changes(request).changes

    def status(self) -> model.StatusResult:
        """Where the data really is, and how much of it this caller sees."""
        return self._calls.get_status(self._request(model.StatusRequest))
