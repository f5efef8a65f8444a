"""A record that uses every declared feature keeps all of its fields, along every path."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from memory_conformance._check import check
from memory_conformance._probe import Probe, by_id, expect_fields
from memory_conformance._signals import expect
from memory_protocol.model import MemoryRecord

_NOT_STORED = ("salience", "relevance_score", "score", "mount")
_OF_THE_TEXT = ("content", "tokens", "links", "version", "updated_at", "consolidated")


def stored_fields(record: MemoryRecord, *but: str) -> dict[str, Any]:
    return {name: v for name, v in vars(record).items() if name not in (*_NOT_STORED, *but)}


def full_record(p: Probe, **fields: Any) -> MemoryRecord:
    older = p.get(p.write(**fields))
    by_extension: dict[str, dict[str, Any]] = {
        "details": {"summary": "Résumé", "tags": ("b", "ä"), "payload": '{"k": 1}'},
        "metadata": {"metadata": {"größe": "XL"}},
        "time": {"expires_at": older.created_at + timedelta(days=2)},
        "cognition": {"sector": "procedural", "kind": "goal", "importance": 0.25, "pinned": True}
        | {"supersedes": older.id},
    }
    for extension in p.capabilities.extensions:
        fields |= by_extension.get(extension, {})
    # Its id is taken, so it gets an alias.
    id = p.write(f"All of it, and [[{older.id}]].", id=older.id, title="Whole", **fields)
    if p.has("cognition"):
        p.call("reinforce", id=id)
    return p.get(id)


@check("DETAIL-01")
def every_read_gives_every_field(p: Probe) -> None:
    p = p.in_project()
    record = full_record(p)
    p.expect_stored({record.id: stored_fields(record)})


@check("DETAIL-02")
def update_changes_nothing_but_the_text(p: Probe) -> None:
    p = p.in_project()
    record = full_record(p)
    p.rewrite(record.id, "Revised.")
    p.expect_stored({record.id: stored_fields(record, *_OF_THE_TEXT, "usage")})


@check("DETAIL-02")
def approve_applies_every_detail(p: Probe) -> None:
    p.needs("ratification", "safe_writes")
    id = p.write(title="Old", summary="Old", tags=["old"], payload="old")
    new: dict[str, Any] = {"title": "New", "summary": "", "tags": ("new",), "payload": "new"}
    p.rewrite(id, "Revised.", review=True, **new)
    p.expect_stored({id: new})


@check("XFER-01")
def export_gives_every_field(p: Probe) -> None:
    p = p.in_project()
    own = [(record := full_record(p)).id, *filter(None, [record.supersedes])]
    if p.has("cognition"):
        p.call("adjust", id=record.supersedes, archived=True)
    if p.has("ratification", "safe_writes"):
        p.call("update_record", id=record.id, content="Proposed.", review=True)
    exported = by_id(p.exported())
    for id in own:
        expect(id in exported, f"the export leaves out {id!r}")
        expect_fields(exported[id], stored_fields(p.get(id)), "the export")


@check("XFER-02")
def import_takes_every_field(p: Probe) -> None:
    p = p.in_project()
    record = replace(full_record(p), id=p.name(), supersedes="")
    if p.has("cognition"):
        record = replace(record, archived=True, waypoints=record.links, sources=record.links)
    p.plant(record)
    expect_fields(p.get(record.id), stored_fields(record, "version"), "Get after import")


@check("HIST-02")
def undo_brings_back_every_field(p: Probe) -> None:
    p = p.in_project()
    record = full_record(p)
    wanted = stored_fields(record, "updated_at", "version", "consolidated")
    details = {"summary": "", "tags": (), "payload": ""} if record.payload else {}
    p.rewrite(record.id, "Revised.", title="", undoable=True, **details)
    p.call("undo", id=record.id)
    expect_fields(p.get(record.id), wanted, "Get after undoing an Update")
    p.delete(record.id, undoable=True)
    p.own(record.id)
    p.call("undo", id=record.id)
    expect_fields(p.get(record.id), wanted, "Get after undoing a Delete")
