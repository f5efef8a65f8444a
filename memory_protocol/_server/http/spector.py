"""Spector's everyday calls, translated so that its clients work unchanged."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from inspect import getdoc
from typing import Any

from memory_protocol import model
from memory_protocol._client.memory import Memory
from memory_protocol._server.access import Gated
from memory_protocol._server.http.endpoint import Endpoint, Visit
from memory_protocol._server.http.parsing import parse_object
from memory_protocol._server.http.spector_shapes import (
    SpectorMatch,
    SpectorMemory,
    SpectorQuery,
    SpectorReceipt,
    SpectorRemember,
    SpectorStatus,
    SpectorTier,
    tier_of,
)
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.rules import MAX_CONTENT_BYTES, MAX_PAGE_RECORDS, derive_id
from memory_protocol.rules._terms import index_terms, query_terms

_PREFIX = "/api/v1/memory"
_USUAL_TOKENS = 500


def remember(visit: Visit) -> SpectorReceipt:
    """Store a memory. It is durable before the answer, unless its tier is WORKING."""
    memory, given = _memory(visit), model.from_json(SpectorRemember, visit.fields())
    tags = _tags(given.tags)
    if given.tier is SpectorTier.WORKING:
        return _receipt(memory.hold(given.text, tags=tags).id, "accepted")
    result = memory.record(
        given.text,
        type="project",
        id=_id_for(given),
        tags=tags,
        sector=given.tier.lower(),
        importance=given.interest or None,
        payload=_payload(given.metadata),
    )
    pending = result.status is model.RecordStatus.PENDING
    return _receipt(result.id, "pending" if pending else "accepted")


def recall(visit: Visit) -> list[SpectorMatch]:
    """Find the best matches among the records and in working memory."""
    memory, asked = _memory(visit), model.from_json(SpectorQuery, visit.fields())
    if not 1 <= asked.topK <= MAX_PAGE_RECORDS:
        raise InvalidArgument(f"topK must be within 1 to {MAX_PAGE_RECORDS:,}")
    scored = [
        *_held_matches(memory, asked),
        *((_shown(record), record.relevance_score or 0) for record in _best_records(memory, asked)),
    ]
    scored.sort(key=lambda pair: -pair[1])
    return [
        SpectorMatch(**vars(found), score=score, cognitiveScore=score)
        for found, score in scored
        if found.decayFactor >= asked.minSalience
    ][: asked.topK]


def get(visit: Visit) -> SpectorMemory:
    """Read one memory."""
    memory = _memory(visit)
    try:
        return _shown(memory.get(visit.id))
    except NotFound:
        if item := _held(memory, visit.id):
            return _shown_held(item)
        raise


def forget(visit: Visit) -> SpectorReceipt:
    """Delete one memory."""
    memory = _memory(visit)
    (memory.release if _held(memory, visit.id) else memory.delete)(visit.id)
    return _receipt(visit.id, "forgotten")


def reinforce(visit: Visit) -> SpectorReceipt:
    """Note a use, which slows a record's fading. Working memory does not fade."""
    memory = _memory(visit)
    if not _held(memory, visit.id):
        memory.reinforce(visit.id)
    return _receipt(visit.id, "reinforced")


def reflect(visit: Visit) -> model.SleepReport:
    """Sleep, to the end."""
    return _memory(visit).sleep()


def status(visit: Visit) -> SpectorStatus:
    """Count the memories in each tier."""
    memory = _memory(visit)
    counts = Counter({SpectorTier.WORKING: len(memory.held())})
    for count in memory.status().by_sector:
        counts[tier_of(count.name)] += count.records
    return SpectorStatus(
        totalMemories=counts.total(),
        tierCounts={tier.value: counts[tier] for tier in SpectorTier},
        workingCount=counts[SpectorTier.WORKING],
        episodicCount=counts[SpectorTier.EPISODIC],
        semanticCount=counts[SpectorTier.SEMANTIC],
        proceduralCount=counts[SpectorTier.PROCEDURAL],
    )


def _memory(visit: Visit) -> Memory:
    """Each of Spector's agents is a session, with a working memory of its own."""
    agent = visit.headers.get("x-agent-id") or "spector"
    return Memory(
        Gated(visit.gate, visit.token),
        model.Caller(project=visit.project, session=agent, writer=agent),
        namespace=visit.headers.get("x-spector-namespace") or model.DEFAULT_NAMESPACE,
    )


