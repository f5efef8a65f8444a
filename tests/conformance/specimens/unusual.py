"""Correct providers that differ from the reference ones in every way that the core allows."""

import json
import re
import time
from dataclasses import replace

from memory_protocol import MemoryProvider, errors, model
from memory_protocol._wire import memory_pb2 as pb
from memory_providers import InMemoryStore
from specimens.broken_in_process import Reference
from specimens.plain import (
    FEEDBACK,
    GLOBAL_SCOPE,
    PENDING,
    PROJECT,
    PROJECT_SCOPE,
    SESSION_SCOPE,
    USER,
    Fault,
    Plain,
    Reviewing,
    copy_of,
    text_in,
)


class OneTypeAndScope(Plain):
    """With `ErrorInfo` alone, and page tokens that are simply the last id."""

    types, scopes = (PROJECT,), (PROJECT_SCOPE,)

    def details(self, fault):
        return super().details(fault)[:1]

    def ListRecords(self, request):
        later = [record for record in self.listed(request) if record.id > request.page_token]
        page = later[: request.page_size if request.page_size > 0 else 20]
        return {"records": page, "next_page_token": page[-1].id if page else ""}


class EveryOtherChoice(Reviewing):
    """The last column of the rulings, all at once, with `MemoryError` alone and low limits."""

    types, scopes = (USER, FEEDBACK), (SESSION_SCOPE, GLOBAL_SCOPE)
    default_budget = 30
    codes = Reviewing.codes | {"unknown": "INTERNAL"}

    def details(self, fault):
        return [] if fault.category == "unknown" else super().details(fault)[1:]

    def holds(self, record):
        return record.type == FEEDBACK

    def links_in(self, text):
        return []

    def Record(self, request):
        if not re.fullmatch(r"[a-z0-9-]{0,40}", request.id):
            raise Fault("unknown", "id is not a slug")
        return super().Record(request)

    def text_of(self, blocks):
        text = super().text_of(blocks)
        if len(text.encode()) > 1000 or not text.strip() or "\0" in text:
            raise Fault("unknown", "content is not acceptable")
        return text

    def title_of(self, request):
        if len(request.title) > 80:
            raise Fault("unknown", "title is too long")
        return request.title

    def ApproveRecord(self, request):
        if self.find(request.id).status != PENDING:
            raise Fault("unknown", "it is not pending", "FAILED_PRECONDITION")
        return super().ApproveRecord(request)

    def RejectRecord(self, request):
        if self.find(request.id).status != PENDING:
            return {"result": {"deleted": False}}
        return super().RejectRecord(request)

    def budget_of(self, request):
        if request.token_budget <= 0 or not (request.session_id and request.model_target.id):
            raise Fault("unknown", "token_budget, session_id and model_target are required")
        return request.token_budget

    def candidates(self, request):
        return [r for r in super().candidates(request) if r.scope == GLOBAL_SCOPE][:20]

    def pack(self, records, budget):
        """It stops at the first record that does not fit."""
        fitting = super().pack(records, budget)
        taken = [a for a, b in zip(records, fitting, strict=False) if a is b]
        if records and not taken:
            raise Fault("budget_exceeded")
        return taken

    def ListRecords(self, request):
        if not 0 < request.page_size <= 100:
            raise Fault("unknown", "page_size must be within 1 to 100")
        return super().ListRecords(request)


class CoarseAndInPieces(Plain):
    """Whole seconds, a block for each line, and filters applied after paging."""

    def stamp(self, timestamp):
        timestamp.FromSeconds(int(time.time()))

    def GetRecord(self, request):
        record = copy_of(self.find(request.id))
        lines = text_in(record).splitlines(keepends=True)
        del record.content[:]
        for line in [*lines[:5], "".join(lines[5:])]:
            record.content.add().text.text = line
        return {"record": record}

    def ListRecords(self, request):
        unfiltered = pb.ListRecordsRequest(
            page_size=request.page_size, page_token=request.page_token
        )
        page = super().ListRecords(unfiltered)
        wanted = {record.id for record in self.listed(request)}
        return page | {"records": [record for record in page["records"] if record.id in wanted]}


class NeedsASetting(Plain):
    settings = ({"name": "shards", "type": "ATTR_TYPE_NUMBER", "required": True},)
    shards = None

    def handle(self, rpc, request):
        if not self.shards and rpc not in ("Describe", "GetCapabilities", "Configure"):
            raise Fault("unknown", "not configured", "FAILED_PRECONDITION")
        return super().handle(rpc, request)

    def Configure(self, request):
        self.shards = request.config.fields["shards"].number_value
        if not self.shards:
            raise Fault("unknown", "shards is required")
        return {}


class HostCountsWords(Reference):
    def __init__(self):
        super().__init__(count_tokens=lambda text: len(text.split()))


class HoldsEverything(Reference):
    def __init__(self):
        super().__init__(review=True, session="given")


class OnlySomeExtensions(Reference):
    def get_capabilities(self):
        extensions = (model.Extension.SEARCH, model.Extension.TRANSFER, model.Extension.LINKS)
        return model.Capabilities(ratification=True, extensions=extensions)


def crowded(provider, count):
    """Fill a `Plain` with other people's records, which rank above the suite's in Recall."""
    for n in range(count):
        type, scope = (
            provider.types[n % len(provider.types)],
            provider.scopes[n % len(provider.scopes)],
        )
        content = [{"text": {"text": f"Someone's note number {n}. " * (1 + n % 9)}}]
        provider.Record(
            pb.RecordRequest(id=f"{'az'[n % 2]}-{n}", type=type, scope=scope, content=content)
        )
    return provider


class FailsWhenNothingFits(Reference):
    """Also when there is no candidate. And it returns what does not match, after what does."""

    def recall(self, request):
        result = super().recall(replace(request, strict=False))
        if not result.records and not result.left_out_count and request.query:
            result = super().recall(replace(request, query=""))
        if not result.records:
            raise errors.BudgetExceeded("nothing fits")
        return result


class TakesEveryFreedom(InMemoryStore):
    """It rewrites bodies, and gives more candidates than it was asked for, the worst first."""

    def get(self, namespace, kind, key):
        entry = super().get(namespace, kind, key)
        return entry and entry._replace(body=json.dumps(json.loads(entry.body), sort_keys=True))

    def scan(self, selection):
        yield from super().scan(selection)

    def insert_many(self, entries):
        return [int(done) for done in super().insert_many(entries)]

    def cards(self, selection):
        return [card._replace(labels=card.labels[::-1]) for card in super().cards(selection)]

    def search_text(self, selection, terms):
        found = super().search_text(selection._replace(limit=2 * selection.limit), terms)
        return found._replace(cards=found.cards[::-1])

    def search_vectors(self, selection, embedder, vector):
        found = super().search_vectors(selection, embedder, vector)
        return found._replace(cosines=[round(cosine, 2) for cosine in found.cosines])

    def heaviest(self, selection, now):
        return self.cards(selection._replace(limit=None))

    def around(self, selection, cards, reach):
        return [tuple(window) for window in super().around(selection, cards, reach)]


class DeclaresEverythingOfTheFirstRelease(Reference):
    def list_users(self, request):
        return MemoryProvider.list_users(self, request)

    def put(self, request):
        return MemoryProvider.put(self, request)

    def list_versions(self, request):
        return MemoryProvider.list_versions(self, request)
