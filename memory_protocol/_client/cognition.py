"""The methods of `Memory` that weigh and consolidate records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime

from memory_protocol import model
from memory_protocol._client.binding import Binding, Names, chosen_sector, pages, scope_for
from memory_protocol.model import MemoryRecord


class CognitionMethods(Binding):
    def reinforce(self, id: str) -> MemoryRecord:
        """Note that a record was deliberately used, which slows its fading."""
        return self._calls.reinforce(self._request(model.ReinforceRequest, id=id))

    def adjust(
        self,
        id: str,
        *,
        sector: str | None = None,
        kind: str | None = None,
        importance: float | None = None,
        pinned: bool | None = None,
        archived: bool | None = None,
        superseded_by: str | None = None,
    ) -> MemoryRecord:
        """Pin, archive, restore, supersede or reweigh a record. Its text and version stay."""
        request = self._request(
            model.AdjustRequest,
            id=id,
            sector=sector,
            kind=kind,
            importance=importance,
            pinned=pinned,
            archived=archived,
            superseded_by=superseded_by,
        )
        return self._calls.adjust(request)

    def explain(self, id: str) -> model.Strength:
        """Why a record is as strong as it is, and how it will fade."""
        return self._calls.explain(self._request(model.ExplainRequest, id=id))

    def archive_project(self, project: str = "", *, archived: bool = True) -> None:
        """Lower the weight of a project's records (by default this one's), or restore it."""
        fields = {"project": project or self.caller.project, "archived": archived}
        self._calls.archive_project(self._request(model.ArchiveProjectRequest, **fields))

    def policy(self) -> model.Policy:
        """The figures that this namespace's cognition runs on."""
        return self._calls.get_policy(self._request(model.GetPolicyRequest)).policy

    def set_policy(self, policy: model.Policy) -> None:
        """Replace the namespace's policy. This reindexes its records."""
        self._calls.set_policy(self._request(model.SetPolicyRequest, policy=policy))

    def timeline(
        self,
        query: str = "",
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int = 0,
    ) -> Sequence[model.Marker]:
        """Bursts of related events: the latest or, with a query, those that match it best."""
        fields = {"query": query, "since": since, "until": until, "limit": limit}
        return self._calls.timeline(self._request(model.TimelineRequest, **fields)).markers

    def hold(self, text: str, *, tags: Names = ()) -> model.WorkingItem:
        """Put an item in this session's working memory. Nothing reaches the store."""
        return self._calls.hold(self._request(model.HoldRequest, content=text, tags=tags))

    def held(self) -> Sequence[model.WorkingItem]:
        """This session's working memory, oldest first."""
        return self._calls.list_held(self._request(model.ListHeldRequest)).items

    def release(self, id: str) -> None:
        """Drop an item from working memory."""
        self._calls.release(self._request(model.ReleaseRequest, id=id))

    def promote(
        self, id: str, *, type: str, scope: str | None = None, sector: str = "auto"
    ) -> model.RecordResult:
        """Turn an item of working memory into a record."""
        fields = {"type": type, "scope": scope_for(type, scope), "sector": chosen_sector(sector)}
        return self._calls.promote(self._request(model.PromoteRequest, id=id, **fields))

    def sleep(
        self, *, dry_run: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> model.SleepReport:
        """Join, crystallize and archive, over the whole namespace. It can be cut short and resumed.

        `progress` is called with how many records are done and how many there are.
        """
        total = model.SleepReport()
        request = self._request(model.SleepRequest, dry_run=dry_run)
        for step in pages(self._calls.sleep, request):
            crystallized = dict.fromkeys((*total.crystallized, *step.crystallized))
            extended = dict.fromkeys((*total.extended, *step.extended))
            total = model.SleepReport(
                examined=total.examined + step.examined,
                waypoints=total.waypoints + step.waypoints,
                crystallized=tuple(crystallized),
                extended=tuple(id for id in extended if id not in crystallized),
                archived=total.archived + step.archived,
            )
            if progress:
                progress(total.examined, total.examined + step.remaining)
        return total

    def clusters(self, *, limit: int = 0) -> Sequence[model.Cluster]:
        """Groups of related episodes that deserve a written lesson."""
        request = self._request(model.ListClustersRequest, limit=limit)
        return self._calls.list_clusters(request).clusters

    def crystallize(self, text: str, *, sources: Names, title: str = "") -> model.RecordResult:
        """Store the lesson of some episodes, linked to them."""
        request = self._write(model.CrystallizeRequest, content=text, sources=sources, title=title)
        return self._calls.crystallize(request)

    def purge(self, *, dry_run: bool = False) -> int:
        """Delete the archived and the expired records that this caller sees. Returns how many."""
        return self._calls.purge(self._request(model.PurgeRequest, dry_run=dry_run)).count
