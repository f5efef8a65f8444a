"""A turn is a record of what was said in a conversation, as opposed to a deliberate note."""

from memory_protocol.model import MemoryRecord
from memory_protocol.rules._derive import digest
from memory_protocol.rules._limits import MAX_TAG_CHARACTERS

CONVERSATION = "conversation:"
"""Starts the tag that makes a record a turn. The rest of it names the conversation."""


def is_turn(record: MemoryRecord) -> bool:
    return any(tag.startswith(CONVERSATION) for tag in record.tags)


def conversation_tag(name: str) -> str:
    """A name that is too long for a tag ends in its digest."""
    tag, mark = CONVERSATION + name, digest(name)
    return tag if len(tag) <= MAX_TAG_CHARACTERS else tag[: MAX_TAG_CHARACTERS - len(mark)] + mark
