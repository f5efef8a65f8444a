"""A turn is a record of what was said in a conversation, as opposed to a deliberate note."""

from memory_protocol.model import MemoryRecord

CONVERSATION = "conversation:"
"""Starts the tag that makes a record a turn. The rest of it names the conversation."""


def is_turn(record: MemoryRecord) -> bool:
    return any(tag.startswith(CONVERSATION) for tag in record.tags)
