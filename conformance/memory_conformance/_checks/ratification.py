"""Pending writes, Approve and Reject."""

from itertools import product
from typing import Any

from memory_conformance._check import check
from memory_conformance._probe import Probe, attempt, core_fields, ids, refused
from memory_conformance._signals import Refusal, Skip, expect, expect_equal
from memory_protocol.model import MemoryRecord, RecordStatus

PENDING, CANONICAL = RecordStatus.PENDING, RecordStatus.CANONICAL


def _ask_for_review(p: Probe) -> dict[str, Any]:
    return {"review": True} if p.has("safe_writes") else {}


def draft(p: Probe) -> MemoryRecord:
    """A pending record. The probe goes on to write in its type and scope."""
    p.needs("ratification")
    for scope, type in product(p.scopes, [p.type, *p.types]):
        p.scope, p.type = scope, type
        result = p.submit(title="A draft", **_ask_for_review(p))
        if result.status == PENDING:
            return p.get(result.id)
        p.delete(result.id)
    raise Skip("no write was held as pending")


def propose(p: Probe, id: str, content: str) -> bool:
    """Update; returns whether that is pending."""
    result = p.call("update_record", id=id, content=content, **_ask_for_review(p))
    return bool(result.status == PENDING)


@check("RAT-01")
def without_ratification_nothing_is_pending(p: Probe) -> None:
    if p.capabilities.ratification:
        raise Skip("the provider declares ratification")
    for type, scope in product(p.types, p.scopes):
        result = p.submit(type=type, scope=scope)
        updated = p.call("update_record", id=result.id, content="Revised.")
        statuses = {result.status, updated.status, p.get(result.id).status}
        expect(statuses == {CANONICAL}, f"a {type} record of {scope} scope is pending")
    expect(not p.listed(status=PENDING), "List for pending records is not empty")
    for call, id in product(("approve", "reject"), (result.id, p.name(), "")):
        with refused(f"{call.title()} of {id!r}", "ratification_unsupported"):
            p.call(f"{call}_record", id=id)
    p.get(result.id)


@check("RAT-02")
def recall_hides_a_pending_record(p: Probe) -> None:
    record = draft(p)
    # A link may pull it in, and a Recall that includes it may be cached.
    p.write(f"See [[{record.id}]].")
    for filter in ({}, {"types": [p.type]}, {"scopes": [p.scope]}):
        p.recall(include_pending=True, **filter)
        leaked = [
            r.id for r in p.recall(**filter).records if r.id == record.id or r.status == PENDING
        ]
        expect(not leaked, f"Recall returned the pending record {leaked and leaked[0]!r}")


@check("RAT-02")
def recall_hides_a_pending_update(p: Probe) -> None:
    id = draft(p).id
    p.call("approve_record", id=id)
    if not propose(p, id, secret := f"Not yet approved, {p.name()}."):
        raise Skip("no Update was held as pending")
    recalled = p.recall(**p.nearby).records
    expect(all(secret not in r.content for r in recalled), "Recall shows a pending Update's text")


@check("RAT-03")
def list_shows_a_pending_record(p: Probe) -> None:
    record, settled = draft(p), p.write()
    p.expect_stored({record.id: {"status": PENDING}, settled: {"status": CANONICAL}})
    own = {PENDING: {record.id, draft(p).id}, CANONICAL: {settled, p.write()}}
    for status, wanted in own.items():
        for records in (
            *p.listings(status=status, **p.nearby),
            p.listed(status=status, types=[p.type]),
        ):
            missing = sorted(wanted - set(ids(records)))
            expect(not missing, f"List for {status} records leaves out {missing}")
            others = [r.id for r in records if r.status != status]
            expect(not others, f"List for {status} records shows {others and others[0]!r}")
    p.expect_recalled([record.id, settled], include_pending=True, **p.nearby)


@check("RAT-04")
def approve_makes_a_record_canonical(p: Probe) -> None:
    record, bystander = draft(p), draft(p)
    p.expect_stored({record.id: {}})
    result = p.call("approve_record", id=record.id)
    expect_equal((result.id, str(result.status)), (record.id, "canonical"), "Approve's answer")
    approved = core_fields(record, but=["updated_at"]) | {"status": CANONICAL}
    p.expect_stored({record.id: approved, bystander.id: {"status": PENDING}})
    p.expect_recalled([record.id], **p.nearby)
    expect(record.id not in ids(p.listed(status=PENDING)), "it is still listed as pending")


@check("RAT-05")
def reject_discards_a_pending_record(p: Probe) -> None:
    record, bystander = draft(p), draft(p)
    p.expect_stored({record.id: {}})
    expect(p.call("reject_record", id=record.id).deleted, "Reject answered deleted = false")
    p.expect_gone(record.id, "Reject")
    with refused("Approve of a rejected record", "not_found"):
        p.call("approve_record", id=record.id)
    p.expect_stored({bystander.id: {"status": PENDING}})


@check("RAT-06")
def a_canonical_record_outlives_approve_and_reject(p: Probe) -> None:
    p.needs("ratification")
    before = p.get(p.write(title="Settled"))
    for call in ("reject", "approve", "reject"):
        answer = attempt(p.call, f"{call}_record", id=before.id)
        if isinstance(answer, Refusal):
            expect(answer.code != "UNKNOWN", f"{call.title()} of a canonical record gave {answer}")
        expect(p.find(before.id), f"{call.title()} deleted a canonical record")
        p.expect_stored({before.id: core_fields(before, but=["updated_at"])})


@check("RAT-07")
def update_does_not_end_a_review(p: Probe) -> None:
    id = draft(p).id
    p.call("update_record", id=id, content="Revised while it waits.")
    expect_equal(p.get(id).status, PENDING, "the status, after an Update of a pending record,")
