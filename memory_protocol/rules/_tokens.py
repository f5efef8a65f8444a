"""Counting tokens, and fitting records into a budget."""

from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

TokenCounter = Callable[[str], int]


class _Counted(Protocol):
    @property
    def tokens(self) -> int: ...


_Item = TypeVar("_Item", bound=_Counted)


def count_tokens(text: str) -> int:
    """The protocol's default count: UTF-8 bytes divided by 4, rounded up."""
    return (len(text.encode()) + 3) // 4


def pack(ranked: Iterable[_Item], budget: int) -> tuple[list[_Item], list[_Item]]:
    """Split `ranked` into what fits the budget and what doesn't, keeping the order.

    A record is taken whole or not at all, and one that is too large never blocks those after it.
    """
    taken: list[_Item] = []
    left_out: list[_Item] = []
    for item in ranked:
        if item.tokens <= budget:
            budget -= item.tokens
            taken.append(item)
        else:
            left_out.append(item)
    return taken, left_out
