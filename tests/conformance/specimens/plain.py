"""A correct provider of the core alone, which shares nothing with the SDK but the messages.

It has no health, reflection or extension service. Its steps are small methods, so that a subclass
can get one of them wrong.
"""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from google.rpc import error_details_pb2, status_pb2

from memory_protocol._wire import memory_pb2 as pb

USER, FEEDBACK, PROJECT, REFERENCE = 1, 2, 3, 4
SESSION_SCOPE, PROJECT_SCOPE, GLOBAL_SCOPE = 1, 2, 3
CANONICAL, PENDING = 1, 2
CODES = {
    "not_found": "NOT_FOUND",
    "invalid_type": "INVALID_ARGUMENT",
    "invalid_scope": "INVALID_ARGUMENT",
    "ratification_unsupported": "FAILED_PRECONDITION",
    "budget_exceeded": "RESOURCE_EXHAUSTED",
    "source_unavailable": "UNAVAILABLE",
    "unknown": "INVALID_ARGUMENT",
}


class Fault(Exception):
    def __init__(self, category, message="refused", code=None):
        super().__init__(message)
        self.category, self.code = category, code


def text_in(record):
    return "".join(block.text.text for block in record.content)


def copy_of(record):
    return pb.MemoryRecord.FromString(record.SerializeToString())


