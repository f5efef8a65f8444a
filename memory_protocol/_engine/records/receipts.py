"""Idempotency keys, from steps that any retry can repeat.

A receipt first claims an id, then the record is stored there, then the receipt is marked done. A
crash between two steps leaves a claim that the retry completes.
"""

import json
from collections.abc import Callable

from memory_protocol._engine.records.kinds import RECEIPT
from memory_protocol._engine.records.naming import free_suffix, named
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import MemoryRecord, MemoryScope
from memory_protocol.model._record import check_name
from memory_protocol.rules._derive import amended, digest, texts_of
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import RECORD, Entry

KEPT_DAYS = 7


def insert_once(
    workspace: Workspace,
    record: MemoryRecord,
    insert: Callable[[MemoryRecord], bool],
    idempotency_key: str,
) -> MemoryRecord:
    """`insert` the record, unless this key already did."""
    check_name(idempotency_key, "idempotency_key")
    store, namespace = workspace.store, workspace.namespace
    # Two projects, or two sessions, may well choose the same key for records of their own.
    session = record.owner if record.scope == MemoryScope.SESSION else ""
    key = digest(workspace.writer.project, session, idempotency_key)
    request = digest(record.type, record.scope, record.id, *texts_of(record))
    record = amended(record, receipt=key)

    def receipt(suffix: int, done: bool) -> Entry:
        body = {"request": request, "suffix": suffix, "done": done, "at": workspace.now.timestamp()}
        return Entry.of(namespace, RECEIPT, key, json.dumps(body))

    while True:
        if (held := store.get(namespace, RECEIPT, key)) is None:
            store.insert(receipt(free_suffix(workspace, record.id, 0), done=False))
            continue
        claim = json.loads(held.body)
        if claim["request"] not in (request, ""):  # It is empty once the text is erased.
            raise InvalidArgument("idempotency_key was already used for a different record")
        claimed = named(record, claim["suffix"])
        occupant = store.get(namespace, RECORD, claimed.id)
        if occupant and (stored := decode_record(occupant)).receipt == key:
            claimed = stored
        elif not (claim["done"] or occupant or insert(claimed)):
            continue
        elif occupant and not claim["done"]:
            suffix = free_suffix(workspace, record.id, claim["suffix"])
            store.replace(receipt(suffix, done=False), held.version)
            continue
        if not claim["done"]:
            store.replace(receipt(claim["suffix"], done=True), held.version)
        return claimed


def check(receipt: dict[str, object]) -> None:
    """Refuse an imported receipt that a retry could not use."""
    shape = {"request": str, "suffix": int, "done": bool, "at": float}
    if not all(isinstance(receipt[name], kind) for name, kind in shape.items()):
        raise InvalidArgument("a field has the wrong type")


def is_expired(entry: Entry, now: float) -> bool:
    return bool(now - json.loads(entry.body)["at"] > KEPT_DAYS * 86_400)
