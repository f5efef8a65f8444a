"""Looks at the next new records and decides what should become of them. It writes nothing."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory_protocol._engine.cognition.journal import Task, claims_on, is_gone
from memory_protocol._engine.cognition.likeness import Group, Likeness, Trace, group_of, sources_of
from memory_protocol._engine.cognition.past import Past, Position, position_of, vector_of
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import digest
from memory_protocol.rules._ids import slugify, with_suffix
from memory_protocol.store._card import IN_REVIEW, SOURCE, UNCONSOLIDATED
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Card, Entry, Selection, State

LESSON_PREFIX = "lesson-"
_RECORDS_A_STEP = 2000
_TOKENS_A_STEP = 1 << 20
_OWN_WAYPOINTS = 3
_FOUNDERS = 3
_SPARE_CANDIDATES = 9


class Seen(NamedTuple):
    entry: Entry
    record: MemoryRecord
    waypoints: tuple[str, ...]


class Survey(NamedTuple):
    seen: list[Seen]
    tasks: list[Task]
    passed: int
    """How many records it went past, those in review included."""
    end: Position | None
    """Where to go on from; None if nothing is left."""


class Lessons:
    """Which lesson each episode is in, and each lesson's first episodes."""

    def __init__(self) -> None:
        self.of: dict[str, str] = {}
        self.founders: dict[str, list[Trace]] = {}


class _Episode(NamedTuple):
    group: Group
    likeness: Likeness
    others: list[Trace]
    is_often_used: bool


def unexamined(workspace: Workspace) -> Selection:
    return workspace.visible._replace(
        states=(State.CANONICAL,), labels=(UNCONSOLIDATED,), by_time=True
    )


def survey(
    workspace: Workspace,
    past: Past,
    lessons: Lessons,
    after: Position | None,
    backlog: int,
    deadline: float,
) -> Survey:
    """Examine records in time order, each against those before it, until about `deadline`."""
    policy = workspace.policy
    cards, is_last = _next_cards(workspace, after)
    batch = _entries(workspace, [card.key for card in cards if IN_REVIEW not in card.labels])
    end = None if is_last else position_of(cards[-1])
    if not batch:
        return Survey([], [], len(cards), end)
    allowed = deadline - time.monotonic()
    ready = past.prepare(workspace, batch, max(backlog, len(batch)), deadline)
    # Getting ready is not counted, or a server that has to read the past anew would do no more.
    deadline = time.monotonic() + allowed
    seen: list[Seen] = []
    episodes: list[_Episode] = []
    for entry in batch:
        assert entry.card
        record = decode_record(entry)
        trace = Trace.of(entry.card, vector_of(workspace, entry))
        index = past.indexes[group := group_of(entry.card)]
        waypoints = record.waypoints
        if trace.is_current and not record.sources:
            likeness = Likeness(trace, policy, index.expected)
            nearest = likeness.nearest(
                index.candidates(trace, policy.crystal_episodes + _SPARE_CANDIDATES)
            )
            bar = policy.waypoint_similarity - 1e-9
            similar = [o.key for similarity, o in nearest if similarity >= bar and o.is_current]
            kept = [key for key in similar[_OWN_WAYPOINTS:] if key in waypoints]
            waypoints = (*similar[:_OWN_WAYPOINTS], *kept)
            if trace.is_episode:
                uses = record.usage.count if record.usage else 0
                others = [other for _, other in nearest if other.is_episode]
                episodes.append(_Episode(group, likeness, others, uses >= policy.crystal_uses))
        if not record.sources:
            index.add(trace)
        seen.append(Seen(entry, record, waypoints))
        if (len(seen) == ready or time.monotonic() > deadline) and entry is not batch[-1]:
            end = position_of(entry.card)
            past.read_to = past.read_to and end
            break
    _look_up(workspace, lessons, episodes)
    passed = sum(end is None or position_of(card) <= end for card in cards)
    return Survey(seen, _plan(workspace, lessons, episodes), passed, end)


