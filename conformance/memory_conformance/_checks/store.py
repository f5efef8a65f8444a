"""A `Store` itself, where the suite has it in process. One trial serves all of its methods."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from weakref import WeakKeyDictionary

from memory_conformance._check import check
from memory_conformance._probe import Probe, together
from memory_conformance._session import Session
from memory_conformance._signals import CannotRun, Skip, Violation, expect, expect_equal
from memory_conformance._store.calls import BATCHES, WRITES, Call, overrides
from memory_conformance._store.entries import NAMESPACES, NOW, SIDE_KINDS, Dice, entry_of
from memory_conformance._store.judges import JUDGES, expect_entry
from memory_conformance._store.plan import plan
from memory_conformance._store.questions import Asker
from memory_conformance._store.shrink import shrunk
from memory_conformance._store.trial import Fault, Pair, scratch, trial
from memory_protocol.model import Policy
from memory_protocol.store import RECORD, Entry, Selection, State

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


def _needs_one_of(p: Probe, *methods: str) -> None:
    if all(reasons := [_why_not_compared(p.session, method) for method in methods]):
        raise Skip(reasons[0])


def _compared_reads(session: Session) -> list[str]:
    return [method for method in JUDGES if not _why_not_compared(session, method)]


def _expect_plain(p: Probe, *methods: str) -> None:
    _needs_one_of(p, *methods)
    session = p.session
    if session not in _FAULTS:
        _FAULTS[session] = trial(session, plan(session.seed), _compared_reads(session))
    faults = _FAULTS[session]
    for method in filter(faults.__contains__, methods):
        fault = shrunk(session, faults[method])
        p.steps[:] = fault.calls
        where = " in a second store on the same data" if fault.calls[-1].reopened else ""
        raise Violation(f"{method} is wrong{where}: {fault.message}")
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


def _rivals(pair: Pair, seed: int) -> list[Entry]:
    """Entries for one address."""
    dice = Dice(seed)
    pair.written.add((pair.stem, RECORD, "a"))
    return [entry_of(dice.record("a"), pair.stem, Policy()) for _ in range(_RACERS + 1)]


@contextmanager
def _racing(p: Probe) -> Iterator[tuple[Pair, list[Entry]]]:
    """Threads take turns often, or a race in pure Python never shows."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with scratch(p.session) as pair:
            yield pair, _rivals(pair, p.session.seed)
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
                found = found if isinstance(found, list) else [found] * bool(found)
                expect(len(found) == 1, f"{call.method} misses or repeats what is being replaced")
                if call.method != "cards":
                    _expect_whole(found[0], rivals, call.method)

        reads = [Call("get", rivals[0][:3]), *(Call(m, (everything,)) for m in ("scan", "cards"))]
        together([partial(write), *(partial(read, call) for call in reads)])


def _expect_whole(found: Entry, rivals: list[Entry], method: str) -> None:
    try:
        expect_entry(found, next((one for one in rivals if one.version == found.version), None))
    except (Violation, ValueError) as error:
        raise Violation(f"{method} gives half of a write: {error}") from None


def _expect_all_plain(p: Probe, pair: Pair, after: str) -> None:
    reads = _compared_reads(p.session)
    for call in Asker(p.session.seed).broad_questions():
        try:
            if call.method in reads:
                pair.compare(call.under(pair.stem))
        except Violation as violation:
            pair.is_faulty = True
            raise Violation(f"after {after}, {call.method} is wrong: {violation}") from None


@check("STORE-10")
def erase_namespace_and_scrub(p: Probe) -> None:
    _needs_one_of(p, "erase_namespace", "scrub")
    with scratch(p.session) as pair:
        first = next(c for c in plan(p.session.seed) if c.method == "insert_many" and c.entries)
        pair.compare(first.under(pair.stem))
        namespace, kinds = pair.stem + NAMESPACES[0], (RECORD, *SIDE_KINDS)
        pair.ask(Call("scrub", (namespace,)))
        _expect_all_plain(p, pair, "scrub")
        pair.ask(Call("erase_namespace", (namespace, kinds)))
        pair.plain.erase_namespace(namespace, kinds)
        _expect_all_plain(p, pair, "erase_namespace")


@check("STORE-11")
def restore(p: Probe) -> None:
    _needs_one_of(p, "restore")
    with scratch(p.session) as pair:
        first, second = _rivals(pair, p.session.seed)[:2]
        pair.compare(Call("insert", (first,)))
        keepsake = pair.ask(Call("keepsake", (first,)))
        pair.compare(Call("replace", (second, first.version)))
        for version in (None, first.version, second.version):
            pair.compare(Call("restore", (first, version, keepsake)))
        pair.compare(Call("remove", (first,)))
        for version in (first.version, None):
            pair.compare(Call("restore", (first, version, keepsake)))


@check("STORE-12")
def expiry_is_honoured_or_ignored(p: Probe) -> None:
    dice, now = Dice(p.session.seed), NOW.timestamp()
    ends = {"past": NOW - timedelta(1), "now": NOW, "soon": NOW + timedelta(1), "never": None}
    records = (dice.record(key, content="kiln", expires_at=end) for key, end in ends.items())
    with scratch(p.session) as pair:
        entries = [entry_of(record, pair.stem, Policy()) for record in records]
        pair.written.update(entry[:3] for entry in entries)
        pair.ask(Call("insert_many", (entries,)))
        audiences = tuple({entry.card.audience for entry in entries if entry.card})
        live = Selection(pair.stem, audiences=audiences, states=tuple(State), limit=9, live_at=now)
        answers = {
            "scan": pair.ask(Call("scan", (live,))),
            "cards": pair.ask(Call("cards", (live,))),
            "heaviest": pair.ask(Call("heaviest", (live, now))),
            "search_text": pair.ask(Call("search_text", (live, {"kiln": 1.0})))[0],
        }
    for method, answer in answers.items():
        keys = {item.key for item in answer}
        is_right = keys in ({"soon", "never"}, set(ends))
        expect(is_right, f"of records that expire {', '.join(ends)}, {method} gives {sorted(keys)}")
