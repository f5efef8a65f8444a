"""The safe_writes extension."""

from functools import partial

from memory_conformance._check import check
from memory_conformance._probe import Probe, attempt, refused, together
from memory_conformance._signals import Refusal, Skip, expect, expect_equal
from memory_protocol.model import RecordStatus


@check("SAFE-01")
def the_version_follows_the_text(p: Probe) -> None:
    result = p.submit("First.", title="First")
    expect(result.version, "Record's result has no version")
    expect_equal(p.get(result.id).version, result.version, "the version in Get")
    id = p.settle(result)
    versions = [p.get(id).version]
    for content, title in (("Other.", "First"), ("Other.", "Other")):
        p.rewrite(id, content, title=title)
        versions.append(p.get(id).version)
        for _ in range(2):
            p.expect_stored({id: {"version": versions[-1]}})
    expect(len(set(versions)) == 3, f"three texts had the versions {versions}")


@check("SAFE-02")
def a_stale_version_is_aborted(p: Probe) -> None:
    id = p.write("First.")
    stale = p.get(id).version
    p.rewrite(id, "Second.", expected_version=stale)
    with refused("Update with a stale version", "ABORTED"):
        p.rewrite(id, "Third.", expected_version=stale)
    p.expect_stored({id: {"content": "Second."}})


@check("SAFE-02")
def one_of_many_racing_updates_wins(p: Probe) -> None:
    id = p.write()
    for round in range(4):
        update = partial(
            attempt, p.call, "update_record", id=id, expected_version=p.get(id).version
        )
        texts = [f"Writer {n} in round {round}." for n in range(6)]
        results = together(partial(update, content=text) for text in texts)
        won = {t: r for t, r in zip(texts, results, strict=True) if not isinstance(r, Refusal)}
        if any(result.status == RecordStatus.PENDING for result in won.values()):
            raise Skip("Updates are held for review, which leaves the version as it is")
        expect_equal(list(won), [p.get(id).content], "the list of Updates that succeeded")


@check("SAFE-03")
def a_repeated_key_stores_one_record(p: Probe) -> None:
    name = p.name()
    send = partial(p.submit, f"Sent more than once, {name}.", id=name)
    results = together([partial(send, idempotency_key=name)] * 6)
    results.append(send(idempotency_key=name))
    expect_equal({result.id for result in results}, {name}, "the ids for one idempotency key")
    stem = f"{name}-é{'k' * 80}"
    others = {send(idempotency_key=stem + end).id for end in ("a", "A")}
    expect(len(others - {name}) == 2, "another key stored no other record")
    stored = [record for record in p.listed(**p.nearby) if record.id.startswith(name)]
    expect_equal(len(stored), 3, "the number of records for three keys")


@check("SAFE-04")
def review_holds_a_write(p: Probe) -> None:
    id = p.write()
    for call, result in (
        ("Record", attempt(p.submit, review=True)),
        ("Update", attempt(p.call, "update_record", id=id, content="Proposed.", review=True)),
    ):
        if isinstance(result, Refusal):
            expect(not p.capabilities.ratification, f"{call} with review gave {result}")
        else:
            expect_equal(result.status, RecordStatus.PENDING, f"the status of a {call} with review")
