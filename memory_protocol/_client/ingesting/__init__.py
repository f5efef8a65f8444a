"""Keeps a conversation: reads its messages, stores those that are new, and distils facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from memory_protocol._client.ingesting.conversation import Conversation
from memory_protocol._client.ingesting.messages import turns_in
from memory_protocol.errors import InvalidArgument

if TYPE_CHECKING:
    from memory_protocol._client.memory import Memory

Extractor = Callable[[str], object]
"""Takes a prompt, and returns a language model's answer: text, or the JSON in it."""


@dataclass(frozen=True, kw_only=True)
class IngestResult:
    """What one call added."""

    turns: tuple[str, ...] = ()
    """The ids of the turns that were new."""
    facts: tuple[str, ...] = ()
    """The ids of the notes that `extract` drew from them."""
    problems: tuple[str, ...] = ()
    """What went wrong with `extract`. The turns are stored whatever it does."""


def ingest(
    memory: Memory,
    messages: Iterable[object],
    conversation: str,
    scope: str | None,
    expires_at: datetime | timedelta | None,
    extract: Extractor | None,
) -> IngestResult:
    if not (extract is None or callable(extract)):
        raise InvalidArgument("extract must be a function from a prompt to a model's answer")
    turns = turns_in(messages)
    kept = Conversation(memory, conversation, scope, expires_at)
    added = kept.add(turns, to_distil=extract is not None)
    if extract is None:
        return IngestResult(turns=added)
    from memory_protocol._client.ingesting.facts import distil

    facts, problems = distil(kept, added, extract)
    return IngestResult(turns=added, facts=facts, problems=problems)
