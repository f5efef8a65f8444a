"""The history extension."""

from collections.abc import Iterator
from contextlib import contextmanager

from memory_conformance._check import check
from memory_conformance._probe import Probe, core_fields, expect_fields, refused
from memory_conformance._signals import expect, expect_equal


@contextmanager
def _undoable_record(p: Probe) -> Iterator[str]:
    """Its changes outlive it, so the clean-up deletes its id even if the record is gone."""
    id = p.write("First.", title="First", undoable=True)
    try:
        yield id
    finally:
        p.own(id)


def _actions(p: Probe, record: str, **fields: str) -> list[str]:
    changes = p.call("list_changes", **fields).changes
    return [str(change.action) for change in changes if change.record_id == record]


@check("HIST-01")
def changes_are_listed_newest_first(p: Probe) -> None:
    mine = p.in_project()
    mine.scope = p.scopes[-1]
    with _undoable_record(mine) as id:
        mine.rewrite(id, "Second.", undoable=True)
        mine.delete(id, undoable=True)
        for fields in ({"id": id}, {}):
            expect_equal(
                _actions(mine, id, **fields), ["delete", "update", "record"], "the changes"
            )
        if mine.caller and mine.scope != "global":
            expect(not _actions(p.in_project(), id), "another project sees these changes")


@check("HIST-02")
def undo_walks_back(p: Probe) -> None:
    with _undoable_record(p) as id:
        first = p.get(id)
        p.rewrite(id, "Second.", title="Second", undoable=True)
        second = p.get(id)
        p.delete(id, undoable=True)
        for undone, record in (("delete", second), ("update", first)):
            expect_equal(p.call("undo", id=id).action, undone, "the action that was undone")
            wanted = core_fields(record, but=["updated_at"])
            expect_fields(p.get(id), wanted, f"Get after undoing the {undone}")
        p.call("undo", id=id)
        p.expect_gone(id, "undoing its Record")
    with refused("Undo for a record with no changes", "not_found"):
        p.call("undo", id=p.write())


@check("HIST-03")
def a_plain_delete_erases_the_history(p: Probe) -> None:
    for already_deleted in (False, True):
        with _undoable_record(p) as id:
            p.rewrite(id, "Second.", undoable=True)
            if already_deleted:
                p.delete(id, undoable=True)
            expect(p.delete(id).deleted, "a plain Delete answered deleted = false")
            expect_equal(_actions(p, id, id=id), [], "the changes left after a plain Delete")
            with refused("Undo after a plain Delete", "not_found"):
                p.call("undo", id=id)
            with refused("a Delete with nothing left to erase", "not_found"):
                p.delete(id)
