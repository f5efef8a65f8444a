"""A `Store` itself, where the suite has it in process. One trial serves all of its methods."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from weakref import WeakKeyDictionary

from memory_conformance._check import check
from memory_conformance._probe import Probe, together
from memory_conformance._session import Session
from memory_conformance._signals import CannotRun, Skip, Violation, expect, expect_equal
from memory_conformance._store.calls import BATCHES, WRITES, Call, overrides
from memory_conformance._store.entries import Dice, entry_of
from memory_conformance._store.judges import JUDGES
from memory_conformance._store.plan import plan
from memory_conformance._store.shrink import shrunk
from memory_conformance._store.trial import Fault, Pair, scratch, trial
from memory_protocol.model import Policy
from memory_protocol.store import Entry, Selection

_FAULTS: WeakKeyDictionary[Session, dict[str, Fault]] = WeakKeyDictionary()
_RACERS, _RACES = 4, 6


def _why_not_compared(session: Session, method: str) -> str:
    assert session.store is not None
    is_asked_for = method == "search_vectors" and session.semantic
    if method == "search_vectors" and not (find_spec("numpy") and find_spec("simsimd")):
        if is_asked_for:
            raise CannotRun('--semantic needs the semantic extra: pip install ".[semantic]"')
        return "comparing vectors needs the semantic extra"
    return "" if is_asked_for or overrides(session.store, method) else f"{method} is inherited"


def _expect_plain(p: Probe, *methods: str) -> None:
    session = p.session
    reasons = [_why_not_compared(session, method) for method in methods]
    if session not in _FAULTS:
        reads = [method for method in JUDGES if not _why_not_compared(session, method)]
        _FAULTS[session] = trial(session, plan(session.seed), reads)
    faults = _FAULTS[session]
    for method in filter(faults.__contains__, methods):
        fault = shrunk(session, faults[method])
        p.steps[:] = fault.calls
        raise Violation(f"{method} is wrong: {fault.message}")
    if all(reasons):
        raise Skip(reasons[0])
    if broken := faults.keys() & WRITES:
        raise Skip(f"the comparison ended early, as {broken.pop()} is wrong")


@check("STORE-01")
def single_writes_and_get(p: Probe) -> None:
    _expect_plain(p, "insert", "replace", "remove", "get")


@check("STORE-03")
def batches(p: Probe) -> None:
    _expect_plain(p, *BATCHES)


@check("STORE-04")
def scan(p: Probe) -> None:
    _expect_plain(p, "scan")


@check("STORE-05")
def cards_and_count(p: Probe) -> None:
    _expect_plain(p, "cards", "count")


@check("STORE-06")
def search_text(p: Probe) -> None:
    _expect_plain(p, "search_text")


@check("STORE-07")
def search_vectors(p: Probe) -> None:
    _expect_plain(p, "search_vectors")


@check("STORE-08")
def heaviest(p: Probe) -> None:
    _expect_plain(p, "heaviest")


@check("STORE-09")
def around(p: Probe) -> None:
    _expect_plain(p, "around")


@contextmanager
def _racing(p: Probe) -> Iterator[tuple[Pair, list[Entry]]]:
    """Rivals for one address. Threads take turns often, or a race in pure Python never shows."""
    dice, interval = Dice(p.session.seed), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with scratch(p.session) as pair:
            rivals = [entry_of(dice.record("a"), pair.stem, Policy()) for _ in range(_RACERS + 1)]
            pair.written.add(rivals[0][:3])
            yield pair, rivals
    finally:
        sys.setswitchinterval(interval)


def _winner(pair: Pair, method: str, rivals: list[Entry], *version: str) -> Entry:
    def wins(entry: Entry) -> bool:
        if method not in BATCHES:
            return bool(pair.ask(Call(method, (entry, *version))))
        return bool(pair.ask(Call(method, ([(entry, *version) if version else entry],)))[0])

    won = together(partial(wins, entry) for entry in rivals)
    expect_equal(sum(won), 1, f"of concurrent calls of {method} on one entry, the number that act")
    return rivals[won.index(True)]


@check("STORE-02")
def one_of_racing_writes_acts(p: Probe) -> None:
    with _racing(p) as (pair, rivals):
        for suffix in ("", "_many") * _RACES:
            first = _winner(pair, f"insert{suffix}", rivals)
            others = [entry for entry in rivals if entry is not first]
            second = _winner(pair, f"replace{suffix}", others, first.version)
            held = pair.ask(Call("get", second[:3]))
            expect(held and held.version == second.version, f"replace{suffix} kept a loser's entry")
            _winner(pair, f"remove{suffix}", [second] * _RACERS)


@check("STORE-02")
def a_reader_never_sees_half_a_write(p: Probe) -> None:
    with _racing(p) as (pair, rivals):
        pair.ask(Call("insert", (rivals[0],)))
        everything = Selection(pair.stem)

        def write() -> None:
            for old, new in zip(rivals * _RACES, (rivals * (_RACES + 1))[1:], strict=False):
                pair.ask(Call("replace", (new, old.version)))

        def read(call: Call) -> None:
            for _ in range(len(rivals) * _RACES):
                found = pair.ask(call)
                is_one = len(found) == 1 if isinstance(found, list) else found
                expect(is_one, f"{call.method} misses or repeats an entry while it is replaced")

        reads = [Call("get", rivals[0][:3]), *(Call(m, (everything,)) for m in ("scan", "cards"))]
        together([partial(write), *(partial(read, call) for call in reads)])
