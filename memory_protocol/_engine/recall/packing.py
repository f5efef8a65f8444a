"""Step 5 without a query: pack so that no type starves."""

from collections import Counter
from collections.abc import Sequence

from memory_protocol._engine.recall.candidate import Candidate


def pack_fairly(
    ranked: Sequence[Candidate], budget: int
) -> tuple[list[Candidate], list[Candidate]]:
    """Take pins, then each type's best, then each type up to an equal share, then the rest.

    Both lists keep the order of `ranked`.
    """
    taken: set[Candidate] = set()
    spent: Counter[str] = Counter()
    room = budget

    def take(candidate: Candidate) -> None:
        nonlocal room
        if candidate.tokens <= room and candidate not in taken:
            taken.add(candidate)
            spent[candidate.card.type] += candidate.tokens
            room -= candidate.tokens

    current = [candidate for candidate in ranked if not candidate.card.successor]
    for candidate in current:
        if not candidate.card.decay:
            take(candidate)
    spent.clear()
    share = room / max(len({c.card.type for c in current if c not in taken}), 1)
    for candidate in _best_of_each_type(current, taken, room, share):
        take(candidate)
    for candidate in current:
        if spent[candidate.card.type] + candidate.tokens <= share:
            take(candidate)
    for candidate in ranked:
        take(candidate)
    return [c for c in ranked if c in taken], [c for c in ranked if c not in taken]


def _best_of_each_type(
    ranked: Sequence[Candidate], taken: set[Candidate], room: int, share: float
) -> list[Candidate]:
    """Those within their share go first, so that one long record cannot push out a whole type."""
    best: dict[str, Candidate] = {}
    for candidate in ranked:
        if candidate not in taken and candidate.tokens <= room:
            best.setdefault(candidate.card.type, candidate)
    return sorted(best.values(), key=lambda candidate: candidate.tokens > share)
