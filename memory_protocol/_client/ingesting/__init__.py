"""Keeps a conversation: reads its messages, stores those that are new, and distils facts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from inspect import iscoroutinefunction

from memory_protocol._client.ingesting.conversation import Conversation
from memory_protocol._client.ingesting.messages import turns_in
from memory_protocol.errors import InvalidArgument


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
    kept: Conversation, messages: Iterable[object], extract: Callable[[str], object] | None
) -> IngestResult:
    if not (extract is None or callable(extract)):
        raise InvalidArgument("extract must be a function from a prompt to a model's answer")
    if iscoroutinefunction(extract):
        raise InvalidArgument("extract is a coroutine, which only an AsyncMemory can await")
    added = kept.add(turns_in(messages), to_distil=extract is not None)
    if extract is None:
        return IngestResult(turns=added)
    from memory_protocol._client.ingesting.facts import distil

    facts, problems = distil(kept, added, extract)
    return IngestResult(turns=added, facts=facts, problems=problems)
