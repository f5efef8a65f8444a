"""Python providers and stores with one fault each, most of them in an extension."""

import time
from dataclasses import replace

from memory_protocol import StoreProvider, errors, model
from memory_protocol.rules import pack
from memory_providers import InMemoryStore
from specimens import breaks


class Reference(StoreProvider):
    def __init__(self, **options):
        super().__init__(InMemoryStore(), **options)


def altering(*operations, **changes):
    """A provider that changes fields of these requests. A function gives the value from one."""

    def method(name):
        def call(self, request):
            values = {k: v(request) if callable(v) else v for k, v in changes.items()}
            return getattr(Reference, name)(self, replace(request, **values))

        return call

    return type("Altering", (Reference,), {name: method(name) for name in operations})


def with_caller(*operations, **changes):
    def caller(request):
        who = request.caller
        return who and replace(who, **{name: change(who) for name, change in changes.items()})

    return altering(*operations, caller=caller)


_ALL = ("record", "recall", "get_record", "list_records", "update_record", "delete_record")


@breaks("TAX-02")
class UpdateChangesTheType(Reference):
    def update_record(self, request):
        old = self.get_record(model.GetRecordRequest(id=request.id))
        self.delete_record(model.DeleteRecordRequest(id=request.id))
        fields = {"id": old.id, "scope": old.scope, "content": request.content}
        return self.record(model.RecordRequest(type="project", **fields))


@breaks("RCL-01")
class RoundsTheBudgetUp(altering("recall", token_budget=lambda r: r.token_budget + 1)):
    pass


@breaks("RCL-09")
class RanksByAgeAlone(Reference):
    def recall(self, request):
        everything = super().recall(replace(request, token_budget=10**6)).records
        newest = sorted(everything, key=lambda record: record.updated_at, reverse=True)
        return model.RecallResult(records=tuple(pack(newest, request.token_budget)[0]))


@breaks("CON-01")
class StoreChecksAndThenInserts(InMemoryStore):
    def insert(self, entry):
        if self.get(entry.namespace, entry.kind, entry.key):
            return False
        time.sleep(0.005)
        if rival := self.get(entry.namespace, entry.kind, entry.key):
            self.remove(rival)
        super().insert(entry)
        return True


@breaks("CALLER-01")
class HasOneProject(with_caller(*_ALL, project=lambda caller: "all")):
    pass


@breaks("CALLER-02")
class ForgetsAncestors(with_caller(*_ALL, ancestors=lambda caller: ())):
    pass


@breaks("CALLER-03")
class SlugsProjectKeys(with_caller(*_ALL, project=lambda c: c.project.replace("/", "-"))):
    pass


@breaks("CALLER-04")
class DeletesForAnyone(altering("delete_record", caller=None)):
    pass


@breaks("CALLER-05")
class HasNoAuditPath(altering("list_records", caller=lambda r: r.caller or model.Caller())):
    pass


@breaks("CALLER-06")
class InventsASession(with_caller("record", session=lambda caller: caller.session or "none")):
    pass


@breaks("CALLER-07")
class DropsTheTurn(with_caller("record", turn=lambda caller: "")):
    pass


@breaks("CALLER-08")
class OnlySaysThatItMoved(Reference):
    def move_project(self, request):
        result = super().move_project(request)
        old, new = request.old_project, request.new_project
        super().move_project(replace(request, old_project=new, new_project=old))
        return result


@breaks("NS-01")
class HasOneNamespace(altering(*_ALL, namespace="default")):
    pass


@breaks("NS-02")
class FoldsNamespacesWithAPrefix(altering(*_ALL, namespace=lambda r: r.namespace.split()[0])):
    pass


@breaks("SEARCH-01")
class AQueryIgnoresTheTypeFilter(altering("recall", types=lambda r: () if r.query else r.types)):
    pass


@breaks("SEARCH-02")
class PutsTheBestMatchLast(Reference):
    def recall(self, request):
        result = super().recall(request)
        return replace(result, records=result.records[::-1])


@breaks("SEARCH-03")
class ParsesQuotes(Reference):
    def recall(self, request):
        if request.query.count('"') % 2:
            raise errors.MemoryProtocolError("unterminated string")
        return super().recall(request)


@breaks("SEARCH-04")
class ReadsOnlyTheFirstTag(altering("recall", tags=lambda request: request.tags[:1])):
    pass


@breaks("SEARCH-05")
class IgnoresUntil(altering("recall", until=None)):
    pass


@breaks("SEARCH-06")
class NeverExplains(altering("recall", explain=False)):
    pass


@breaks("SEARCH-07")
class HidesWhatWasLeftOut(Reference):
    def recall(self, request):
        return replace(super().recall(request), left_out=())


@breaks("SEARCH-08")
class FindsDuplicatesOfAnotherType(altering("find_similar", type="reference")):
    pass


@breaks("SAFE-01")
class VersionsTheContentAlone(Reference):
    def record(self, request):
        return replace(super().record(request), version=request.content)

    def get_record(self, request):
        return replace(record := super().get_record(request), version=record.content)


@breaks("SAFE-02")
class IgnoresTheExpectedVersion(altering("update_record", expected_version="")):
    pass


@breaks("SAFE-02")
class StoreReplacesBlindly(InMemoryStore):
    def replace(self, entry, expected_version):
        time.sleep(0.005)
        while current := self.get(entry.namespace, entry.kind, entry.key):
            if super().replace(entry, current.version):
                return True
        return False


@breaks("SAFE-03")
class IgnoresTheIdempotencyKey(altering("record", idempotency_key="")):
    pass


@breaks("SAFE-04")
class ReviewsOnlyNewRecords(altering("update_record", review=False)):
    pass


@breaks("XFER-01")
class ExportsNoTags(Reference):
    def export_records(self, request):
        page = super().export_records(request)
        return replace(page, records=tuple(replace(record, tags=()) for record in page.records))


@breaks("XFER-02")
class ImportsAsOfNow(
    altering(
        "import_records",
        records=lambda request: tuple(
            replace(r, created_at=model.UNDATED) for r in request.records
        ),
    )
):
    pass


@breaks("XFER-03")
class ImportOverwrites(Reference):
    def import_records(self, request):
        for id in super().import_records(request).conflicts:
            self.delete_record(model.DeleteRecordRequest(id=id))
        return super().import_records(request)


@breaks("LINKS-01")
class HasNoBacklinks(Reference):
    def list_links(self, request):
        page = super().list_links(request)
        return replace(page, links=tuple(x for x in page.links if request.id in ("", x.source)))


@breaks("LINKS-02")
class CallsEveryLinkDangling(altering("list_links", dangling_only=False)):
    pass


@breaks("LINKS-03")
class ResolvesByIdAlone(altering("get_record", as_link=False)):
    pass


@breaks("HIST-01")
class ListsTheOldestChangeFirst(Reference):
    def list_changes(self, request):
        return model.ListChangesResult(changes=super().list_changes(request).changes[::-1])


@breaks("HIST-02")
class CannotUndoAnUpdate(altering("update_record", undoable=False)):
    pass


@breaks("HIST-03")
class KeepsDeletedText(altering("delete_record", undoable=True)):
    pass


@breaks("DETAIL-01")
class SortsTags(altering("record", tags=lambda request: sorted(request.tags, reverse=True))):
    pass


@breaks("DETAIL-02")
class UpdateClearsTheSummary(altering("update_record", summary=lambda r: r.summary or "")):
    pass


@breaks("DETAIL-03")
class CountsOtherProjects(altering("get_status", caller=None)):
    pass
