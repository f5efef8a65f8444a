"""Suggestions for a name that was nearly right."""

from collections.abc import Iterable


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A clause to end an error with, or "" if no name is close."""
    from rapidfuzz import fuzz

    def closeness(name: str) -> float:
        ours, theirs = typed.casefold(), name.casefold()
        is_part = len(ours) >= 4 and ours in theirs
        return max(fuzz.ratio(ours, theirs), 80 if is_part else 0)

    best = max(names, key=closeness, default=None)
    return f"; did you mean {best!r}?" if best and closeness(best) >= 72 else ""
