"""The one way that a record is written, over a store that has no transactions.

The write of the record itself decides whether an operation happened. Its change goes in before,
and counts only once the record shows it. What must follow in other entries is noted before too,
so that the next call finishes it after a crash.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

from memory_protocol._engine.records import changes, erasing, unfinished
from memory_protocol._engine.records.changes import Kept, Step
from memory_protocol._engine.records.supersession import Move, predecessors
from memory_protocol._engine.records.unfinished import Sequel
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, MemoryScope, RecordStatus
from memory_protocol.rules._salience import seen_at
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry


def commit(
    workspace: Workspace,
    old: Entry | None,
    after: MemoryRecord | None,
    *,
    undoable: bool,
    vector: bytes = b"",
    undoing: Step | None = None,
    erasure: erasing.Erasure | None = None,
    add: Sequence[Entry] = (),
    moves: Sequence[Move] = (),
) -> bool:
    """Insert, replace or remove a record, unless another writer got in first. Return which.

    Args:
        vector: That of a new record.
        undoing: The change that this write takes back.
        erasure: What is to be erased once it is written.
        add: Entries to insert once it is written.
        moves: Other records whose successor changes then.
    """
    store = workspace.store
    if undoable and after and not old and store.get(workspace.namespace, RECORD, after.id):
        return False  # Before its change is written for nothing.
    after = seen_at(after, workspace.now) if after and not undoing else after
    if undoing:
        moves = [(id, new, former) for id, former, new in undoing.kept.moves or ()]
    sequel = _sequel(workspace, old, after, erasure)
    sequel = sequel._replace(add=[entry[1:5] for entry in add], moves=moves)
    if after and sequel.enters and undoing and (older := undoing.kept.older) is not None:
        is_global = after.scope == MemoryScope.GLOBAL
        sequel = sequel._replace(older=[id for id in older if is_global or workspace.lookup(id)])
    new = after and (workspace.successor(old, after) if old else workspace.entry(after, vector))

    change = None
    if undoable:
        step = _change(workspace, old, after, sequel, undoing)
        if step.is_adjustment:  # The record would not show whether it took effect.
            sequel = sequel._replace(add=[*sequel.add, step.entry[1:5]])
        elif not store.insert(change := step.entry):
            return False

    sequel = sequel.leaving(after)
    noted = unfinished.note(workspace, [sequel])
    if not new:
        done = bool(old and store.remove(old))
    elif undoing:
        done = store.restore(new, old.version if old else None, undoing.kept.keepsake)
    else:
        done = store.replace(new, old.version) if old else store.insert(new)
    if change and not done:
        store.remove(change)
    unfinished.settle(workspace, noted, [sequel] if done else [])
    return done


def remove_all(workspace: Workspace, entries: Sequence[Entry]) -> int:
    """Remove records with their earlier versions, but for any that changed. Return how many."""
    sequels = [
        _sequel(workspace, entry, None, erasing.of_versions(workspace, decode_record(entry)))
        for entry in entries
    ]
    noted = unfinished.note(workspace, sequels)
    removed = workspace.store.remove_many(entries)
    unfinished.settle(workspace, noted, list(compress(sequels, removed)))
    return sum(removed)


def _sequel(
    workspace: Workspace,
    old: Entry | None,
    after: MemoryRecord | None,
    erasure: erasing.Erasure | None,
) -> Sequel:
    before = decode_record(old) if old else None
    record = after or before
    assert record
    sequel = Sequel(record.id, erasure=erasure)
    if _is_in_force(before) == _is_in_force(after):
        return sequel
    if _is_in_force(after):
        older = [record.supersedes] if workspace.lookup(record.supersedes) else []
        return sequel._replace(enters=True, older=older)
    older = predecessors(workspace, record.id)
    return sequel._replace(older=older, heir=record.superseded_by)


def _change(
    workspace: Workspace,
    old: Entry | None,
    after: MemoryRecord | None,
    sequel: Sequel,
    undoing: Step | None,
) -> Step:
    before = decode_record(old) if old else None
    kept = Kept.between(workspace, before, after)._replace(moves=sequel.moves or None)
    if old:
        kept = kept._replace(keepsake=workspace.store.keepsake(old))
    if before and _is_in_force(before) and not _is_in_force(after):
        # One that is away for now may be brought back before this record is.
        is_away = before.supersedes and not workspace.lookup(before.supersedes)
        kept = kept._replace(older=[*sequel.older, *([before.supersedes] if is_away else [])])
    if undoing:  # To undo an undo is to make the first change again.
        action = kept.action if undoing.kept.action == "undo" else "undo"
        kept = kept._replace(action=action, undoes=changes.serial_of(undoing.entry.key))
    return Step.of(kept.entry(workspace.namespace, changes.new_key(workspace, sequel.id)))


def _is_in_force(record: MemoryRecord | None) -> bool:
    return record is not None and record.status == RecordStatus.CANONICAL
