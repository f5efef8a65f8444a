"""Writes a record's index card."""

import re
from collections import Counter
from collections.abc import Iterator
from math import log2

from memory_protocol.model import MemoryRecord, Policy, RecordStatus
from memory_protocol.rules._ids import fold_name
from memory_protocol.rules._salience import SECONDS_A_DAY, anchor_of, half_life_days
from memory_protocol.rules._terms import index_terms
from memory_protocol.rules._visibility import audience
from memory_protocol.store._entry import Card, State

# Label prefixes, and labels that stand alone.
TAG = "tag:"
NAME = "name:"
LINK = "link:"
SOURCE = "source:"
SUCCESSOR = "successor:"
IN_REVIEW = "in-review"
UNCONSOLIDATED = "unconsolidated"

_HEADING_WEIGHT = 3
_LEAST_WEIGHT = 1e-9
_LEAD = re.compile(r"[*_\[]{0,2}([^\W\d_][\w .'-]{0,30}?)[*_\]]{0,2}:[*_]{0,2}\s")


def card_of(record: MemoryRecord, policy: Policy) -> Card:
    terms = Counter(index_terms(record.content))
    if record.title or record.summary or record.tags:
        terms.update(index_terms(f"{record.title} {record.summary}") * _HEADING_WEIGHT)
        terms.update(index_terms(" ".join(record.tags)))
    half_life = half_life_days(record, policy)
    decay = 1 / (half_life * SECONDS_A_DAY) if half_life else 0.0
    strength, anchor = anchor_of(record)
    weight = record.importance * (1.0 if record.pinned else strength)
    if record.superseded_by:
        weight *= policy.superseded_factor
    lead = _LEAD.match(record.content)
    return Card(
        key=record.id,
        audience=audience(record.scope, record.owner),
        state=str(_state(record)),
        type=str(record.type),
        scope=str(record.scope),
        sector=str(record.sector),
        created=record.created_at.timestamp(),
        labels=tuple(dict.fromkeys(_labels(record))),
        decay=decay,
        rank=log2(max(weight, _LEAST_WEIGHT)) + decay * anchor.timestamp(),
        terms=dict(terms),
        length=terms.total(),
        tokens=record.tokens,
        lead=" ".join(index_terms(lead[1])) if lead else "",
        dated=not record.date_estimated,
        links=tuple(dict.fromkeys((*record.links, *record.waypoints))),
        successor=record.superseded_by,
        asks="?" in record.content,
    )


def names_of(record: MemoryRecord) -> list[str]:
    """The folded names that a link can reach `record` by, strongest claim first."""
    return [fold_name(name) if name else "" for name in (record.alias, record.id, record.title)]


def _state(record: MemoryRecord) -> State:
    if record.status == RecordStatus.PENDING:
        return State.PENDING
    return State.ARCHIVED if record.archived else State.CANONICAL


def _labels(record: MemoryRecord) -> Iterator[str]:
    yield from (TAG + tag for tag in record.tags)
    yield from (NAME + name for name in names_of(record) if name and name != record.id)
    yield from (LINK + fold_name(link) for link in record.links)
    yield from (SOURCE + source for source in record.sources)
    if record.status == RecordStatus.PENDING or record.revision:
        yield IN_REVIEW
    if record.superseded_by:
        yield SUCCESSOR + record.superseded_by
    if not record.consolidated:
        yield UNCONSOLIDATED
