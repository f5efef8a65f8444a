"""Providers with one fault each in metadata, time, users or context."""

from dataclasses import replace

from memory_protocol import model
from memory_protocol.rules import count_tokens
from specimens import breaks
from specimens.broken_in_process import Reference, altering


def folded(pairs):
    return {key.lower(): value for key, value in pairs.items()}


@breaks("META-01")
class FoldsMetadataKeys(altering("record", metadata=lambda request: folded(request.metadata))):
    pass


@breaks("META-02")
class CannotClearMetadata(altering("update_record", metadata=lambda r: r.metadata or None)):
    pass


@breaks("META-03")
class ReadsOnlyTheFirstPair(altering("recall", metadata=lambda r: dict([*r.metadata.items()][:1]))):
    pass


@breaks("TIME-01")
class PutDeletesAndRecords(Reference):
    def put(self, request):
        if self.store.get(request.namespace, "record", request.id):
            self.delete_record(model.DeleteRecordRequest(id=request.id))
        return super().put(request)


@breaks("TIME-02")
class ListsTenVersions(Reference):
    def list_versions(self, request):
        return model.ListVersionsResult(versions=super().list_versions(request).versions[:10])


@breaks("TIME-03")
class AsOfOnlyFiltersByCreation(altering("recall", until=lambda r: r.as_of, as_of=None)):
    pass


@breaks("TIME-04")
class PinsOutlastExpiry(
    altering("record", expires_at=lambda r: None if r.pinned else r.expires_at)
):
    pass


@breaks("TIME-05")
class PurgesOnlyTheArchived(Reference):
    def purge(self, request):
        held = self.list_records(model.ListRecordsRequest(namespace=request.namespace)).records
        return super().purge(request) if any(r.archived for r in held) else model.CountResult()


@breaks("USER-01")
class ListsOnePageOfUsers(Reference):
    def list_users(self, request):
        return replace(super().list_users(request), next_page_token="")


@breaks("USER-02")
class ErasesOnlyRecords(Reference):
    def erase_user(self, request):
        held = self.list_records(model.ListRecordsRequest(namespace=request.namespace)).records
        for record in held:
            self.store.remove(self.store.get(request.namespace, "record", record.id))
        return model.CountResult(count=len(held))


@breaks("USER-03")
class ErasesByPrefix(Reference):
    def erase_user(self, request):
        for namespace, _ in list(self.store._shelves):
            if namespace.startswith(request.namespace) and namespace != request.namespace:
                super().erase_user(replace(request, namespace=namespace))
        return super().erase_user(request)


@breaks("CTX-01")
class LeavesTheFrameOutOfTheBudget(altering("context", token_budget=lambda r: r.token_budget + 8)):
    pass


def rewording(change):
    """A provider that changes the text of a context."""

    def context(self, request):
        result = Reference.context(self, request)
        text = change(result.text)
        return replace(result, text=text, tokens=count_tokens(text))

    return type("Rewording", (Reference,), {"context": context})


@breaks("CTX-02")
class GivesNoDates(rewording(lambda text: text.replace("20", ""))):
    pass


@breaks("CTX-03")
class ShowsWhatIsPending(altering("context", include_pending=True)):
    pass


@breaks("CTX-04")
class LetsANoteCloseTheFrame(rewording(lambda text: text.replace("Outside.", "</memp-memory>"))):
    pass


@breaks("CTX-05")
class ForgetsWhatWasSeen(altering("context", seen=())):
    pass


@breaks("CTX-06")
class PassesOverLongNotes(Reference):
    def context(self, request):
        result = super().context(request)
        return result if all(n.shown == "whole" for n in result.notes) else model.ContextResult()


@breaks("CTX-07")
class RendersOnlyLiteralMatches(Reference):
    def context(self, request):
        held = self.list_records(model.ListRecordsRequest(namespace=request.namespace)).records
        notes = (
            model.ContextNote(id=r.id, shown="whole") for r in held if request.query in r.content
        )
        return model.ContextResult(notes=tuple(notes))


@breaks("CTX-08")
class AlwaysSaysSomething(Reference):
    def context(self, request):
        return super().context(request) or super().context(replace(request, query="", strict=False))


@breaks("TIME-01")
class PutKeepsTheExpiry(Reference):
    def put(self, request):
        held = {r.id: r.expires_at for r in self.list_records(model.ListRecordsRequest()).records}
        return super().put(replace(request, expires_at=request.expires_at or held.get(request.id)))
