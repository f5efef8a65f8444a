"""Writers that race."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.ratification import draft
from memory_conformance._probe import Probe, attempt, together
from memory_conformance._signals import Refusal, Skip, expect, expect_equal
from memory_protocol.model import RecordStatus

_WRITERS = 8
_ROUNDS = 6


@check("CON-01")
def racing_records_are_all_kept(p: Probe) -> None:
    for round in range(_ROUNDS):
        name = p.name()
        # The same suggestion; then the same derived id; then an id each.
        naming = [{"id": name}, {"id": "", "title": name}, {}][max(0, round - _ROUNDS + 3)]
        texts = [f"Writer {n} of {name}." for n in range(_WRITERS)]
        ids = together(partial(p.write, text, **naming) for text in texts)
        id, times = Counter(ids).most_common(1)[0]
        expect(times == 1, f"{times} concurrent Records were all given the id {id!r}")
        p.expect_stored({id: {"content": text} for id, text in zip(ids, texts, strict=True)})
        together(partial(p.delete, id) for id in ids)


def racing(p: Probe, operation: str, *lost: str, **fields: Any) -> Any:
    """The call's result, or None if it lost the race."""
    result = attempt(p.call, operation, **fields)
    if isinstance(result, Refusal):
        expect(result.code in ("ABORTED", *lost), f"a concurrent {operation} gave {result}")
        return None
    return result


def _update(p: Probe, id: str, label: str, *lost: str) -> bool:
    """Whether the Update was acknowledged. A writer that loses the race may be told so."""
    return bool(racing(p, "update_record", *lost, id=id, content=label * 20, title=label))


def _expect_one_write(p: Probe, id: str) -> str:
    record = p.get(id)
    whole = record.content == record.title * 20
    expect(whole, f"{id!r} has the title {record.title!r} with the content of another write")
    return record.title


@check("CON-02")
def racing_updates_leave_one_whole(p: Probe) -> None:
    id = p.write("start" * 20, title="start")

    def read() -> bool:
        return all(_expect_one_write(p, id) for _ in range(4))

    for round in range(3):
        labels = [f"{round}{'abcdef'[n] * (n + 1)}" for n in range(6)]
        updates = [partial(_update, p, id, label) for label in labels]
        won = together([*updates, partial(read), partial(read)])
        if p.capabilities.ratification:
            attempt(p.call, "approve_record", id=id)
        winners = [label for label, ok in zip(labels, won, strict=False) if ok]
        title = _expect_one_write(p, id)
        expect(title in winners, f"Updates to {winners} succeeded, yet the title is {title!r}")
        p.expect_stored({id: {"title": title, "content": title * 20}})


@check("CON-02")
def racing_updates_of_different_records_are_all_kept(p: Probe) -> None:
    ids = [p.write() for _ in range(_WRITERS)]
    for round in range(2):
        texts = {id: f"Round {round} of {id}." for id in ids}
        together(partial(p.rewrite, id, text) for id, text in texts.items())
        p.expect_stored({id: {"content": text} for id, text in texts.items()})


@check("CON-02")
def an_update_never_undoes_a_delete(p: Probe) -> None:
    for _ in range(_ROUNDS):
        id = p.write()
        updates = [partial(_update, p, id, label, "NOT_FOUND") for label in "abcd"]
        delete = partial(racing, p, "delete_record", id=id)
        if together([*updates[:2], delete, *updates[2:]])[2]:
            expect(p.find(id) is None, f"{id!r} is back after a Delete that raced with Updates")


@check("CON-02")
def an_update_never_writes_back_an_old_title(p: Probe) -> None:
    id = p.write(title="Start")
    update = partial(racing, p, "update_record", id=id)
    for round in range(_WRITERS):
        updates = [partial(update, content=f"Writer {n}.") for n in range(_WRITERS // 2)]
        # The titled one starts from each place in turn; in any order its title is the last given.
        place, title = round % len(updates), f"Round {round}"
        updates[place] = partial(update, content="Titled.", title=title)
        results = together(updates)
        if any(result and result.status == RecordStatus.PENDING for result in results):
            raise Skip("the provider does not apply an Update until it is approved")
        if results[place]:
            expect_equal(p.get(id).title, title, "the title, after racing Updates that gave none,")


@check("CON-02")
def an_approval_never_writes_back_old_content(p: Probe) -> None:
    for round in range(_ROUNDS):
        id = draft(p).id
        approve = partial(attempt, p.call, "approve_record", id=id)
        calls: list[Callable[[], Any]] = [approve, approve]
        calls.insert(round % 3, partial(racing, p, "update_record", id=id, content="Revised."))
        if together(calls)[round % 3]:
            approve()
            expect_equal(p.get(id).content, "Revised.", "content, after a race with Approve,")


@check("CON-02")
def only_one_of_racing_deletes_succeeds(p: Probe) -> None:
    for _ in range(_ROUNDS):
        delete = partial(racing, p, "delete_record", "NOT_FOUND", id=p.write())
        deleted = sum(bool(result and result.deleted) for result in together([delete] * 4))
        expect(deleted <= 1, f"{deleted} concurrent Deletes of one record all succeeded")
