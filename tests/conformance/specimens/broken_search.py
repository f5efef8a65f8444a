"""Providers whose faults show among many records, after a rewrite, or in a match by meaning."""

import re
from dataclasses import replace
from datetime import UTC

from memory_protocol import model
from specimens import breaks
from specimens.broken_in_process import Reference, altering
from specimens.query_only import QueryOnly


def top(result, allows, count=100):
    return replace(result, records=tuple(filter(allows, result.records[:count])))


@breaks("SEARCH-01")
class LimitsBeforeTheTags(Reference):
    def recall(self, request):
        found = super().recall(replace(request, tags=()))
        return top(found, lambda record: set(request.tags) <= set(record.tags))


@breaks("SEARCH-01")
class LimitsBeforeReview(Reference):
    def recall(self, request):
        found = super().recall(replace(request, include_pending=True))
        return top(found, lambda record: request.include_pending or record.status == "canonical")


@breaks("RCL-10")
@breaks("SEARCH-01")
class LimitsBeforeTheProject(Reference):
    def recall(self, request):
        everyones = model.ListRecordsRequest(namespace=request.namespace, page_size=1000)
        newest = sorted(self.list_records(everyones).records, key=lambda r: r.created_at)[-100:]
        return top(super().recall(request), lambda r: r.id in {n.id for n in newest}, None)


@breaks("SEARCH-01")
class IndexKeepsOldTitles(Reference):
    def __init__(self):
        super().__init__()
        self.titled = {}

    def record(self, request):
        self.titled[request.title] = (result := super().record(request)).id
        return result

    def recall(self, request):
        result = super().recall(request)
        if request.query and (id := self.titled.get(request.query)):
            return model.RecallResult(records=(self.get_record(model.GetRecordRequest(id=id)),))
        return result


@breaks("SEARCH-01")
class NamesOtherProjectsRecordsAsLeftOut(Reference):
    def recall(self, request):
        result = super().recall(request)
        if request.token_budget > 1:
            return result
        others = self.list_records(model.ListRecordsRequest(namespace=request.namespace)).records
        left_out = tuple(model.LeftOut(id=record.id, tokens=record.tokens) for record in others)
        return model.RecallResult(left_out=left_out, left_out_count=len(left_out))


@breaks("XFER-01")
class ExportsOnePage(Reference):
    def export_records(self, request):
        return model.ExportResult(records=super().export_records(request).records[:200])


@breaks("CALLER-08")
class MovesAHundred(Reference):
    def move_project(self, request):
        return model.CountResult(count=min(super().move_project(request).count, 100))


@breaks("DETAIL-01")
class SearchesThePayload(Reference):
    def recall(self, request):
        held = self.list_records(model.ListRecordsRequest()).records
        found = tuple(r for r in held if request.query and request.query in r.payload)
        return model.RecallResult(records=found) if found else super().recall(request)


class Subjects:
    """An embedder that knows three subjects."""

    name = "subjects"
    words = ("automobile mechanic", "feline kitten", "pasta spaghetti")

    def embed(self, texts):
        return [
            [0.1, *(any(word in text for word in words.split()) for words in self.words)]
            for text in texts
        ]


class ByMeaning(Reference):
    """Correct. Like a remote provider, it shows the suite no store."""

    def __init__(self):
        super().__init__(semantic=Subjects())

    def get_capabilities(self):
        capabilities = super().get_capabilities()
        kept = (name for name in capabilities.extensions if name != model.Extension.NAMESPACE)
        return replace(capabilities, extensions=tuple(kept))


@breaks("SEM-01")
class OnlyByWords(ByMeaning):
    def __init__(self):
        Reference.__init__(self)


@breaks("SEM-02")
class EmbedsOnlyNewRecords(ByMeaning):
    def update_record(self, request):
        old = self.store.get(request.namespace, "record", request.id)
        result = super().update_record(request)
        new = self.store.get(*old[:3])
        self.store.replace(new._replace(vector=old.vector), new.version)
        return result


@breaks("SEM-03")
class FiltersTheNearestHundred(ByMeaning):
    def recall(self, request):
        found = super().recall(replace(request, types=()))
        return top(found, lambda record: record.type in (request.types or [record.type]))


@breaks("QUERY-01")
class QuerySkipsTitles(QueryOnly):
    def fitting(self, ranked, request):
        sought = self.words(request.query)
        return super().fitting([r for r in ranked if sought & self.words(r.content)], request)


@breaks("QUERY-01")
@breaks("QUERY-02")
class IgnoresTheQuery(QueryOnly):
    def words(self, text):
        return set()


@breaks("QUERY-03")
class TakesTheQueryForAPattern(QueryOnly):
    def recall(self, request):
        re.compile(request.query)
        return super().recall(request)


@breaks("SEARCH-01")
class SearchesOnlyAscii(
    altering("recall", query=lambda r: r.query.encode("ascii", "ignore").decode())
):
    pass


@breaks("SEARCH-05")
class DropsTheZone(altering("recall", since=lambda r: r.since and r.since.replace(tzinfo=UTC))):
    pass


@breaks("XFER-01")
class ExportsNoUsage(Reference):
    def export_records(self, request):
        page = super().export_records(request)
        return replace(page, records=tuple(replace(record, usage=None) for record in page.records))


@breaks("USER-02")
@breaks("NS-02")
class SharesIdempotencyKeys(Reference):
    def __init__(self):
        super().__init__()
        self.answers = {}

    def record(self, request):
        if (key := request.idempotency_key) not in self.answers or not key:
            self.answers[key] = super().record(request)
        return self.answers[key]


@breaks("CALLER-04")
class ListsEveryonesLinks(altering("list_links", caller=None)):
    pass


@breaks("LST-02")
class CutsAPageAndKeepsItsToken(Reference):
    def list_records(self, request):
        return replace(page := super().list_records(request), records=page.records[:200])