def _next_cards(workspace: Workspace, after: Position | None) -> tuple[list[Card], bool]:
    size = min(workspace.policy.partition_size, _RECORDS_A_STEP)
    cards = workspace.store.cards(unexamined(workspace)._replace(after=after, limit=size + 1))
    tokens = 0
    for count, card in enumerate(cards):
        if count == size or tokens > _TOKENS_A_STEP:
            return cards[:count], False
        tokens += card.tokens
    return cards, True


def _entries(workspace: Workspace, keys: Iterable[str]) -> list[Entry]:
    return list(workspace.store.scan(unexamined(workspace)._replace(keys=tuple(keys))))


def _look_up(workspace: Workspace, lessons: Lessons, episodes: Sequence[_Episode]) -> None:
    """Learn from the store which of these episodes, and of those near them, have a lesson."""
    wanted = {
        trace.key: (episode.group, trace)
        for episode in episodes
        if episode.others or episode.is_often_used
        for trace in (episode.likeness.trace, *episode.others)
        if trace.key not in lessons.of
    }
    if not wanted:
        return
    founders: dict[str, list[str]] = {}
    citing = Selection(workspace.namespace, any_label=tuple(SOURCE + key for key in wanted))
    for card in workspace.store.cards(citing):
        sources, group = sources_of(card), group_of(card)
        for key in wanted.keys() & sources:
            if wanted[key][0] == group:
                lessons.of.setdefault(key, card.key)
        if card.key not in lessons.founders:
            founders[card.key] = sources[:_FOUNDERS]
    free = (trace[:2] for key, (_, trace) in wanted.items() if key not in lessons.of)
    lessons.of.update(claims_on(workspace, free))

    traces = {key: trace for key, (_, trace) in wanted.items()}
    unread = {key for keys in founders.values() for key in keys} - traces.keys()
    for entry in workspace.store.scan(Selection(workspace.namespace, keys=tuple(unread))):
        assert entry.card
        traces[entry.key] = Trace.of(entry.card, vector_of(workspace, entry))
    for lesson, keys in founders.items():
        lessons.founders[lesson] = [traces[key] for key in keys if key in traces]


def _plan(workspace: Workspace, lessons: Lessons, episodes: Sequence[_Episode]) -> list[Task]:
    joining: dict[str, list[str]] = {}
    new: set[str] = set()
    for episode in episodes:
        trace = episode.likeness.trace
        if trace.key in lessons.of:
            continue
        members = [trace]
        if not (lesson := _lesson_for(episode, lessons)):
            free = [o for o in episode.others if o.is_current and o.key not in lessons.of]
            kin = episode.likeness.kin(free, workspace.policy.crystal_episodes - 1)
            if not (kin or episode.is_often_used):
                continue
            members = sorted([trace, *kin])
            new.add(lesson := _lesson_id(members[0]))
            lessons.founders[lesson] = members[:_FOUNDERS]
        for member in members:
            lessons.of[member.key] = lesson
            joining.setdefault(lesson, []).append(member.key)
    return [Task(lesson, tuple(keys), lesson in new, False) for lesson, keys in joining.items()]


def _lesson_for(episode: _Episode, lessons: Lessons) -> str:
    """The lesson of its nearest neighbour that it fits, one that still exists before any other."""
    members: dict[str, list[Trace]] = {}
    for other in episode.others:
        if lesson := lessons.of.get(other.key):
            members.setdefault(lesson, []).append(other)
    for lesson in sorted(members, key=is_gone):
        # It is held to the first episodes, so that a lesson does not drift as it grows.
        if episode.likeness.fits(
            lessons.founders.get(lesson) or sorted(members[lesson])[:_FOUNDERS]
        ):
            return lesson
    return ""


def _lesson_id(first: Trace) -> str:
    name = slugify(LESSON_PREFIX + first.key[:48])
    return with_suffix(name, digest(first.key, f"{first.created:.3f}")[:6])
