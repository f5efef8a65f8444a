"""Every kind of entry that the engine writes."""

from memory_protocol.store._entry import RECORD
from memory_protocol.store._settings import SETTINGS

CHANGE = "change"
CLONE = "clone"
RECEIPT = "receipt"
SLEEP = "sleep"
UNFINISHED = "unfinished"
"""What writers keep for one another: the notes of unfinished writes, and the changes' serials."""

KINDS = (UNFINISHED, CHANGE, CLONE, RECEIPT, SLEEP, RECORD, SETTINGS)
"""In an order to erase them in: what is about a record goes before the record."""
