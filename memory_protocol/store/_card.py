"""Writes a record's index card."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import inf, log2

from memory_protocol.model import MemoryRecord, Policy, RecordStatus
from memory_protocol.rules._derive import digest
from memory_protocol.rules._ids import fold_name
from memory_protocol.rules._salience import SECONDS_A_DAY, anchor_of, half_life_days
from memory_protocol.rules._terms import index_terms, query_terms
from memory_protocol.rules._turns import CONVERSATION, is_turn
from memory_protocol.rules._visibility import audience
from memory_protocol.store._entry import Card, State

# Label prefixes, and labels that stand alone.
TAG = "tag:"
NAME = "name:"
LINK = "link:"
SOURCE = "source:"
SUCCESSOR = "successor:"
EDITED = "edited:"
"""Before the number of the day, since 1970 in UTC, on which the text last changed."""
PAIR = "pair:"
EXPIRING = "expiring"
MENTION = "mention:"
AHEAD = "ahead"
IN_REVIEW = "in-review"
UNCONSOLIDATED = "unconsolidated"

_HEADING_WEIGHT = 3
_LEAST_WEIGHT = 1e-9
# In a group chat, the speaker's name follows the role.
_LEAD = r"(?:User: |Assistant: )?[*_\[]{0,2}([^\W\d_][\w .'-]{0,30}?)[*_\]]{0,2}:[*_]{0,2}\s"


def card_of(record: MemoryRecord, policy: Policy) -> Card:
    terms = Counter(index_terms(record.content))
    if record.title or record.summary or record.tags:
        terms.update(index_terms(f"{record.title} {record.summary}") * _HEADING_WEIGHT)
        topics = (tag for tag in record.tags if not tag.startswith(CONVERSATION))
        terms.update(index_terms(" ".join(topics)))
    half_life = half_life_days(record, policy)
    decay = 1 / (half_life * SECONDS_A_DAY) if half_life else 0.0
    strength, anchor = anchor_of(record)
    weight = record.importance * (1.0 if record.pinned else strength)
    if record.superseded_by:
        weight *= policy.superseded_factor
    lead = re.match(_LEAD, record.content)
    return Card(
        key=record.id,
        audience=audience(record.scope, record.owner),
        state=str(state_of(record)),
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
        lead=" ".join(query_terms(lead[1])) if lead else "",
        dated=not record.date_estimated,
        links=tuple(dict.fromkeys((*record.links, *record.waypoints))),
        successor=record.superseded_by,
        asks="?" in record.content,
        edited=_edited(record),
        expires=record.expires_at.timestamp() if record.expires_at else inf,
    )


def names_of(record: MemoryRecord) -> list[str]:
    """The folded names that a link can reach `record` by, strongest claim first."""
    return [fold_name(name) if name else "" for name in (record.alias, record.id, record.title)]


def labels_for(tags: Sequence[str], metadata: Mapping[str, str]) -> tuple[str, ...]:
    """What a card must have to pass these two filters. A value may be long, or hold anything."""
    pairs = (PAIR + digest(*pair) for pair in (metadata or {}).items())
    return *(TAG + tag for tag in tags), *pairs


def state_of(record: MemoryRecord) -> State:
    if record.status == RecordStatus.PENDING:
        return State.PENDING
    if record.archived:
        return State.FADED if record.faded else State.ARCHIVED
    return State.TURN if is_turn(record) else State.CANONICAL


def _edited(record: MemoryRecord) -> float:
    return record.updated_at.timestamp() if record.updated_at > record.created_at else 0.0


def _labels(record: MemoryRecord) -> Iterator[str]:
    yield from labels_for(record.tags, record.metadata)
    yield from (NAME + name for name in names_of(record) if name and name != record.id)
    yield from (LINK + fold_name(link) for link in record.links)
    yield from (SOURCE + source for source in record.sources)
    if record.status == RecordStatus.PENDING or record.revision:
        yield IN_REVIEW
    if record.superseded_by:
        yield SUCCESSOR + record.superseded_by
    if record.expires_at:
        yield EXPIRING
    if edited := _edited(record):
        yield f"{EDITED}{edited // SECONDS_A_DAY:.0f}"
    if record.aged_from:
        yield AHEAD
    if not record.consolidated:
        yield UNCONSOLIDATED
    yield from mentions_in(record)


def mentions_in(record: MemoryRecord) -> list[str]:
    """By these an erasure finds the records that hold its id."""
    return [MENTION + id for id in dict.fromkeys((record.supersedes, *record.waypoints)) if id]
