"""Writers that race."""

from collections import Counter
from functools import partial

from memory_conformance._check import check
from memory_conformance._probe import Probe, attempt, together
from memory_conformance._signals import Refusal, expect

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


def _update(p: Probe, id: str, label: str, *lost: str) -> bool:
    """Whether the Update was acknowledged. A writer that loses the race may be told so."""
    result = attempt(p.call, "update_record", id=id, content=label * 20, title=label)
    if isinstance(result, Refusal):
        expect(result.code in ("ABORTED", *lost), f"a concurrent Update gave {result}")
    return not isinstance(result, Refusal)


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
    def delete(id: str) -> bool:
        result = attempt(p.delete, id)
        if isinstance(result, Refusal):
            expect(result.code == "ABORTED", f"a Delete that raced with Updates gave {result}")
        return not isinstance(result, Refusal)

    for _ in range(_ROUNDS):
        id = p.write()
        updates = [partial(_update, p, id, label, "NOT_FOUND") for label in "abcd"]
        deleted = together([*updates[:2], partial(delete, id), *updates[2:]])[2]
        if deleted:
            expect(p.find(id) is None, f"{id!r} is back after a Delete that raced with Updates")