class Plain:
    types = (USER, FEEDBACK, PROJECT, REFERENCE)
    scopes = (SESSION_SCOPE, PROJECT_SCOPE, GLOBAL_SCOPE)
    default_budget = 1000
    ratification = False
    settings = ()
    category = 4
    codes = CODES
    domain = "memory.pluggableharness.dev"

    def __init__(self):
        self.records = {}
        self.lock = threading.RLock()

    def handle(self, rpc, request):
        with self.lock:
            return getattr(self, rpc)(request)

    # Setup.

    def Describe(self, request):
        producer = {"name": type(self).__name__, "version": "1", "category": self.category}
        return {"producer": producer}

    def GetCapabilities(self, request):
        return {
            "capabilities": {
                "default_token_budget": self.default_budget,
                "supported_types": self.types,
                "supported_scopes": self.scopes,
                "ratification_supported": self.ratification,
                "config_schema": {"attributes": self.settings},
            }
        }

    def Configure(self, request):
        return {}

    # Writing.

    def Record(self, request):
        self.check_taxonomy(request)
        text = self.text_of(request.content)
        record = pb.MemoryRecord(type=request.type, scope=request.scope)
        record.title = self.title_of(request)
        record.status = PENDING if self.holds(record) else CANONICAL
        self.fill(record, text)
        record.created_at.CopyFrom(record.updated_at)
        record.id = self.free_id(self.slug(request.id or request.title or text[:40]))
        self.save(record)
        return {"result": {"id": record.id, "status": record.status}}

    def UpdateRecord(self, request):
        record = copy_of(self.find(request.id))
        self.revise(record, request)
        self.save(record)
        return {"result": {"id": record.id, "status": record.status}}

    def DeleteRecord(self, request):
        self.remove(self.find(request.id).id)
        return {"result": {"deleted": True}}

    def ApproveRecord(self, request):
        record = copy_of(self.under_review(request.id))
        record.status = CANONICAL
        self.save(record)
        return {"result": {"id": record.id, "status": record.status}}

    def RejectRecord(self, request):
        if self.under_review(request.id).status != PENDING:
            raise Fault("unknown", "it is not pending", "FAILED_PRECONDITION")
        self.remove(request.id)
        return {"result": {"deleted": True}}

    def check_taxonomy(self, request):
        if request.type not in self.types:
            raise Fault("invalid_type")
        if request.scope not in self.scopes:
            raise Fault("invalid_scope")

    def text_of(self, blocks):
        text = "".join(block.text.text for block in blocks)
        if not text or not all(block.HasField("text") for block in blocks):
            raise Fault("unknown", "content must be text, and not empty")
        return text

    def title_of(self, request):
        return request.title

    def holds(self, record):
        return False

    def slug(self, name):
        return re.sub(r"[\W_]+", "-", name.lower())[:60].strip("-") or "note"

    def free_id(self, slug):
        id, suffix = slug, 1
        while id in self.records:
            suffix += 1
            id = f"{slug}-{suffix}"
        return id

    def revise(self, record, request):
        self.fill(record, self.text_of(request.content))
        if request.HasField("title"):
            record.title = self.title_of(request)
        if self.holds(record):
            record.status = PENDING

    def fill(self, record, text):
        del record.content[:]
        record.content.add().text.text = text
        record.tokens = self.count(text)
        record.links[:] = self.links_in(text)
        self.stamp(record.updated_at)

    def count(self, text):
        return (len(text.encode()) + 3) // 4

    def links_in(self, text):
        return list(dict.fromkeys(re.findall(r"\[\[([^\[\]]+)\]\]", text)))

    def stamp(self, timestamp):
        timestamp.GetCurrentTime()

    def save(self, record):
        self.records[record.id] = record

    def remove(self, id):
        del self.records[id]

    def under_review(self, id):
        if not self.ratification:
            raise Fault("ratification_unsupported")
        return self.find(id)

    # Reading.

    def find(self, id):
        if id not in self.records:
            raise Fault("not_found")
        return self.records[id]

    def GetRecord(self, request):
        return {"record": self.find(request.id)}

    def passes(self, record, request):
        return record.type in (request.type_filter or [record.type]) and record.scope in (
            request.scope_filter or [record.scope]
        )

    def Recall(self, request):
        return {"records": self.pack(self.candidates(request), self.budget_of(request))}

    def candidates(self, request):
        return [
            record
            for record in reversed(list(self.records.values()))
            if self.passes(record, request)
            and (record.status == CANONICAL or request.include_pending)
        ]

    def budget_of(self, request):
        return request.token_budget if request.token_budget > 0 else self.default_budget

    def pack(self, records, budget):
        taken = []
        for record in records:
            if record.tokens <= budget:
                budget -= record.tokens
                taken.append(record)
        return taken

    def ListRecords(self, request):
        size = min(request.page_size if request.page_size > 0 else 50, 500)
        page, token = self.page(self.listed(request), self.offset_in(request.page_token), size)
        return {"records": page, "next_page_token": token}

    def listed(self, request):
        return [
            record
            for _, record in sorted(self.records.items())
            if self.passes(record, request) and request.status_filter in (0, record.status)
        ]

    def offset_in(self, token):
        if token and not token.isdecimal():
            raise Fault("unknown", "page_token is not valid")
        return int(token or 0)

    def page(self, records, start, size):
        end = start + size
        return records[start:end], str(end) if end < len(records) else ""

    # Errors.

    def details(self, fault):
        retryable = fault.category == "source_unavailable"
        metadata = {"retryable": str(retryable).lower()}
        category = f"MEMORY_ERROR_CATEGORY_{fault.category.upper()}"
        return [
            error_details_pb2.ErrorInfo(
                domain=self.domain, reason=fault.category, metadata=metadata
            ),
            pb.MemoryError(category=category, message=str(fault), retryable=retryable),
        ]


class Reviewing(Plain):
    """Every write starts as pending."""

    ratification = True

    def holds(self, record):
        return True


def _handler(provider, rpc):
    def answer(data, context):
        try:
            fields = provider.handle(rpc, getattr(pb, f"{rpc}Request").FromString(data))
            return getattr(pb, f"{rpc}Response")(**fields).SerializeToString()
        except Fault as fault:
            code = grpc.StatusCode[fault.code or provider.codes[fault.category]]
            status = status_pb2.Status(code=code.value[0], message=str(fault))
            for detail in provider.details(fault):
                status.details.add().Pack(detail)
            if status.details:
                trailer = ("grpc-status-details-bin", status.SerializeToString())
                context.set_trailing_metadata([trailer])
            context.abort(code, str(fault))

    return grpc.unary_unary_rpc_method_handler(answer)


@contextmanager
def serving(provider, port=0):
    service = pb.DESCRIPTOR.services_by_name["MemoryService"]
    rpcs = {m.name: _handler(provider, m.name) for m in service.methods if m.name != "Render"}
    handlers = [grpc.method_handlers_generic_handler(service.full_name, rpcs)]
    server = provider.server = grpc.server(ThreadPoolExecutor(16), handlers)
    port = server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(0).wait()
