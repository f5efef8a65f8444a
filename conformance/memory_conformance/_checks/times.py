"""The time extension: Put, versions, Recall as of an earlier time, and expiry."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks._cognition import scratch
from memory_conformance._checks.concurrency import racing
from memory_conformance._checks.whole_records import full_record
from memory_conformance._checks.writes import let_the_clock_move
from memory_conformance._probe import BAD_ARGUMENT, Probe, core_fields, ids, refused, together
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import NEVER, RecordResult


def _put(p: Probe, id: str, content: str, **fields: Any) -> RecordResult:
    result: RecordResult = p.call(
        "put", id=id, content=content, **{"type": p.type, "scope": p.scope, **fields}
    )
    return result


@check("TIME-01")
def put_creates_and_then_replaces(p: Probe) -> None:
    name = p.name()
    expect_equal(p.settle(_put(p, name, "First.", title="First")), name, "the id of a new record")
    first = p.get(name)
    expect_equal(p.settle(_put(p, name, "Second.")), name, "the id after a second Put")
    p.expect_stored({name: {"content": "Second.", "title": "", "created_at": first.created_at}})
    wrong: list[dict[str, Any]] = [{"id": ""}]
    wrong += [{"type": type} for type in p.types if type != p.type][:1]
    wrong += [{"scope": scope} for scope in p.scopes if scope != p.scope][:1]
    for fields in wrong:
        with refused(f"Put with {fields}", *BAD_ARGUMENT):
            _put(p, **{"id": name, "content": "Third.", **fields})
    p.expect_stored({name: {"content": "Second."}})


@check("TIME-01")
def put_clears_all_text_that_is_not_given(p: Probe) -> None:
    id = full_record(p).id
    p.settle(_put(p, id, "Only this."))
    cleared: dict[str, Any] = {"summary": "", "tags": (), "payload": "", "metadata": {}}
    p.expect_stored({id: cleared | {"expires_at": None}})


@check("TIME-01")
def racing_puts_leave_one_record(p: Probe) -> None:
    for _ in range(3):
        name, texts = p.name(), [f"Writer {n}." for n in range(4)]
        put = partial(racing, p, "put", id=name, type=p.type, scope=p.scope)
        results = filter(None, together(partial(put, content=text) for text in texts))
        expect_equal({result.id for result in results}, {name}, "the ids of concurrent Puts")
        expect(p.get(name).content in texts, "the record holds the text of no Put")


@check("TIME-01")
def put_spares_a_record_that_the_caller_cannot_see(p: Probe) -> None:
    p.needs("caller")
    p.needs_scope("project")
    owner, other = p.in_project(), p.in_project()
    theirs = owner.get(owner.write(scope="project"))
    given = {other.settle(_put(other, theirs.id, text, scope="project")) for text in ("1.", "2.")}
    owner.expect_stored({theirs.id: core_fields(theirs)}, scopes=["project"])
    expect(len(given) == 1, f"two Puts of one name gave the ids {sorted(given)}")


def _versions(p: Probe, id: str) -> list[str]:
    return [v.content for page in p.pages("list_versions", id=id) for v in page.versions]


@check("TIME-02")
def versions_come_newest_first(p: Probe) -> None:
    id = p.write("Only.")
    expect_equal(_versions(p, id), ["Only."], "the versions of a new record")
    p.delete(id)
    for unknown in (id, p.name()):
        with refused("ListVersions of a deleted or unknown id", "not_found"):
            _versions(p, unknown)
    p.needs("history")
    mine = p.in_project()
    id, texts = mine.write("Text 0.", scope=p.scopes[-1]), [f"Text {n}." for n in range(12)]
    for text in texts[1:]:
        mine.rewrite(id, text, undoable=True)
    if p.has("ratification", "safe_writes"):
        mine.call("update_record", id=id, content="Proposed.", review=True, undoable=True)
    expect_equal(_versions(mine, id), texts[::-1], "the versions")
    if mine.caller and p.scopes[-1] != "global":
        with refused("ListVersions by another project", "not_found"):
            _versions(p.in_project(), id)


def _moment(p: Probe) -> datetime:
    """By the provider's clock, after every write so far and before the next."""
    let_the_clock_move(p.get(p.write()))
    witness = p.get(p.write())
    let_the_clock_move(witness)
    return witness.created_at


