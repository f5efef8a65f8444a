"""Suggestions for a name that was nearly right."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(typed: str, names: Iterable[str]) -> str:
    """A clause to end an error with, or "" if no name is close or has `typed` as a part."""
    ours, by_folded = typed.casefold(), {name.casefold(): name for name in names}
    wholes = [name for name in by_folded if len(ours) >= 4 and ours in name]
    close = (
        get_close_matches(ours, by_folded, 1, 0.8)
        or wholes
        or get_close_matches(ours, by_folded, 1, 0.72)
    )
    return f"; did you mean {by_folded[close[0]]!r}?" if close else ""
