"""Compares new records with those before them. It needs no store, so any process can do it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from memory_protocol._engine.cognition import waypoints
from memory_protocol._engine.cognition.index import Index
from memory_protocol._engine.cognition.likeness import (
    Frequencies,
    Group,
    Likeness,
    Trace,
)
from memory_protocol.model import Policy
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Entry

REACH = 100_000
"""A matcher holds so many records, and forgets the earliest."""
_OWN_WAYPOINTS = 3
_SPARE_CANDIDATES = 9


class Batch(NamedTuple):
    new: Sequence[tuple[Entry, Group, Trace]]
    """In time order."""
    known: Sequence[tuple[Group, Trace]]
    """Records that sleep has dealt with, which the matcher does not hold yet."""
    frequencies: Mapping[Group, Frequencies]
    """The store's own, where `known` is only what searches found."""

    def to_remember(self) -> Batch:
        """What a matcher needs of a batch that another answers for."""
        new = ((group, trace) for _, group, trace in self.new if not trace.is_lesson)
        return Batch((), [*self.known, *new], {})


class Episode(NamedTuple):
    group: Group
    trace: Trace
    others: list[Trace]
    """Episodes that may be related, the nearest first."""
    kin: list[Trace]
    """Those that it starts a lesson with, if none of `others` has one."""
    is_often_used: bool
    frequencies: Frequencies


class Matched(NamedTuple):
    episodes: list[Episode]
    joined: waypoints.Joined


class Matcher:
    def __init__(self) -> None:
        self._indexes: defaultdict[Group, Index] = defaultdict(Index)
        self._order = deque[Index]()

    def match(self, batch: Batch, policy: Policy) -> Matched:
        for group, trace in batch.known:
            self._add(group, trace)
        count = policy.crystal_episodes + _SPARE_CANDIDATES
        candidates, subjects = {}, defaultdict[Group, set[str]](set)
        for _, group, trace in batch.new:
            if not trace.is_lesson:
                if trace.is_current:
                    candidates[trace.key] = self._indexes[group].candidates(trace, count)
                self._add(group, trace)
            subjects[group].update(trace.subjects)
        counts = {group: self._indexes[group].frequencies(subjects[group]) for group in subjects}
        for group, stored in batch.frequencies.items():
            records, holders = counts[group]
            counts[group] = Frequencies(max(records, stored.records), {**holders, **stored.holders})
        if len(self._order) == REACH:
            self._indexes = defaultdict(Index, {g: i for g, i in self._indexes.items() if i.keys})
        return _judged(batch, candidates, counts, policy)

    def _add(self, group: Group, trace: Trace) -> None:
        if trace.key not in (index := self._indexes[group]).keys:
            index.add(trace)
            self._order.append(index)
            if len(self._order) > REACH:
                self._order.popleft().forget_earliest()


_workers_own = cache(Matcher)


def match_in_worker(batch: Batch, policy: Policy) -> Matched:
    return _workers_own().match(batch, policy)


def _judged(
    batch: Batch,
    candidates: Mapping[str, list[Trace]],
    counts: Mapping[Group, Frequencies],
    policy: Policy,
) -> Matched:
    episodes, seen = [], []
    for entry, group, trace in batch.new:
        record = decode_record(entry)
        own = record.waypoints
        if trace.key in candidates:
            likeness = Likeness(trace, policy, counts[group])
            nearest = likeness.nearest(candidates[trace.key])
            bar = policy.waypoint_similarity - 1e-9
            similar = [o.key for similarity, o in nearest if similarity >= bar and o.is_current]
            own = (*similar[:_OWN_WAYPOINTS], *(k for k in similar[_OWN_WAYPOINTS:] if k in own))
            is_often_used = bool(record.usage and record.usage.count >= policy.crystal_uses)
            others = [other for _, other in nearest if other.is_episode]
            if trace.is_episode and (others or is_often_used):
                kin = likeness.kin([o for o in others if o.is_current], policy.crystal_episodes - 1)
                episodes.append(Episode(group, trace, others, kin, is_often_used, counts[group]))
        seen.append((entry, record, own))
    return Matched(episodes, waypoints.join(seen))
