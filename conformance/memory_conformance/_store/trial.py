"""Makes the same calls on the store under test and on the plain one, and notes where they part."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

from memory_conformance._session import Session
from memory_conformance._signals import CannotRun, Refusal, Violation, expect_equal, shown
from memory_conformance._store.calls import BATCHES, WRITES, Call, PlainStore, overrides
from memory_conformance._store.judges import JUDGES
from memory_conformance._targets import Direct
from memory_protocol.store import Selection, Store

_ENTRIES_A_TIMEOUT = 50
_READ_BACK = 16


class Fault(NamedTuple):
    message: str
    calls: Sequence[Call]
    """Up to the one that went wrong."""


def trial(session: Session, calls: Sequence[Call], reads: Collection[str]) -> dict[str, Fault]:
    """The first fault of each method. One in a write ends it, as the two stores then differ."""
    faults: dict[str, Fault] = {}
    with scratch(session) as pair:
        for position, call in enumerate(calls):
            if call.method in faults or call.method not in (*WRITES, *reads):
                continue
            try:
                pair.compare(call.under(pair.stem))
            except (Violation, Refusal) as error:
                pair.is_faulty = True
                raised = f"it raised {error.message}" if isinstance(error, Refusal) else error
                message = str(raised).replace(pair.stem, "")
                faults[_at_fault(pair.store, call.method)] = Fault(message, calls[: position + 1])
                if call.method in WRITES:
                    break
    return faults


def _at_fault(store: Store, method: str) -> str:
    """An inherited batch is only as right as the single write."""
    return method if overrides(store, method) else method.removesuffix("_many")


@contextmanager
def scratch(session: Session) -> Iterator["Pair"]:
    """Namespaces that were never used, since a faulty index may remember. They are left empty."""
    with ExitStack() as stack:
        pair = Pair(session, stack)
        stack.callback(pair.clean_up)
        yield pair


class Pair:
    """The store under test, and the plain one."""

    def __init__(self, session: Session, stack: ExitStack) -> None:
        assert isinstance(session.connection, Direct)
        assert session.store is not None
        self.stem = f"memp-{session.mark}-{next(session.serials)}"
        self.store, self.plain = session.store, PlainStore()
        self.written: set[tuple[str, str, str]] = set()
        self.is_faulty = False
        self._session, self.run, self._stack = session, session.connection.run, stack

    def compare(self, call: Call) -> None:
        if call.method in WRITES:
            self._compare_write(call)
        elif not call.reopened or self._session.target.durable:
            self._compare_read(call)

    def ask(self, call: Call) -> Any:
        store = self._reopened if call.reopened else self.store
        is_batch = call.method in BATCHES

        def answer() -> Any:
            if call.reopened:
                store.refresh(call.arguments[0].namespace)
            result = getattr(store, call.method)(*call.arguments)
            return list(result) if is_batch or call.method == "scan" else result

        patience = 1 + len(call.arguments[0]) // _ENTRIES_A_TIMEOUT if is_batch else 1
        return self.run(call.method, answer, patience)

    def clean_up(self) -> None:
        with suppress(Refusal, CannotRun):
            for namespace, kind in {address[:2] for address in self.written}:
                held = self.ask(Call("scan", (Selection(namespace, kind),)))
                # A faulty scan may give someone's real entries.
                self.ask(Call("remove_many", ([e for e in held if e[:3] in self.written],)))
        with suppress(Refusal, CannotRun):
            if self.is_faulty:  # The methods above may be the wrong ones.
                patience = 1 + len(self.written) // _ENTRIES_A_TIMEOUT
                self.run("remove", self._remove_singly, patience)

    def _remove_singly(self) -> None:
        for address in self.written:
            if (entry := self.store.get(*address)) and entry[:3] == address:
                self.store.remove(entry)

    @cached_property
    def _reopened(self) -> Store:
        connection = self._session.target.connect(self._session.connection.timeout)
        self._stack.callback(connection.close)
        assert connection.store is not None
        return connection.store

    def _compare_write(self, call: Call) -> None:
        entries = call.entries
        self.written |= {entry[:3] for entry in entries}
        wanted = getattr(self.plain, call.method)(*call.arguments)
        found = self.ask(call)
        if call.method not in BATCHES:
            found, wanted = [found], [wanted]
        expect_equal(len(found), len(wanted), "the number of answers")
        for entry, did, should in zip(entries, found, wanted, strict=True):
            if did is None or bool(did) != should:
                raise Violation(f"for {shown(entry.key)} it answers {did}; expected {should}")
        for entry in entries[:: 1 + len(entries) // _READ_BACK] + entries[-1:]:
            try:
                self._compare_read(Call("get", entry[:3]))
            except Violation as violation:
                raise Violation(f"in the next get of {shown(entry.key)}, {violation}") from None

    def _compare_read(self, call: Call) -> None:
        if call.method == "around":  # The SDK asks only about cards that it has just been given.
            selection, cards, reach = call.arguments
            held = self.plain.cards(
                selection._replace(keys=tuple(c.key for c in cards), limit=None)
            )
            call = call._replace(arguments=(selection, [c for c in cards if c in held], reach))
        found = self.ask(call)
        try:
            JUDGES[call.method](found, self.plain, *call.arguments)
        except (AttributeError, TypeError, ValueError) as error:
            raise Violation(f"its answer has the wrong form: {error}") from None
