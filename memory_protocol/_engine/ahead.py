"""Lets the other cores make a long load's entries ahead of time.

Each batch is still imported by a request of its own, in order, down the one call path. Its records
travel as a tuple that also knows the batches behind it, which only an engine in this process can
see. Only the pure part is done early, and it counts only if nothing that it rested on has changed.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import closing
from itertools import islice

from memory_protocol._engine.workspace import Workspace
from memory_protocol._support.workers import Workers, usable_cores
from memory_protocol.model import MemoryRecord, SideEntry
from memory_protocol.store._entry import Entry

_BATCHES_BEFORE_WORKERS = 3
_MOST_WORKERS = 4  # The loading process cannot read and store quicker than these prepare.

Batch = tuple[tuple[MemoryRecord, ...], tuple[SideEntry, ...]]
Prepare = Callable[[Workspace, Sequence[MemoryRecord], bool], list[Entry]]


class _Queued(tuple[MemoryRecord, ...]):
    workers: Workers
    behind: deque[tuple[_Queued, tuple[SideEntry, ...]]]
    premises: object = None
    """What `prepared` was set going under."""
    prepared: Future[list[Entry] | None]


def reading_ahead(batches: Iterable[Batch]) -> Generator[Batch, None, None]:
    """`batches`. An error among them is raised only after all that came before it."""
    rest, count = iter(batches), min(usable_cores(), _MOST_WORKERS)
    yield from islice(rest, _BATCHES_BEFORE_WORKERS if count > 1 else None)
    queue = deque[tuple[_Queued, tuple[SideEntry, ...]]]()
    with closing(Workers(count)) as workers:
        try:
            for records, side_entries in rest:
                queue.append((queued := _Queued(records), side_entries))
                queued.workers, queued.behind = workers, queue
                if len(queue) > 2 * count:
                    yield queue.popleft()
        except Exception:
            yield from (queue.popleft() for _ in range(len(queue)))
            raise
        yield from (queue.popleft() for _ in range(len(queue)))


def made_ahead(
    prepare: Prepare, workspace: Workspace, records: Sequence[MemoryRecord], held: bool
) -> list[Entry] | None:
    """What `prepare` would return, if a worker has it. The next batches are set going."""
    if not (isinstance(records, _Queued) and (portable := workspace.portable())):
        return None
    premises = workspace.namespace, workspace.writer, workspace.policy, held
    for later, side_entries in records.behind:
        if later.premises != premises and not side_entries:
            later.premises = premises
            later.prepared = later.workers.submit(prepare, portable, tuple(later), held)
    return records.prepared.result() if records.premises == premises else None
