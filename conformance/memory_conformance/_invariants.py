"""What must hold of every answer, whichever check made the call.

Each function yields the id of a requirement that the answer breaks, and how.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from memory_conformance._session import Session
from memory_conformance._signals import CODES, Refusal, shown
from memory_conformance._targets._wire import detail_faults
from memory_protocol import model, rules
from memory_protocol.model import MemoryRecord, RecordStatus

FRAME = "<memp-memory>", "</memp-memory>"
Breaches = Iterator[tuple[str, str]]


def is_slug(id: str) -> bool:
    is_barred = (c.isspace() or c in "/\\" or c < " " or "\x7f" <= c <= "\x9f" for c in id)
    return bool(id) and not id.startswith(".") and not any(is_barred)


def default_tokens(text: str) -> int:
    return -(-len(text.encode()) // 4)


def of_refusal(refusal: Refusal) -> Breaches:
    if refusal.code == "UNKNOWN":
        yield "ERR-04", f"it gave {refusal}"
    if refusal.code != CODES.get(refusal.category, refusal.code):
        yield "ERR-02", f"it gave {refusal}; that category's code is {CODES[refusal.category]}"
    for fault in detail_faults(refusal):
        yield "ERR-03", fault


def of_result(session: Session, request: model.Request, result: Any) -> Breaches:
    records = _records_in(result)
    for record in records:
        yield from _of_record(session, request, record)
    if isinstance(request, model.ContextRequest):
        yield from _of_context(session, request, result)
    elif isinstance(request, model.RecallRequest):
        yield from _of_recall(request, result)
    elif isinstance(request, model.ListRecordsRequest):
        yield from _of_page(request, result.records)
    elif isinstance(request, model.GetRecordRequest):
        if result.id != request.id and not request.as_link:
            yield "ERR-01", f"for the id {shown(request.id)} it gave {shown(result.id)}"
    elif isinstance(request, model.DeleteRecordRequest):
        if not result.deleted:
            yield "WRT-04", "it answered deleted = false"
    elif isinstance(result, model.RecordResult):
        yield from _of_write(session, request, result)


def _records_in(result: Any) -> Sequence[MemoryRecord]:
    if isinstance(result, MemoryRecord):
        return [result]
    lists = (value for value in getattr(result, "__dict__", {}).values() if type(value) is tuple)
    return [item for items in lists for item in items if isinstance(item, MemoryRecord)]


def _of_write(session: Session, request: model.Request, result: model.RecordResult) -> Breaches:
    if isinstance(request, model.RecordRequest) and not is_slug(result.id):
        yield "ID-04" if request.id else "ID-02", f"the id {shown(result.id)} is not a slug"
    if isinstance(request, model.UpdateRecordRequest) and result.id != request.id:
        yield "WRT-02", f"the id {shown(request.id)} became {shown(result.id)}"
    is_asked_for = getattr(request, "review", False)
    if result.status == RecordStatus.PENDING and not (
        session.capabilities.ratification or is_asked_for
    ):
        yield "RAT-01", f"{shown(result.id)} is pending, though no ratification is declared"


def _of_record(session: Session, request: model.Request, record: MemoryRecord) -> Breaches:
    id, score = record.id, record.relevance_score
    if score is not None and not 0 <= score <= 1:
        yield "RCL-07", f"{shown(id)} has a relevance_score of {score}"
    if score is not None and isinstance(request, model.GetRecordRequest | model.ExportRequest):
        yield "RCL-07", f"{shown(id)} has a relevance_score, outside Recall and List"
    if not 0 <= record.salience <= 1:
        yield "COG-03", f"{shown(id)} has a salience of {record.salience}"
    is_owned = record.owner and record.scope != "global"
    is_shared = request.caller and request.caller.repository
    if is_owned and not is_shared and not rules.is_visible(record, request.caller):
        yield "CALLER-04", f"it gave {shown(id)}, which belongs to another {record.scope}"
    if session.mark not in id:  # Someone may have imported it, or counted it otherwise.
        return
    if record.created_at == model.UNDATED:
        yield "WRT-05", f"{shown(id)} has no created_at"
    if record.updated_at < record.created_at:
        yield "WRT-06", f"updated_at of {shown(id)} is unset, or before created_at"
    if not session.own_token_counter and record.tokens != default_tokens(record.content):
        yield (
            "TOK-01",
            f"{len(record.content.encode()):,} bytes count as {record.tokens:,} tokens; "
            "if the provider was given a counter, pass --own-token-counter",
        )


def _of_filters(
    request: model.RecallRequest | model.ListRecordsRequest,
    records: Sequence[MemoryRecord],
    filtered: str,
    once: str,
) -> Breaches:
    for record in records:
        for value, allowed in ((record.type, request.types), (record.scope, request.scopes)):
            if allowed and value not in allowed:
                yield filtered, f"{shown(record.id)} is {value}, not {' or '.join(allowed)}"
        if lacking := set(request.tags).difference(record.tags):
            yield "SEARCH-04", f"{shown(record.id)} lacks the tag {shown(min(lacking))}"
        if pairs := request.metadata.items() - record.metadata.items():
            yield "META-03", f"{shown(record.id)} lacks the metadata {shown(min(pairs))}"
    for id, times in Counter(record.id for record in records).most_common(1):
        if times > 1:
            yield once, f"{shown(id)} comes {times} times"


def _of_page(request: model.ListRecordsRequest, records: Sequence[MemoryRecord]) -> Breaches:
    yield from _of_filters(request, records, "LST-01", "LST-02")
    if 0 < request.page_size < len(records):
        yield "LST-03", f"a page of {request.page_size} has {len(records)} records"
    for record in records:
        if request.status not in (None, record.status):
            yield "LST-01", f"{shown(record.id)} is {record.status}, not {request.status}"


def _of_recall(request: model.RecallRequest, result: model.RecallResult) -> Breaches:
    records = result.records
    yield from _of_filters(request, records, "RCL-02", "RCL-04")
    if 0 < request.token_budget < result.tokens:
        yield "RCL-01", f"it returned {result.tokens} tokens, for {request.token_budget}"
    places = {record.id: place for place, record in enumerate(records)}
    for place, record in enumerate(records):
        id, created = record.id, record.created_at
        if (
            record.status == RecordStatus.PENDING or record.revision
        ) and not request.include_pending:
            yield "RAT-02", f"it returned {shown(id)} with text that is pending"
        if request.sectors and record.sector not in request.sectors:
            yield "SEARCH-04", f"{shown(id)} is in the {record.sector} sector"
        if created < (request.since or created) or (request.until and created >= request.until):
            yield "SEARCH-05", f"{shown(id)} was created outside the time range"
        if request.as_of and created > request.as_of:
            yield "TIME-03", f"{shown(id)} was created after as_of"
        if request.explain and not record.score:
            yield "SEARCH-06", f"{shown(id)} has no score"
        if record.archived and not (request.include_archived or (record.faded and request.query)):
            yield "COG-44", f"it returned the archived {shown(id)}"
        if places.get(record.superseded_by, -1) > place:
            yield "COG-15", f"{shown(id)} comes before its successor"
    if any(item.id in places for item in result.left_out):
        yield "SEARCH-07", "a returned record is in left_out"
    if result.left_out_count < len(result.left_out):
        yield "SEARCH-07", "left_out_count is below the list's length"
    for type in {record.type for record in records}:
        scores = [r.relevance_score for r in records if r.type == type]
        if any(a < b for a, b in pairwise(s for s in scores if s is not None)):
            yield "RCL-08", f"the scores of {type} records come in the order {shown(scores)}"


def _of_context(
    session: Session, request: model.ContextRequest, result: model.ContextResult
) -> Breaches:
    text = result.text.strip()
    if 0 < request.token_budget < result.tokens:
        yield "CTX-01", f"it has {result.tokens} tokens, for {request.token_budget}"
    if not session.own_token_counter and result.tokens != default_tokens(result.text):
        yield "CTX-01", f"{len(result.text.encode()):,} bytes count as {result.tokens:,} tokens"
    if text and not (text.startswith(FRAME[0]) and text.endswith(FRAME[1])):
        yield "CTX-04", "the text is not in its frame"
    if any(text.count(tag) > 1 for tag in FRAME):
        yield "CTX-04", "a tag of the frame occurs inside it"