@check("TIME-03")
def as_of_gives_what_was_held_then(p: Probe) -> None:
    p.needs("history")
    kept, lost, deleted, erased = (p.write(f"Early {n}.") for n in range(4))
    then = _moment(p)
    p.rewrite(kept, "Later.", undoable=True)
    p.rewrite(lost, "Later.")
    p.delete(deleted, undoable=True)
    p.own(deleted)
    p.rewrite(erased, "Later.", undoable=True)
    p.delete(erased)
    late = p.write("Later.")
    found = {record.id: record.content for record in p.recall(as_of=then, **p.nearby).records}
    for id in (kept, lost, late):
        expect(found.get(id) != "Later.", f"Recall as of an earlier time has later text of {id!r}")
    expect(erased not in found, "Recall as of an earlier time returns a record that was erased")
    if p.scope != "global" or not p.store_is_small():
        raise Skip("the store holds more than 20 records, or no global ones")
    for id, text in ((kept, "Early 0."), (deleted, "Early 2.")):
        expect_equal(found.get(id), text, f"as of an earlier time, the content of {id!r}")
    expect(deleted not in p.recalled(**p.nearby), "Recall as of now returns a deleted record")


@check("TIME-03")
def as_of_undoes_a_later_supersession_and_expiry(p: Probe) -> None:
    p.needs("cognition")
    old = p.write()
    then = _moment(p)
    p.write(supersedes=old)
    found = [record for record in p.recall(as_of=then, **p.nearby).records if record.id == old]
    expect(not any(r.superseded_by for r in found), "a record was superseded before its time")
    brief = p.get(p.write(expires_at=then + timedelta(days=2)))
    for days, is_due in ((1, True), (2, False)):
        at = then + timedelta(days)
        if is_due:
            p.expect_recalled([brief.id], as_of=at, **p.nearby)
        else:
            expect(brief.id not in p.recalled(as_of=at, **p.nearby), "expiry is not judged as_of")


@check("TIME-04")
def an_expired_record_leaves_recall(p: Probe) -> None:
    word, now = p.word(), p.get(p.write()).created_at
    past, future = now - timedelta(seconds=1), now + timedelta(hours=1)
    pinned = {"pinned": True} if p.has("cognition") else {}
    expired, live = (p.write(f"About {word}.", expires_at=at, **pinned) for at in (past, future))
    p.write(f"See [[{expired}]] on {word}.")
    p.rewrite(expired, f"Still about {word}.")
    p.expect_stored({expired: {"expires_at": past}, live: {"expires_at": future}})
    p.expect_recalled([live], **p.nearby)
    asked = [p.nearby, *[{"query": word}] * p.takes_a_query]
    for fields in asked:
        for room in (None, 1):
            result = p.recall(room, **fields)
            named = [*ids(result.records), *(item.id for item in result.left_out)]
            expect(expired not in named, "Recall names an expired record")
    if p.has("context"):
        text = p.call("context", query=word, token_budget=2000).text
        expect("Still about" not in text, "Context shows an expired record")
    p.rewrite(expired, "Back in force.", expires_at=NEVER)
    p.expect_stored({expired: {"expires_at": None}})
    p.expect_recalled([expired], **p.nearby)


@check("TIME-05")
def purge_deletes_what_has_expired(p: Probe) -> None:
    p.needs("cognition")
    with scratch(p) as s:
        expired, live = (s.aged(9, expires_at=s.now + timedelta(days)) for days in (-1, 1))
        foreign = s.stranger().aged(9, expires_at=s.now - timedelta(1))
        expect_equal(s.call("purge").count, 1, "the number purged")
        left = s.everything().keys() & {expired, live, foreign}
        expect_equal(left, {live, foreign}, "what Purge left")
