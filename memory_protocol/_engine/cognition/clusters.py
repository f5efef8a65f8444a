"""Lets an agent write the lessons: it asks for related episodes, then says what they teach."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from functools import partial

from memory_protocol import model
from memory_protocol._engine.cognition.journal import claims
from memory_protocol._engine.cognition.lessons import (
    is_sleeps,
    new_lesson,
    position,
    rewritten,
)
from memory_protocol._engine.cognition.likeness import group, sources_of
from memory_protocol._engine.cognition.planning import LESSON_PREFIX, Lessons, plan
from memory_protocol._engine.cognition.survey import Survey
from memory_protocol._engine.records import wording
from memory_protocol._engine.records.committing import commit
from memory_protocol._engine.records.naming import insert_named
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.model import MemoryRecord, Provenance, RecordStatus, Sector
from memory_protocol.rules._derive import amended, complete
from memory_protocol.rules._ids import derive_id
from memory_protocol.rules._limits import (
    MAX_MESSAGE_BYTES,
    MAX_SOURCES,
    check_limits,
    message_bytes,
    within_message,
)
from memory_protocol.store._card import SOURCE
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry

_DEFAULT_CLUSTERS = 5
_MOST_CLUSTERS = 100
_SURVEY_SECONDS = 1.0


def list_clusters(
    workspace: Workspace, request: model.ListClustersRequest
) -> model.ListClustersResult:
    limit = min(request.limit or _DEFAULT_CLUSTERS, _MOST_CLUSTERS)
    clusters: list[model.Cluster] = []
    room = MAX_MESSAGE_BYTES
    for cluster in _clusters(workspace):
        room -= sum(map(message_bytes, filter(None, (cluster.lesson, *cluster.episodes))))
        if len(clusters) == limit or (clusters and room < 0):
            break
        clusters.append(cluster)
    return model.ListClustersResult(clusters=tuple(clusters))


def crystallize(workspace: Workspace, request: model.CrystallizeRequest) -> model.RecordResult:
    if not request.content.strip():
        raise InvalidArgument("content is empty")
    episodes = _checked_sources(workspace, request.sources)
    held = request.review or workspace.options.review

    def store(old: Entry | None, lesson: MemoryRecord) -> bool:
        add = claims(workspace, {position(episode): lesson.id for episode in episodes})
        [vector] = [b""] if old else workspace.vectors([lesson])
        return commit(workspace, old, lesson, undoable=request.undoable, vector=vector, add=add)

    while entry := _sleeps_lesson(workspace, episodes):
        before = decode_record(entry)
        sources = tuple(dict.fromkeys((*before.sources, *(e.id for e in episodes))))[:MAX_SOURCES]
        content = _linked(workspace, request.content, sources)
        writer = workspace.writer.writer
        lesson = rewritten(workspace, before, content, request.title, by=writer, review=held)
        check_limits(lesson := amended(lesson, sources=sources))
        if store(entry, lesson):
            break
    else:
        new = _new(workspace, request, episodes, held)
        lesson = insert_named(workspace, new, partial(store, None))
    status = RecordStatus.PENDING if held else lesson.status
    return model.RecordResult(id=lesson.id, status=status, version=lesson.version)


def _clusters(workspace: Workspace) -> Iterator[model.Cluster]:
    """Lessons that are still only quotations, and those that the next step of sleep would make."""
    deadline = time.monotonic() + _SURVEY_SECONDS
    matched = Survey().next(workspace, None, 0, deadline).answer()
    planned = plan(workspace, Lessons(), matched.episodes) if matched else []
    groups = {task.lesson: list(task.episodes) for task in planned if task.is_new}
    unwritten = set(groups)
    joining = {task.lesson: task.episodes for task in planned}
    lessons = workspace.visible._replace(prefix=LESSON_PREFIX, sectors=(Sector.SEMANTIC,))
    for card in workspace.store.cards(lessons):
        if sources := sources_of(card):
            groups[card.key] = [*sources, *joining.get(card.key, ())]
    for id in sorted(groups, key=lambda id: (-len(groups[id]), id)):
        found = [] if id in unwritten else workspace.records([id])
        if id in unwritten or (found and _is_quotations(found[0])):
            records = [*found, *workspace.records(wording.shown_of(groups[id]))]
            shown = tuple(within_message(map(workspace.shown, records)))
            if episodes := shown[len(found) :]:
                yield model.Cluster(episodes=episodes, lesson=shown[0] if found else None)


def _is_quotations(lesson: MemoryRecord) -> bool:
    return is_sleeps(lesson) and wording.how_written(lesson) == wording.EXTRACTED


def _checked_sources(workspace: Workspace, ids: Sequence[str]) -> list[MemoryRecord]:
    if not 0 < len(ids) <= MAX_SOURCES:
        raise InvalidArgument(f"sources must name 1 to {MAX_SOURCES:,} records")
    episodes = [decode_record(workspace.find(id)) for id in ids]
    for episode in episodes:
        if group(episode) != group(episodes[0]):
            raise InvalidArgument(
                f"sources: {episode.id!r} and {episodes[0].id!r} differ in type, scope or owner"
            )
        if episode.status == RecordStatus.PENDING:
            raise FailedPrecondition(f"sources: {episode.id!r} is pending; approve it first")
        if episode.sources:
            raise InvalidArgument(f"sources: {episode.id!r} is a lesson; name its episodes")
    return episodes


def _sleeps_lesson(workspace: Workspace, episodes: Sequence[MemoryRecord]) -> Entry | None:
    """The lesson that sleep made of much the same episodes, if there is one."""
    ids = {episode.id for episode in episodes}
    citing = workspace.visible._replace(any_label=tuple(SOURCE + id for id in ids))
    best, most = None, 0
    for entry in workspace.store.scan(citing):
        lesson = decode_record(entry)
        shared = len(ids.intersection(lesson.sources))
        is_same = 2 * shared >= min(len(ids), len(lesson.sources))
        if is_same and shared > most and is_sleeps(lesson) and group(lesson) == group(episodes[0]):
            best, most = entry, shared
    return best


def _new(
    workspace: Workspace,
    request: model.CrystallizeRequest,
    episodes: Sequence[MemoryRecord],
    held: bool,
) -> MemoryRecord:
    writer, sources = workspace.writer, tuple(dict.fromkeys(episode.id for episode in episodes))
    lesson = amended(
        new_lesson(workspace, derive_id(request.content, request.title), episodes),
        content=_linked(workspace, request.content, sources),
        title=request.title,
        sources=sources,
        status=RecordStatus.PENDING if held else RecordStatus.CANONICAL,
        provenance=Provenance(session=writer.session, turn=writer.turn, writer=writer.writer),
    )
    return complete(lesson, workspace.options.count_tokens)


def _linked(workspace: Workspace, prose: str, sources: Sequence[str]) -> str:
    shown = workspace.records(wording.shown_of(sources))
    return wording.summarized(prose.rstrip(), shown, len(sources))
