"""What use and adjustment do to a record's weight, and the account of it."""

from datetime import datetime, timedelta
from functools import partial

from memory_protocol import model
from memory_protocol._engine.cognition.archiving import archives_at, has_faded
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.supersession import succeeded
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, MemoryScope, Policy, Sector, Usage
from memory_protocol.rules._derive import amended
from memory_protocol.rules._salience import (
    anchor_of,
    half_life_days,
    importance_for,
    is_ahead,
    salience_at,
    seen_at,
)
from memory_protocol.store._codec import decode_record

_CURVE_STEPS = 40
_CURVE_HALF_LIVES = 5
_LONGEST_CURVE_DAYS = 36_500
_MOST_USES = 2**31 - 1


def reinforce(workspace: Workspace, request: model.ReinforceRequest) -> MemoryRecord:
    used = partial(_used, now=workspace.now, policy=workspace.policy)
    return workspace.shown(workspace.amend(workspace.find(request.id).key, used))


def adjust(workspace: Workspace, request: model.AdjustRequest) -> MemoryRecord:
    while True:
        before = decode_record(entry := workspace.find(request.id))
        after = _adjusted(before, request, workspace.now, workspace.policy)
        name = request.superseded_by
        successor, moves = succeeded(workspace, before, name) if name else ("", [])
        if name is not None:
            after = amended(after, superseded_by=successor)
        if after == before or commit(
            workspace, entry, after, undoable=request.undoable, moves=moves
        ):
            return workspace.shown(after)


def explain(workspace: Workspace, request: model.ExplainRequest) -> model.Strength:
    record = decode_record(workspace.find(request.id))
    now, policy = workspace.now, workspace.policy
    salience = salience_at(record, now, policy)
    superseded = policy.superseded_factor if record.superseded_by else 1.0
    project = policy.archived_project_factor if _in_archived_project(workspace, record) else 1.0
    strength, anchor = anchor_of(record, now)
    return model.Strength(
        id=record.id,
        weight=record.importance * salience * superseded * project,
        importance=record.importance,
        salience=salience,
        superseded_factor=superseded,
        project_factor=project,
        sector=record.sector,
        strength=1.0 if record.pinned else strength,
        anchor=anchor,
        half_life_days=half_life_days(record, policy),
        uses=record.usage.count if record.usage else 0,
        archives_at=archives_at(record, now, policy),
        at=now,
        curve=_curve(record, now, policy),
    )


def _used(record: MemoryRecord, now: datetime, policy: Policy) -> MemoryRecord:
    before = record.usage or Usage(strength=1.0, used_at=record.updated_at, count=0)
    last = (record.aged_from or now) if is_ahead(before.used_at, now) else before.used_at
    hours = (now - last) / timedelta(hours=1)
    if record.usage and hours < policy.repeat_hours and not is_ahead(before.used_at, now):
        return record
    rungs = before.rungs
    if hours >= policy.spacing_hours:
        practised = record.sector == Sector.PROCEDURAL
        rungs += policy.procedural_rungs_per_use if practised else policy.rungs_per_use
    salience = salience_at(record, now, policy)
    usage = Usage(
        strength=min(1.0, salience + policy.use_gain * (1 - salience)),
        used_at=now,
        count=min(before.count + 1, _MOST_USES),
        rungs=min(rungs, len(policy.ladder_days)),
    )
    # Sleep looks only at what is unconsolidated, and this episode has now earned a lesson.
    earned = record.sector == Sector.EPISODIC and usage.count >= policy.crystal_uses
    consolidated = record.consolidated and not earned
    return seen_at(amended(record, usage=usage, consolidated=consolidated, aged_from=None), now)


def _adjusted(
    record: MemoryRecord, request: model.AdjustRequest, now: datetime, policy: Policy
) -> MemoryRecord:
    sector, kind = request.sector or record.sector, request.kind or record.kind
    importance = record.importance
    if request.importance is not None:
        importance = request.importance
    elif request.kind or importance == importance_for(record.kind, record.sector, policy):
        importance = importance_for(kind, sector, policy)
    after = amended(
        record,
        sector=sector,
        sector_chosen=record.sector_chosen or request.sector is not None,
        kind=kind,
        importance=importance,
        pinned=record.pinned if request.pinned is None else request.pinned,
        archived=record.archived if request.archived is None else request.archived,
        faded=record.faded and request.archived is None,
        consolidated=record.consolidated and sector == record.sector,
    )
    if record.archived and has_faded(after, now, policy):
        after = _used(after, now, policy)  # Or the next sleep would undo the restoring.
    return after


def _in_archived_project(workspace: Workspace, record: MemoryRecord) -> bool:
    project = record.owner or workspace.writer.project  # Unowned records are the opener's.
    return record.scope == MemoryScope.PROJECT and project in workspace.settings.archived_projects


def _curve(record: MemoryRecord, now: datetime, policy: Policy) -> tuple[model.CurvePoint, ...]:
    """From now until little is left; for a pinned record, a flat year."""
    half_life = half_life_days(record, policy)
    days = min(_CURVE_HALF_LIVES * half_life, _LONGEST_CURVE_DAYS) if half_life else 365
    times = (now + timedelta(days * step / _CURVE_STEPS) for step in range(_CURVE_STEPS + 1))
    return tuple(model.CurvePoint(at=at, salience=salience_at(record, at, policy)) for at in times)
