"""When two records are similar, and when several episodes are about the same thing.

benchmarks/likeness.py sets the figures for words beside what MiniLM makes of the same text.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import comb, exp, lgamma, log, prod, sqrt
from typing import NamedTuple

from memory_protocol._engine.cognition.subjects import TROUBLE, subjects_of
from memory_protocol.model import MemoryRecord, Policy, Sector
from memory_protocol.rules._visibility import audience
from memory_protocol.store._card import IN_REVIEW, SOURCE
from memory_protocol.store._entry import Card, State
from memory_protocol.store._matches import cosines

_AMPLE_SUBJECTS = 16
"""Sharing so many halves a distance: at a cosine of 0.75, short texts share 0.7 and long 0.5."""
_RELATED_DISTANCE = 1.8
"""Episodes of one lesson may be this many times further apart than the ends of a waypoint."""
_UNRELATED_DISTANCE = 2.8
"""Vectors this many times further apart overrule shared words."""
_MOST_OF_IT = 0.5
_MUCH_OF_IT = 0.35
_SOME_OF_IT = 0.16
_TROUBLE_BONUS = 0.6
_CHANCE = 0.05
_UNSEEN_RECORDS = 200
"""Counted with a group's own, or every word of a small group would seem common."""
_TROUBLE_SHARE = 0.2

Group = tuple[str, str]
"""An audience and a type. Nothing that sleep does crosses one."""


class Frequencies(NamedTuple):
    """How many records a group has, and how many of them hold each subject."""

    records: int
    holders: Mapping[str, int]

    def expected(self, subjects: frozenset[str]) -> float:
        """How many would hold all these subjects by chance."""
        records = self.records + _UNSEEN_RECORDS
        return self.records * prod(
            _TROUBLE_SHARE if subject == TROUBLE else self.holders[subject] / records
            for subject in sorted(subjects)
        )


class Trace(NamedTuple):
    """The little that sleep keeps of a record while it works."""

    created: float
    key: str
    subjects: tuple[str, ...]
    vector: bytes
    is_episode: bool
    is_current: bool
    """Not archived, superseded or in review. Other episodes only lead to their lessons."""
    is_lesson: bool

    @classmethod
    def of(cls, card: Card, vector: bytes = b"") -> Trace:
        is_current = card.state == State.CANONICAL and not card.successor
        is_current = is_current and IN_REVIEW not in card.labels
        marks = card.sector == Sector.EPISODIC, is_current, bool(sources_of(card))
        return cls(card.created, card.key, subjects_of(card), vector, *marks)


def group(record: MemoryRecord) -> Group:
    return audience(record.scope, record.owner), record.type


def group_of(card: Card) -> Group:
    return card.audience, card.type


def sources_of(card: Card) -> list[str]:
    """A record with any is a lesson."""
    return [label[len(SOURCE) :] for label in card.labels if label.startswith(SOURCE)]


def _worth(core: frozenset[str]) -> float:
    """One subject in common proves nothing. That the same thing went wrong says more than most."""
    return len(core) - 1 + _TROUBLE_BONUS * (len(core) > 1 and TROUBLE in core)


