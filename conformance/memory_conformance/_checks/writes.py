"""Record, Update and Delete."""

import time

from memory_conformance._check import check
from memory_conformance._probe import Probe, core_fields, ids
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import UNDATED, MemoryRecord


def let_the_clock_move(record: MemoryRecord) -> None:
    """Wait until a new timestamp would differ, even from a clock that counts whole seconds."""
    time.sleep(0.02 if record.created_at.microsecond else 1.05)


@check("WRT-01")
def a_record_shows_in_the_next_call(p: Probe) -> None:
    # Each read comes straight after a write, and has been made before in case it is cached.
    p.listed(**p.nearby)
    p.recall(**p.nearby)
    name = p.name()
    p.find(name)
    result = p.submit("Just written.", id=name, title="Fresh")
    p.expect_stored({result.id: {"content": "Just written.", "status": result.status}})
    id = p.write()
    expect(id in ids(p.listed(**p.nearby)), f"List does not show {id!r} straight after Record")
    if p.expect_recalled([id], **p.nearby):
        p.expect_recalled([p.write()], **p.nearby)


@check("WRT-02")
def update_replaces_the_content(p: Probe) -> None:
    id = p.write("The first text, which is the longest of them all.", title="First")
    p.expect_stored({id: {}})
    # Shorter, then the same length, then the same again.
    for text in ("Second text.", "Third texts.", "Third texts."):
        expect_equal(p.rewrite(id, text, title=text), id, "the id after Update")
        p.expect_stored({id: {"content": text}})
    p.expect_recalled([id], **p.nearby)
    shown = [r.id for r in p.listed(**p.nearby) if r.id.startswith(id)]
    expect_equal(shown, [id], "what List shows of the updated record")


@check("WRT-03")
def update_keeps_clears_or_replaces_the_title(p: Probe) -> None:
    id = p.write(title="First")
    steps = [(None, "First"), ("Second", "Second"), (None, "Second"), ("", ""), (None, "")]
    for n, (given, wanted) in enumerate(steps):
        p.rewrite(id, f"Text {n}.", title=given)
        p.expect_stored({id: {"title": wanted}})
    p.rewrite(id, f"Text {n}.", title="Only the title changes")
    p.expect_stored({id: {"title": "Only the title changes"}})


@check("WRT-04")
def a_deleted_record_is_gone(p: Probe) -> None:
    for revise in (False, True):
        id = p.write()
        if revise:
            p.rewrite(id, "Revised before it goes.")
        p.expect_stored({id: {}})
        expect(p.delete(id).deleted, "Delete answered deleted = false")
        p.expect_gone(id, "Delete")
    id = p.submit().id
    p.delete(id)
    p.expect_gone(id, "Delete")


@check("WRT-04")
def a_reused_id_inherits_nothing(p: Probe) -> None:
    name = p.write(f"The old one, with [[{p.name()}]].", title="Old", type=p.types[-1])
    p.get(name)
    p.delete(name)
    id = p.write("The new one.", id=name, type=p.types[0], scope=p.scopes[-1])
    fresh = {"content": "The new one.", "type": p.types[0], "scope": p.scopes[-1], "links": ()}
    p.expect_stored({id: fresh}, types=[p.types[0]])
    expect(p.get(id).title != "Old", "the new record has the title of the deleted one")


@check("WRT-05")
def created_at_and_provenance_never_change(p: Probe) -> None:
    result = p.submit()
    first = p.get(result.id)
    expect(first.created_at > UNDATED, "created_at is not set")
    fixed = {first.id: {"created_at": first.created_at, "provenance": first.provenance}}
    let_the_clock_move(first)
    p.settle(result)
    p.expect_stored(fixed)
    for title in (None, "A new title"):
        p.rewrite(first.id, f"Revised, with the title {title}.", title=title)
        time.sleep(0.005)
        p.expect_stored(fixed)


@check("WRT-06")
def update_moves_updated_at(p: Probe) -> None:
    first = p.get(p.write())
    expect(first.updated_at >= first.created_at, "updated_at is unset, or before created_at")
    let_the_clock_move(first)
    witness = p.get(p.write())
    if witness.created_at <= first.updated_at:
        raise Skip("the provider's clock did not move")
    p.rewrite(first.id, "Revised.")
    after = p.get(first.id).updated_at
    expect(after > first.updated_at, f"Update took updated_at from {first.updated_at} to {after}")


@check("WRT-07")
def a_write_changes_no_other_record(p: Probe) -> None:
    # Neighbours in every way: an id that extends its id, an id that it extends, the same text.
    stem, alike = p.name(), {"content": "The same text.", "title": "The same title"}
    others = [p.write(id=name, **alike) for name in (stem, f"{stem}-a-2", f"{stem}-ab")]
    before = {id: core_fields(p.get(id)) for id in others}
    id = p.write(id=f"{stem}-a", **alike)
    p.rewrite(id, "Revised.", title="Revised")
    p.expect_stored(before)
    p.delete(id)
    p.expect_stored(before)


@check("WRT-07")
def a_read_changes_no_record(p: Probe) -> None:
    before = p.get(p.write("Long enough that a small budget can't hold it. " * 5))
    let_the_clock_move(before)
    for _ in range(2):
        p.expect_stored({before.id: core_fields(before)})