def _id_for(given: SpectorRemember) -> str:
    """Spector's clients put ids in paths unescaped, so these are ASCII and name no route."""
    id = derive_id(given.text, suggestion=given.id)
    if id.isascii() and all(endpoint.path != f"{_PREFIX}/{id}" for endpoint in ENDPOINTS):
        return id
    return f"memory-{sha256(id.encode()).hexdigest()[:12]}"


def _tags(tags: tuple[str, ...] | str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, tags.split(",") if isinstance(tags, str) else tags)))


def _payload(metadata: dict[str, Any] | None) -> str:
    try:
        return json.dumps(metadata, ensure_ascii=False, allow_nan=False) if metadata else ""
    except ValueError:
        raise InvalidArgument("metadata holds a number that is out of range") from None


def _metadata(payload: str) -> dict[str, Any]:
    """Another client may have stored any text as the payload."""
    with suppress(InvalidArgument):
        _payload(metadata := parse_object(payload.encode()))
        return metadata
    return {}


def _best_records(memory: Memory, asked: SpectorQuery) -> tuple[model.MemoryRecord, ...]:
    """Spector counts records and Recall counts tokens; none may be passed over for its size."""
    tags = _tags(asked.tags)
    found = memory.recall(asked.query, tags=tags, token_budget=(asked.topK + 1) * _USUAL_TOKENS)
    too_few = len(found.records) < asked.topK or asked.minSalience > 0
    if any(too_few or other.tokens > _USUAL_TOKENS for other in found.left_out):
        found = memory.recall(asked.query, tags=tags, token_budget=MAX_CONTENT_BYTES)
    return found.records


def _held_matches(memory: Memory, asked: SpectorQuery) -> list[tuple[SpectorMemory, float]]:
    """An item scores the share of the query's terms that it holds. The newest come first."""
    terms, tags = set(query_terms(asked.query[:MAX_CONTENT_BYTES])), set(_tags(asked.tags))
    matches = []
    for item in reversed(memory.held()):
        shared = terms.intersection(index_terms(item.content))
        if tags.issubset(item.tags) and (shared or not asked.query.strip()):
            matches.append((_shown_held(item), len(shared) / len(terms) if terms else 1.0))
    return matches


def _held(memory: Memory, id: str) -> model.WorkingItem | None:
    return next((item for item in memory.held() if item.id == id), None)


def _shown(record: model.MemoryRecord) -> SpectorMemory:
    return SpectorMemory(
        id=record.id,
        text=record.content,
        tier=tier_of(record.sector),
        tags=record.tags,
        importance=record.importance,
        decayFactor=record.salience,
        recallCount=record.usage.count if record.usage else 0,
        metadata=_metadata(record.payload),
        createdAt=record.created_at,
        updatedAt=record.updated_at,
    )


def _shown_held(item: model.WorkingItem) -> SpectorMemory:
    return SpectorMemory(
        id=item.id,
        text=item.content,
        tier=SpectorTier.WORKING,
        tags=item.tags,
        importance=model.MemoryRecord.importance,
        decayFactor=1.0,
        recallCount=0,
        metadata={},
        createdAt=item.held_at,
        updatedAt=item.held_at,
    )


def _receipt(id: str, status: str) -> SpectorReceipt:
    return SpectorReceipt(id=id, status=status, taskId=id)


def _endpoint(
    name: str,
    route: str,
    answer: Callable[[Visit], object],
    request: type | None = None,
    status: int = 200,
) -> Endpoint:
    method, _, path = route.partition(" ")
    return Endpoint(
        name=f"spector_{name}",
        method=method,
        path=_PREFIX + path,
        answer=answer,
        request=request,
        result=answer.__annotations__["return"],
        group="spector",
        description=getdoc(answer) or "",
        status=status,
    )


ENDPOINTS = (
    _endpoint("remember", "POST /remember", remember, SpectorRemember, 202),
    _endpoint("store", "POST", remember, SpectorRemember, 201),
    _endpoint("recall", "POST /recall", recall, SpectorQuery),
    _endpoint("search", "POST /search", recall, SpectorQuery),
    _endpoint("reflect", "POST /reflect", reflect),
    _endpoint("status", "GET /status", status),
    _endpoint("get", "GET /{id}", get),
    _endpoint("forget", "DELETE /{id}", forget),
    _endpoint("reinforce", "POST /{id}/reinforce", reinforce),
)
