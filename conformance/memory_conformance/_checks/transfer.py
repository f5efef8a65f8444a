"""The transfer extension."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.whole_records import stored_fields
from memory_conformance._probe import Probe, by_id, core_fields, expect_fields, ids
from memory_conformance._signals import expect, expect_equal
from memory_protocol.model import MemoryRecord, Provenance


def _details(p: Probe) -> dict[str, Any]:
    details = {"summary": "In short", "tags": ("b", "a"), "payload": '{"k": 1}'}
    return details if p.has("details") else {}


def _old_record(p: Probe) -> MemoryRecord:
    return MemoryRecord(
        id=p.name(),
        type=p.types[-1],
        scope=p.scope,
        title="From an archive",
        content=" Written long ago. \n",
        created_at=datetime(2021, 3, 4, 5, 6, 7, tzinfo=UTC),
        updated_at=datetime(2022, 3, 4, 5, 6, 7, tzinfo=UTC),
        provenance=Provenance(session="long-gone", turn="3", writer="someone"),
        **_details(p),
    )


@check("XFER-01")
def export_holds_every_field(p: Probe) -> None:
    mine = p.in_project()
    own = [mine.write(title="Exported", scope=scope, **_details(p)) for scope in p.scopes]
    own.append(mine.submit(review=p.has("ratification", "safe_writes")).id)
    foreign = p.in_project().write(scope="project") if mine.caller and "project" in p.scopes else ""
    exported = mine.exported()
    expect(foreign not in ids(exported), "the export holds another project's record")
    for id in own:
        expect_equal(ids(exported).count(id), 1, f"the number of times that {id!r} is exported")
        expect_fields(by_id(exported)[id], stored_fields(mine.get(id)), "the export")


@check("XFER-02")
def import_keeps_every_field(p: Probe) -> None:
    given = _old_record(p)
    expect_equal(p.plant(replace(given, tokens=999, links=("false",))).imported, 1, "imported")
    twin = p.get(p.write(given.content))
    kept = core_fields(given) | _details(p) | {"tokens": twin.tokens}
    expect_fields(stored := p.get(given.id), kept, "Get after import")
    p.delete(given.id)
    p.plant(stored)
    expect_fields(p.get(given.id), stored_fields(stored), "Get after a second import")


@check("XFER-03")
def import_never_overwrites(p: Probe) -> None:
    first, new = _old_record(p), _old_record(p)
    p.plant(first)
    again = p.plant(first, new)
    expect_equal(
        (again.imported, again.skipped), (1, 1), "(imported, skipped) for one old, one new"
    )
    other = p.plant(replace(first, content="Something else."))
    expect_equal((other.imported, other.conflicts), (0, (first.id,)), "(imported, conflicts)")
    held = [r.content for r in p.listed(types=[first.type]) if r.id.startswith(first.id)]
    expect_equal(held, [first.content], "what is stored under that id and its suffixes")
