"""An item's TTL is its record's `expires_at`. The minutes are kept too, for a read to renew."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from memory_protocol._client.memory import Memory
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import lacking
from memory_protocol.errors import Conflict, InvalidArgument, NotFound, PermissionDenied
from memory_protocol.model import NEVER, Extension, MemoryRecord, RecordStatus

_MINUTES, _WRITTEN = "ttl_minutes", "written_at"


class Expiry:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        offered = set(memory.provider.get_capabilities().extensions)
        self.is_supported = {Extension.TIME, Extension.METADATA} <= offered
        self._renews = not memory._review
        local = memory.provider if isinstance(memory.provider, StoreProvider) else None
        self._clock = local._clock if local else lambda: datetime.now(UTC)

    def fields(self, minutes: float | None) -> dict[str, Any]:
        """What a write gives its record. With no TTL, it clears any that the item had."""
        if minutes is None:
            return {"expires_at": NEVER, "metadata": {}} if self.is_supported else {}
        if not self.is_supported:
            raise lacking(Extension.TIME, "a TTL")
        if not (isinstance(minutes, int | float) and 0 <= minutes < 1e9):
            raise InvalidArgument(f"ttl must be minutes, 0 or more, or None; got {minutes!r:.60}")
        now = self._clock()
        metadata = {_MINUTES: str(float(minutes)), _WRITTEN: now.isoformat()}
        return {"expires_at": now + timedelta(minutes=minutes), "metadata": metadata}

    def is_over(self, record: MemoryRecord) -> bool:
        return record.expires_at is not None and record.expires_at <= self._clock()

    def renew(self, record: MemoryRecord) -> None:
        """A write since the read has set its own expiry, and a reader's token can set none."""
        if record.expires_at and _MINUTES in record.metadata and self._renews:
            until = self._clock() + timedelta(minutes=float(record.metadata[_MINUTES]))
            with suppress(Conflict, NotFound, PermissionDenied):
                renewal = self._memory.update(
                    record.id, record.content, expires_at=until, expected_version=record.version
                )
                # Only now does it show that the provider reviews: don't fill its queue.
                self._renews = renewal.status != RecordStatus.PENDING


def written_at(record: MemoryRecord) -> datetime:
    """A renewal updates the record, but is no change to the item."""
    written = record.metadata.get(_WRITTEN)
    return max(record.created_at, datetime.fromisoformat(written)) if written else record.updated_at
