"""Decides which lesson each new episode starts or joins. It writes nothing."""

from __future__ import annotations

from collections.abc import Sequence

from memory_protocol._engine.cognition.journal import Task, claims_on, is_gone
from memory_protocol._engine.cognition.likeness import Likeness, Trace, group_of, sources_of
from memory_protocol._engine.cognition.matching import Episode
from memory_protocol._engine.cognition.past import traced
from memory_protocol._engine.workspace import Workspace
from memory_protocol.model import Policy
from memory_protocol.rules._derive import digest
from memory_protocol.rules._ids import slugify, with_suffix
from memory_protocol.store._card import SOURCE
from memory_protocol.store._entry import Selection

LESSON_PREFIX = "lesson-"
_FOUNDERS = 3


class Lessons:
    """Which lesson each episode is in, and each lesson's first episodes."""

    def __init__(self) -> None:
        self.of: dict[str, str] = {}
        self.founders: dict[str, list[Trace]] = {}


def plan(workspace: Workspace, lessons: Lessons, episodes: Sequence[Episode]) -> list[Task]:
    _look_up(workspace, lessons, episodes)
    joining: dict[str, list[str]] = {}
    new: set[str] = set()
    for episode in episodes:
        if episode.trace.key in lessons.of:
            continue
        lesson, kin = _lesson_or_kin(episode, lessons, workspace.policy)
        members = sorted([episode.trace, *kin])
        if not lesson:
            if not (kin or episode.is_often_used):
                continue
            new.add(lesson := _lesson_id(members[0]))
            lessons.founders[lesson] = members[:_FOUNDERS]
        for member in members:
            lessons.of[member.key] = lesson
            joining.setdefault(lesson, []).append(member.key)
    return [Task(lesson, tuple(keys), lesson in new, False) for lesson, keys in joining.items()]


def _look_up(workspace: Workspace, lessons: Lessons, episodes: Sequence[Episode]) -> None:
    """Learn from the store which of these episodes, and of those near them, have a lesson."""
    wanted = {
        trace.key: (episode.group, trace)
        for episode in episodes
        for trace in (episode.trace, *episode.others)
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
        _, _, traces[entry.key] = traced(workspace, entry)
    for lesson, keys in founders.items():
        lessons.founders[lesson] = [traces[key] for key in keys if key in traces]


def _lesson_or_kin(episode: Episode, lessons: Lessons, policy: Policy) -> tuple[str, list[Trace]]:
    """The lesson of its nearest neighbour that it fits, or else those to start one with."""
    members: dict[str, list[Trace]] = {}
    for other in episode.others:
        if lesson := lessons.of.get(other.key):
            members.setdefault(lesson, []).append(other)
    if not members:
        return "", episode.kin
    likeness = Likeness(episode.trace, policy, episode.frequencies)
    for lesson in sorted(members, key=is_gone):
        # It is held to the first episodes, so that a lesson does not drift as it grows.
        if likeness.fits(lessons.founders.get(lesson) or sorted(members[lesson])[:_FOUNDERS]):
            return lesson, []
    free = [other for other in episode.others if other.is_current and other.key not in lessons.of]
    return "", likeness.kin(free, policy.crystal_episodes - 1)


def _lesson_id(first: Trace) -> str:
    name = slugify(LESSON_PREFIX + first.key[:48])
    return with_suffix(name, digest(first.key, f"{first.created:.3f}")[:6])
