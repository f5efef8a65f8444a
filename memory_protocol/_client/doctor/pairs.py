"""Records that say the same thing, or one thing with two values."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple
from zlib import crc32

from memory_protocol._client.doctor.findings import Action, Finding, Mend, Problem
from memory_protocol._support.secrets import mask_secrets
from memory_protocol.model import MemoryRecord, MemoryScope, Sector
from memory_protocol.rules._changes import Wording, repeats
from memory_protocol.rules._english import STOP_WORDS
from memory_protocol.rules._terms import index_terms
from memory_protocol.rules._unicode import normalized

_INDEXED_CHARACTERS = 1500
_COMPARED_WORDS = 1000
_RAREST_FEATURES = 10
_NEIGHBOURS = 12
_CANDIDATES = 4
_LEAST_OVERLAP = 0.5
_LEAST_SHARE, _FEW_TERMS = 0.7, 12
_DUPLICATE_OVERLAP = 0.8
_LONGEST_VALUE = 2
_ANNOUNCING_WORDS = 4
_SHORT_NOTE = 40
# So many records that differ in one place are a list, such as one for each port or ticket.
_SERIES = 4
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+(?:['.:/-][^\W\u2e80-\ud7ff]+)*[+#]*")
_TALK = re.compile(r"[!?](?:\s|$)")
_TALK_CHARACTERS = 200
_NEGATION = re.compile(r"no|not|never|cannot|without|\w+n't")
# These are no topic, so search ignores them, but to swap one for the other reverses a rule.
_DECISIVE = frozenset({"before", "after", "on", "off", "above", "below", "always"})


class _Edit(NamedTuple):
    at: int
    was: list[str]
    now: list[str]

    @property
    def is_swap(self) -> bool:
        was, now = (index_terms(" ".join(words)) or words for words in (self.was, self.now))
        return bool(was and now) and was != now

    @property
    def is_of_figures(self) -> bool:
        return all(any(map(str.isdigit, "".join(words))) for words in (self.was, self.now))


class _Verdict(NamedTuple):
    clash: str = ""
    """How two records disagree. Empty for duplicates."""
    frame: str = ""
    """The words around the place where they do."""


class _Pair(NamedTuple):
    earlier: MemoryRecord
    later: MemoryRecord
    verdict: _Verdict


def alike_pairs(records: Sequence[MemoryRecord]) -> Iterator[Finding]:
    records = sorted(records, key=lambda r: (r.updated_at, len(r.content), r.id))
    pairs = [
        _Pair(records[a], records[b], verdict)
        for a, b, overlap in _candidates(records)
        if (verdict := _compare(records[a], records[b], overlap))
        if not verdict.clash or _are_rival_claims(records[a], records[b])
    ]
    kept: dict[str, MemoryRecord] = {}
    for pair in (pair for pair in pairs if not pair.verdict.clash):
        one, other = _survivor(pair.earlier, kept), _survivor(pair.later, kept)
        if one is not other:
            copy, original = sorted((one, other), key=_worth)
            kept[copy.id] = original
    for id, original in kept.items():
        yield _duplicate(id, _survivor(original, kept))

    clashes = [p for p in pairs if p.verdict.clash and kept.keys().isdisjoint([p[0].id, p[1].id])]
    sharing: dict[str, set[str]] = defaultdict(set)
    for earlier, later, verdict in clashes:
        sharing[verdict.frame] |= {earlier.id, later.id}
    latest = {p.earlier.id: p for p in clashes if len(sharing[p.verdict.frame]) < _SERIES}
    yield from map(_contradiction, latest.values())


def _candidates(records: Sequence[MemoryRecord]) -> Iterator[tuple[int, int, float]]:
    """Each record with the few that share its rarest terms and phrases, so the work is linear."""
    terms = [index_terms(record.content[:_INDEXED_CHARACTERS]) for record in records]
    # Hashes take less room than phrases, and a collision costs only a comparison.
    phrases = ((*own, *map(" ".join, pairwise(own)), " ".join(own)) for own in terms)
    features = [array("L", {crc32(phrase.encode()) for phrase in own}) for own in phrases]
    frequency = Counter(chain.from_iterable(features))
    holders: dict[int, list[int]] = defaultdict(list)
    for later, own in enumerate(features):
        shared = sorted((count, feature) for feature in own if (count := frequency[feature]) > 1)
        votes: dict[int, float] = defaultdict(float)
        for count, feature in shared[:_RAREST_FEATURES]:
            for earlier in holders[feature][-_NEIGHBOURS:]:
                votes[earlier] += 1 / count
        for _, feature in shared[: 3 * _RAREST_FEATURES]:
            holders[feature].append(later)
        ours = set(terms[later])
        for earlier in sorted(votes, key=votes.__getitem__)[-_CANDIDATES:]:
            theirs = set(terms[earlier])
            common = len(ours & theirs)
            overlap = 2 * common / (len(ours) + len(theirs)) if ours else 1.0
            # For one to restate the other with another value, little of it can be its own.
            is_nearly_within = common >= _LEAST_SHARE * min(len(ours), len(theirs))
            if overlap >= _LEAST_OVERLAP and (is_nearly_within or len(ours | theirs) <= _FEW_TERMS):
                yield earlier, later, overlap


def _compare(earlier: MemoryRecord, later: MemoryRecord, overlap: float) -> _Verdict | None:
    """None if they are about different things."""
    (old, old_denials), (new, new_denials) = _words(earlier), _words(later)
    edits = [
        _Edit(start, old[start:end], new[new_start:new_end])
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]
    swaps = [edit for edit in edits if edit.is_swap and set(old) != set(new)]
    figures = any(swap.is_of_figures for swap in swaps)
    denies = old_denials != new_denials
    if not (denies or figures) and (not swaps or len(old) > _SHORT_NOTE):
        is_whole = max(len(old), len(new)) < _COMPARED_WORDS
        is_close = bool(old) and is_whole and overlap >= _DUPLICATE_OVERLAP
        return _Verdict() if is_close or repeats(later.content, earlier.content) else None
    if denies and not swaps and overlap >= _DUPLICATE_OVERLAP:
        return _Verdict("One of them denies what the other says", " ".join(old))
    # The first word usually names the subject, and two subjects may well differ, or agree.
    if denies or len(swaps) != 1 or not (swap := swaps[0]).at:
        return None
    others = sum(len(edit.was) + len(edit.now) for edit in edits if edit is not swap)
    announced = Wording(later.content).announces_a_change()
    is_value = max(len(swap.was), len(swap.now)) <= _LONGEST_VALUE + announced
    if is_value and (figures or others <= (_ANNOUNCING_WORDS if announced else 0)):
        frame = " ".join([*old[: swap.at], "…", *old[swap.at + len(swap.was) :]])
        was, now = " ".join(swap.was), " ".join(swap.now)
        return _Verdict(f"It says “{was}” where the other says “{now}”", frame)
    return None


def _are_rival_claims(earlier: MemoryRecord, later: MemoryRecord) -> bool:
    """Two events can both have happened, a project may differ from the rule, and talk is talk."""
    are_events = earlier.sector == later.sector == Sector.EPISODIC
    is_talk = any(_TALK.search(record.content[:_TALK_CHARACTERS]) for record in (earlier, later))
    is_firm = Wording(later.content).may_follow(Wording(earlier.content), Wording(""))
    return earlier.scope == later.scope and is_firm and not (are_events or is_talk)


def _words(record: MemoryRecord) -> tuple[list[str], int]:
    """The words that carry its meaning, and how many times it says "not"."""
    text = normalized("NFKC", record.content[: 10 * _COMPARED_WORDS]).casefold().replace("’", "'")
    words = _WORD.findall(mask_secrets(text, ""))
    plain = [word for word in words if not _NEGATION.fullmatch(word)]
    telling = [word for word in plain if word not in STOP_WORDS or word in _DECISIVE]
    return telling[:_COMPARED_WORDS], len(words) - len(plain)


def _survivor(record: MemoryRecord, kept: dict[str, MemoryRecord]) -> MemoryRecord:
    while record.id in kept:
        record = kept[record.id]
    return record


def _worth(record: MemoryRecord) -> tuple[object, ...]:
    """Of two copies, the one to keep is seen more widely, used more, or says more."""
    uses = record.usage.count if record.usage else 0
    reach = [MemoryScope.SESSION, MemoryScope.PROJECT, MemoryScope.GLOBAL].index(record.scope)
    return reach, record.pinned, uses, len(record.content), -record.created_at.timestamp()


def _duplicate(id: str, original: MemoryRecord) -> Finding:
    return Finding(
        kind=Problem.DUPLICATE,
        ids=(id, original.id),
        reason=f"It says nearly the same as {original.id}.",
        advice="Archive this copy.",
        mend=Mend(action=Action.ARCHIVE, id=id),
    )


def _contradiction(pair: _Pair) -> Finding:
    old, new = pair.earlier, pair.later
    reason = f"It reads like {new.id}. {pair.verdict.clash}."
    finding = partial(Finding, kind=Problem.CONTRADICTION, ids=(old.id, new.id), reason=reason)
    if old.created_at > new.created_at:
        # The edit may have been a mere mend, so the dates do not tell which value is the newer.
        return finding(
            advice="One is newer and the other was edited later: `memp supersede` the wrong one."
        )
    if old.mount != new.mount:  # A record supersedes only within its own store.
        archive = Mend(action=Action.ARCHIVE, id=old.id)
        return finding(advice="Archive this older one.", mend=archive)
    supersede = Mend(action=Action.SUPERSEDE, id=old.id, new=new.id)
    return finding(advice=f"Let {new.id}, the later one, supersede it.", mend=supersede)
