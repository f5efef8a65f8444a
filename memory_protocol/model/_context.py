"""The `context` extension: memory as text for a prompt."""

from enum import StrEnum
from typing import ClassVar

from memory_protocol.model._reads import RecallRequest
from memory_protocol.model._value import value

__all__ = ["ContextNote", "ContextRequest", "ContextResult", "Extent"]


@value
class ContextRequest(RecallRequest):
    """Ask for what a Recall would find, as text for a prompt. The budget covers all of the text.

    With `strict`, a strong match is shown, a weaker one is pointed to, and else there is no text.
    """

    seen: tuple[str, ...] = ()
    """The `marks` of earlier results that the model still has. What they showed is left out."""

    # Where a provider cannot search, its records are ranked for it.
    _extended: ClassVar = {
        name: extension
        for name, extension in RecallRequest._extended.items()
        if name not in ("query", "strict", "explain", "limit")
    }


class Extent(StrEnum):
    """How much of a record a text holds."""

    WHOLE = "whole"
    PART = "part"
    POINTER = "pointer"


@value
class ContextNote:
    """A record that a text shows or points to."""

    id: str
    shown: Extent


@value
class ContextResult:
    """Text for a prompt, which `str()` gives too, and what it holds."""

    text: str = ""
    """Empty when there is nothing to say."""
    tokens: int = 0
    notes: tuple[ContextNote, ...] = ()
    """In the order of the text."""
    left_out_count: int = 0
    """How many matches have none of their text here, those that are pointed to included."""
    marks: tuple[str, ...] = ()
    """Opaque fingerprints of what the text holds, for a later request's `seen`."""

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)
