"""Runs every check. None of them changes anything."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path

from memory_protocol._client.doctor.files import missing_files
from memory_protocol._client.doctor.findings import Action, Finding, Mend, Problem
from memory_protocol._client.doctor.pairs import alike_pairs
from memory_protocol._client.memory import Memory
from memory_protocol._client.mounts.configuration import TEAM
from memory_protocol._support.secrets import find_secret
from memory_protocol.model import UNDATED, Extension, MemoryRecord, RecordStatus, StatusResult
from memory_protocol.rules._ids import slugify
from memory_protocol.rules._turns import is_turn

_UNUSED_DAYS = 365
_FADED_DAYS, _FADED_SALIENCE = 180, 0.2
_TYPO_LIKENESS = 0.85
_NAME_ENDS = 4
_MOST_NAMESAKES = 50


def examine(
    memory: Memory, *, directory: Path = Path(), now: datetime | None = None
) -> list[Finding]:
    """What needs a person among the records that `memory` sees, whose project is in `directory`."""
    now = now or datetime.now(UTC)
    offered = memory.provider.get_capabilities()
    records = list(memory.list())
    status = memory.status() if Extension.DETAILS in offered.extensions else None
    live = [record for record in records if _is_a_note_in_force(record, now)]
    findings = [
        *_secrets(records),
        *_unreadable(status),
        *alike_pairs(live),
        *(_dangling_links(memory, records) if Extension.LINKS in offered.extensions else ()),
        *missing_files(live, memory.caller.project, directory),
        *_expired(records, now),
        *_oversized(live, offered.default_token_budget, status),
        *_unused(live, now),
    ]
    order = list(Problem)
    return sorted(findings, key=lambda finding: (order.index(finding.kind), finding.ids))


def _is_a_note_in_force(record: MemoryRecord, now: datetime) -> bool:
    is_put_away = record.archived or record.superseded_by or _has_expired(record, now)
    return record.status == RecordStatus.CANONICAL and not (is_put_away or is_turn(record))


def _secrets(records: Sequence[MemoryRecord]) -> Iterator[Finding]:
    for record in records:
        texts = (record.content, record.title, record.summary, record.payload, *record.tags)
        if kind := next(filter(None, map(find_secret, texts)), None):
            yield Finding(
                kind=Problem.SECRET,
                ids=(record.id,),
                reason=f"It holds what looks like {kind}, which may reach a model.",
                advice="Mask it. Replace the secret too: undo and git keep the earlier text.",
                mend=Mend(action=Action.MASK, id=record.id),
            )


def _unreadable(status: StatusResult | None) -> Iterator[Finding]:
    for warning in status.warnings if status else ():
        if warning.endswith("so it is read as a project memory"):  # Plain Markdown is no fault.
            continue
        yield Finding(
            kind=Problem.UNREADABLE,
            reason=warning,
            advice="This is outside the records, so mend it by hand.",
        )


def _dangling_links(memory: Memory, records: Sequence[MemoryRecord]) -> Iterator[Finding]:
    ids = {slugify(record.id): record.id for record in records}
    # A typo leaves the start or the end of a name whole, so no name is compared with all the rest.
    by_end: dict[str, list[str]] = {}
    for name in ids:
        for end in (name[:_NAME_ENDS], name[-_NAME_ENDS:]):
            by_end.setdefault(end, []).append(name)
    for link in memory.links(dangling_only=True):
        ends = (link.name[:_NAME_ENDS], link.name[-_NAME_ENDS:])
        near = {name for end in ends for name in by_end.get(end, [])[:_MOST_NAMESAKES]}
        # "step-2" is no typo of "step-3".
        near = {n for n in near if _digits(n) == _digits(link.name) and ids[n] != link.source}
        meant = next((ids[n] for n in get_close_matches(link.name, near, 1, _TYPO_LIKENESS)), "")
        yield Finding(
            kind=Problem.DANGLING_LINK,
            ids=(link.source,),
            reason=f"It links to [[{link.name}]], and no record has that name.",
            advice=f"Link to {meant}." if meant else "Turn the link into plain text.",
            mend=Mend(action=Action.RELINK, id=link.source, old=link.name, new=meant),
        )


def _digits(name: str) -> list[str]:
    return [character for character in name if character.isdigit()]


def _has_expired(record: MemoryRecord, now: datetime) -> bool:
    return record.expires_at is not None and record.expires_at <= now


def _expired(records: Sequence[MemoryRecord], now: datetime) -> Iterator[Finding]:
    for record in records:
        if _has_expired(record, now):
            yield Finding(
                kind=Problem.EXPIRED,
                ids=(record.id,),
                reason=f"It expired on {record.expires_at:%Y-%m-%d}, and is no longer recalled.",
                advice="Delete it.",
                mend=Mend(action=Action.DELETE, id=record.id),
            )


def _oversized(
    records: Sequence[MemoryRecord], budget: int, status: StatusResult | None
) -> Iterator[Finding]:
    has_team = status and any(place.role == f"mount {TEAM}" for place in status.places)
    for record in records:
        if record.tokens > budget:
            # New records may go to the team's folder, where the parts of a private one must not.
            by_hand = has_team and record.mount != TEAM
            yield Finding(
                kind=Problem.OVERSIZED,
                ids=(record.id,),
                reason=f"It has {record.tokens:,} tokens, so it never fits whole in the usual "
                f"budget of {budget:,}.",
                advice="Split it by hand." if by_hand else "Split it into linked records.",
                mend=None if by_hand else Mend(action=Action.SPLIT, id=record.id),
            )


def _unused(records: Sequence[MemoryRecord], now: datetime) -> Iterator[Finding]:
    for record in records:
        touched = max(
            record.updated_at, record.usage.used_at if record.usage else record.updated_at
        )
        days = (now - touched).days
        is_stale = days >= (_FADED_DAYS if record.salience < _FADED_SALIENCE else _UNUSED_DAYS)
        if is_stale and not record.pinned and touched != UNDATED:
            yield Finding(
                kind=Problem.UNUSED,
                ids=(record.id,),
                reason=f"Nobody has edited or reinforced it for {days:,} days.",
                advice="Archive it. Pin it instead if it still matters.",
                mend=Mend(action=Action.ARCHIVE, id=record.id),
            )
