"""Finds a free id for a new record."""

from collections.abc import Callable

from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import amended
from memory_protocol.rules._ids import with_suffix
from memory_protocol.store._entry import RECORD


def named(record: MemoryRecord, suffix: int) -> MemoryRecord:
    """`record` under its own id for suffix 1, and under `id-2`, `id-3`… after that."""
    if suffix == 1:
        return record
    return amended(record, id=with_suffix(record.id, suffix), alias=record.id)


def free_suffix(workspace: Workspace, slug: str, taken: int) -> int:
    """A free suffix above `taken`. It gallops, so the thousandth `note` costs twenty reads."""

    def is_taken(suffix: int) -> bool:
        key = with_suffix(slug, suffix) if suffix > 1 else slug
        return workspace.store.get(workspace.namespace, RECORD, key) is not None

    step = 1
    while is_taken(taken + step):
        taken, step = taken + step, step * 2
    free = taken + step
    while free - taken > 1:
        middle = (taken + free) // 2
        taken, free = (middle, free) if is_taken(middle) else (taken, middle)
    return free


def insert_named(
    workspace: Workspace, record: MemoryRecord, insert: Callable[[MemoryRecord], bool]
) -> MemoryRecord:
    """`insert` the record under its id or, if that is taken, a suffixed one."""
    suffix = 1
    while not insert(stored := named(record, suffix)):
        suffix = free_suffix(workspace, record.id, suffix)
    return stored
