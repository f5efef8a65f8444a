"""Lets the other cores make a long load's entries ahead of time.

Each batch is still imported by a request of its own, in order. Only the pure part is done early,
and its result counts only if nothing that it depended on has changed.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import closing
from copy import copy
from itertools import islice

from memory_protocol._engine.workspace import Workspace
from memory_protocol._support.workers import Workers, usable_cores
from memory_protocol.model import MemoryRecord, SideEntry
from memory_protocol.rules._tokens import count_tokens
from memory_protocol.store._entry import Entry

_BATCHES_BEFORE_WORKERS = 3
_MOST_WORKERS = 4  # The loading process cannot read and store quicker than these prepare.

Parts = tuple[Sequence[MemoryRecord], Sequence[SideEntry]]
Prepare = Callable[[Workspace, Sequence[MemoryRecord], bool], list[Entry]]


class _Batch(tuple[MemoryRecord, ...]):
    """A request's records, which know those of the next requests."""

    workers: Workers
    queue: deque[tuple[_Batch, tuple[SideEntry, ...]]]
    premises: object = None
    entries: Future[list[Entry] | None]


def reading_ahead(
    batches: Iterable[Parts],
) -> Generator[tuple[tuple[MemoryRecord, ...], tuple[SideEntry, ...]], None, None]:
    """`batches`. An error among them is raised only after all that came before it."""
    rest = ((tuple(records), tuple(entries)) for records, entries in batches)
    count = min(usable_cores(), _MOST_WORKERS)
    yield from islice(rest, _BATCHES_BEFORE_WORKERS if count > 1 else None)
    queue = deque[tuple[_Batch, tuple[SideEntry, ...]]]()
    with closing(Workers(count)) as workers:
        try:
            for records, entries in rest:
                queue.append((batch := _Batch(records), entries))
                batch.workers, batch.queue = workers, queue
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
    options = workspace.options
    is_portable = not options.embeddings and options.count_tokens is count_tokens
    if not (isinstance(records, _Batch) and is_portable):
        return None
    premises = workspace.namespace, workspace.writer, workspace.policy, held
    detached = copy(workspace)
    vars(detached).update(store=None, options=options._replace(summarizer=None))
    detached.local_now = detached.now  # A host's own time zone class need not be importable.
    for batch, entries in records.queue:
        if batch.premises != premises and not entries:
            batch.premises = premises
            batch.entries = batch.workers.submit(prepare, detached, tuple(batch), held)
    return records.entries.result() if records.premises == premises else None
