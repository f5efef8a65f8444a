"""Writes the lessons that sleep planned. Carrying out a task twice changes nothing more."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from memory_protocol._engine.cognition.journal import Task, claims, claims_on, is_gone
from memory_protocol._engine.cognition.likeness import group
from memory_protocol._engine.records import wording
from memory_protocol._engine.records.changes import fingerprint
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord, Provenance, RecordStatus, Revision, Sector
from memory_protocol.rules._derive import amended, complete, text_of
from memory_protocol.rules._limits import MAX_SOURCES
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry, Selection

WRITER = "sleep"


def carry_out(
    workspace: Workspace, tasks: Sequence[Task], *, dry_run: bool
) -> tuple[list[str], list[str]]:
    """Return the ids of the lessons that this call crystallized, and of those that it extended."""
    store = workspace.store
    crystallized: list[str] = []
    extended: list[str] = []
    while tasks:
        entries = _entries(workspace, (task.lesson for task in tasks if not is_gone(task.lesson)))
        held = {id: decode_record(entry) for id, entry in entries.items()}
        wanted = {id for task in tasks for id in task.episodes}
        wanted.update(id for lesson in held.values() for id in wording.shown_of(lesson.sources))
        records = {id: decode_record(entry) for id, entry in _entries(workspace, wanted).items()}

        drafts: dict[str, MemoryRecord] = {}
        members: dict[str, list[MemoryRecord]] = {}
        for task in tasks:
            episodes = _episodes(records, task.episodes, held.get(task.lesson))
            if task.is_new and task.lesson not in held and not _are_enough(workspace, episodes):
                continue
            members[task.lesson] = episodes
            if draft := _draft(workspace, task, held.get(task.lesson), episodes, records, dry_run):
                drafts[task.lesson] = draft
        # Asked last, since summarizing takes time. A claim with no lesson means it was deleted.
        firsts = {members[id][0].id: id for id in drafts if id not in held}
        for first in claims_on(workspace, (position(records[id]) for id in firsts)):
            del drafts[firsts[first]]
        new, old = [id for id in drafts if id not in held], [id for id in drafts if id in held]
        if dry_run:
            return new, old

        vectors = workspace.vectors(list(drafts.values()))
        ready = {id: workspace.entry(drafts[id], v) for id, v in zip(drafts, vectors, strict=True)}
        stored = store.insert_many([ready[id] for id in new])
        stored += store.replace_many([(ready[id], entries[id].version) for id in old])
        lost = {id for id, was_stored in zip(new + old, stored, strict=True) if not was_stored}
        crystallized += (id for id in new if id not in lost)
        extended += (id for id in old if id not in lost)
        placed = {position(e): id for id in members if id not in lost for e in members[id]}
        store.insert_many(claims(workspace, placed))
        # A lesson that changed meanwhile is read again. A new id is contested only once.
        tasks = [task._replace(is_new=False) for task in tasks if task.lesson in lost]
    return crystallized, extended


def new_lesson(workspace: Workspace, id: str, episodes: Sequence[MemoryRecord]) -> MemoryRecord:
    """A lesson with no text yet: what it takes from its episodes."""
    first = episodes[0]
    return MemoryRecord(
        id=id,
        type=first.type,
        scope=first.scope,
        owner=first.owner,
        content="",
        tags=tuple(tag for tag in first.tags if all(tag in e.tags for e in episodes)),
        created_at=workspace.now,
        updated_at=workspace.now,
        sector=Sector.SEMANTIC,
        sector_chosen=True,
        importance=max(episode.importance for episode in episodes),
        consolidated=True,
    )


def rewritten(
    workspace: Workspace, lesson: MemoryRecord, content: str, title: str, *, by: str, review: bool
) -> MemoryRecord:
    """`lesson` with this text or, if it is in force and review is on, with it as a revision."""
    if lesson.status == RecordStatus.CANONICAL and review:
        text = text_of(amended(lesson, content=content, title=title))
        # Sleep builds on its own proposal, and has not read an edit that was made beside it.
        base = lesson.revision.base if lesson.revision else fingerprint(lesson)
        revision = Revision(**text, proposed_at=workspace.now, proposed_by=by, base=base)
        return amended(lesson, revision=revision)
    updated_at = max(workspace.now, lesson.updated_at)
    after = amended(lesson, content=content, title=title, updated_at=updated_at, revision=None)
    return complete(after, workspace.options.count_tokens)


def is_sleeps(lesson: MemoryRecord) -> bool:
    """Whether sleep may still write to a lesson: nobody has edited it, or set it aside."""
    return bool(
        lesson.sources
        and not (lesson.archived or lesson.superseded_by)
        and wording.how_written(lesson)
    )


def position(record: MemoryRecord) -> tuple[float, str]:
    return record.created_at.timestamp(), record.id


def _entries(workspace: Workspace, ids: Iterable[str]) -> dict[str, Entry]:
    selection = Selection(workspace.namespace, keys=tuple(ids))
    return {entry.key: entry for entry in workspace.store.scan(selection)}


def _episodes(
    records: Mapping[str, MemoryRecord], ids: Iterable[str], lesson: MemoryRecord | None
) -> list[MemoryRecord]:
    """Those of `ids` that may be in a lesson now, whatever was true when it was planned."""
    found = [records[id] for id in dict.fromkeys(ids) if id in records]
    found = [r for r in found if r.status == RecordStatus.CANONICAL and not r.sources]
    found = [r for r in found if not r.expires_at]  # A quotation would outlast it.
    return [record for record in found if group(record) == group(lesson or found[0])]


def _are_enough(workspace: Workspace, episodes: Sequence[MemoryRecord]) -> bool:
    policy = workspace.policy
    return len(episodes) >= policy.crystal_episodes or any(
        episode.usage and episode.usage.count >= policy.crystal_uses for episode in episodes
    )


def _draft(
    workspace: Workspace,
    task: Task,
    lesson: MemoryRecord | None,
    episodes: Sequence[MemoryRecord],
    records: Mapping[str, MemoryRecord],
    dry_run: bool,
) -> MemoryRecord | None:
    """The lesson as it should be stored, or None if it is to be left as it is."""
    review = task.review or workspace.options.review
    if lesson is None:
        if not task.is_new or is_gone(task.lesson):
            return None
        lesson = amended(
            new_lesson(workspace, task.lesson, episodes),
            title=wording.title_for(episodes[0]),
            provenance=Provenance(writer=WRITER),
            status=RecordStatus.PENDING if review else RecordStatus.CANONICAL,
        )
    elif not is_sleeps(lesson):
        return None
    sources = tuple(dict.fromkeys((*lesson.sources, *(e.id for e in episodes))))[:MAX_SOURCES]
    if sources == lesson.sources:
        return None
    shown = _episodes(records, wording.shown_of(sources), lesson)
    summarizer = None if dry_run else workspace.options.summarizer
    prose = wording.summary(summarizer, shown) if summarizer else ""
    if not prose and wording.how_written(lesson) == wording.SUMMARIZED:
        prose = wording.prose_of((lesson.revision or lesson).content)
    if prose:
        how, content = wording.SUMMARIZED, wording.summarized(prose, shown, len(sources))
    else:
        how, content = wording.EXTRACTED, wording.extracted(shown, len(sources))
    review = review or lesson.revision is not None
    after = rewritten(workspace, lesson, content, lesson.title, by=WRITER, review=review)
    return amended(after, sources=sources, receipt=wording.seal(how, after.revision or after))