class Likeness:
    """Compares one record with others. Every bar moves with the policy's `waypoint_similarity`."""

    def __init__(self, trace: Trace, policy: Policy, frequencies: Frequencies) -> None:
        self._vector = trace.vector
        self._subjects = frozenset(trace.subjects)
        self._distance = 1 - policy.waypoint_similarity
        self._related = 1 - _RELATED_DISTANCE * self._distance
        self._expected = frequencies.expected

    def nearest(self, others: Sequence[Trace]) -> list[tuple[float, Trace]]:
        """Those that may be related, the nearest first, with similarities scaled as cosines."""
        shared, size = self._subjects.intersection, len(self._subjects)
        by_meaning = self._cosines(others)
        scored = []
        for other in others:
            count, similarity = len(common := shared(other.subjects)), by_meaning.get(other.key)
            # A little under the share that a group needs, which is an average over its members.
            least = 0.8 * _SOME_OF_IT * ((size + len(other.subjects)) / 2 - 1)
            shares_some = _worth(common) >= least
            if not (count and shares_some) and (similarity is None or similarity < self._related):
                continue
            if similarity is None:
                overlap = count / sqrt(size * len(other.subjects))
                similarity = 1 - (1 - overlap) / (1 + count / _AMPLE_SUBJECTS)
            scored.append((similarity, other))
        return sorted(scored, key=lambda pair: (-pair[0], pair[1]))

    def kin(self, episodes: Sequence[Trace], needed: int) -> list[Trace]:
        """At least `needed` of `episodes` that are all about the same thing as this, or none."""
        if len(episodes) < needed or not self._subjects:
            return []
        return self._kin_by_meaning(episodes, needed) or self._kin_by_words(episodes, needed)

    def fits(self, founders: Sequence[Trace]) -> bool:
        """Whether this is about what the first episodes of a lesson have in common."""
        if len(founders) > 1:
            theirs = frozenset(founders[0].subjects).intersection(*(f.subjects for f in founders))
            core = theirs & self._subjects
            # Its words need not be rare, since recurring has made them common. But common words,
            # such as a speaker's name, must then be more of what this episode says.
            if (
                len(core) >= 2
                and 2 * len(core) > len(theirs)
                and self._share(core, ())
                >= (_MUCH_OF_IT if self._expected(core) > 1 else _SOME_OF_IT)
                and len(self._not_unrelated(founders)) >= 2
            ):
                return True
        return bool(founders and self.kin(founders, min(2, len(founders))))

    def _kin_by_meaning(self, episodes: Sequence[Trace], needed: int) -> list[Trace]:
        bar, to_this = self._related, self._cosines(episodes)
        near = [e for e in episodes if to_this.get(e.key, -1) >= bar and e.subjects]
        for start in range(len(near) - needed + 1):
            kin = [near[start]]
            for episode in near[start + 1 :]:
                if cosines(episode.vector, b"".join(k.vector for k in kin)).min() >= bar:
                    kin.append(episode)
            if len(kin) >= needed:
                return kin
        return []

    def _kin_by_words(self, episodes: Sequence[Trace], needed: int) -> list[Trace]:
        """All must hold one core of subjects, so a chain of loose matches never makes a group."""
        sharing = [
            (shared, episode)
            for episode in self._not_unrelated(episodes)
            if len(shared := self._subjects.intersection(episode.subjects)) >= 2
        ]
        overlaps = {shared for shared, _ in sharing}
        cores = {core for a, b in combinations(overlaps, 2) if len(core := a & b) >= 2} | overlaps
        best: list[Trace] = []
        for core in sorted(cores, key=lambda core: (-len(core), sorted(core))):
            kin = [episode for shared, episode in sharing if core <= shared]
            if len(kin) >= max(needed, len(best) + 1) and self._is_telling(core, kin):
                best = kin
        return best

    def _is_telling(self, core: frozenset[str], kin: Sequence[Trace]) -> bool:
        """The core is most of what they say, or a fair part that chance would seldom repeat."""
        share = self._share(core, kin)
        if share >= _MOST_OF_IT and len(core) > 2:
            return True
        if share < _SOME_OF_IT or (len(kin) == 1 and share < 1 and len(core - {TROUBLE}) < 3):
            return False
        # The Poisson odds of this many holders, times the cores that this episode offers.
        odds = exp(min(0, len(kin) * log(self._expected(core) or 1e-300) - lgamma(len(kin) + 1)))
        return odds * comb(len(self._subjects), len(core)) <= _CHANCE

    def _share(self, core: frozenset[str], others: Sequence[Trace]) -> float:
        """How much of a typical one of them the core is."""
        sizes = len(self._subjects) + sum(len(other.subjects) for other in others)
        return _worth(core) / (sizes / (len(others) + 1) - 1)

    def _not_unrelated(self, others: Sequence[Trace]) -> Sequence[Trace]:
        bar, to_this = 1 - _UNRELATED_DISTANCE * self._distance, self._cosines(others)
        return [other for other in others if to_this.get(other.key, 1) >= bar]

    def _cosines(self, others: Sequence[Trace]) -> dict[str, float]:
        vector = self._vector
        if not (vector and (embedded := [o for o in others if len(o.vector) == len(vector)])):
            return {}
        found = cosines(vector, b"".join(other.vector for other in embedded)).tolist()
        return {other.key: cosine for other, cosine in zip(embedded, found, strict=True)}
