"""Makes a check's calls, notes them for its script, and removes what they stored."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone
from functools import cache, partial
from typing import Any, Literal, Self, get_type_hints

from memory_conformance import _invariants
from memory_conformance._script import Step, script, summary
from memory_conformance._session import Breach, Session
from memory_conformance._signals import CannotRun, Refusal, Skip, Violation, expect
from memory_conformance._targets import WireConnection
from memory_protocol import MemoryProvider, model

_RETRY_PAUSES = (0.05, 0.2, 0.5, 1.0)
_MAX_BARREN_PAGES = 1000
_ZONE = timezone(-timedelta(hours=9, minutes=30))

_Fate = Literal["removed", "missing", "kept"]


@dataclass
class _Ledger:
    steps: list[object] = field(default_factory=list)
    owned: dict[tuple[str, str], "Client"] = field(default_factory=dict)
    """By namespace and id: a client that can delete the record."""
    namespaces: set[str] = field(default_factory=set)


class Client:
    """Views made by `acting` share one ledger."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.caller: model.Caller | None = None
        self.namespace = model.DEFAULT_NAMESPACE
        self.extended = False
        self._ledger = _Ledger()

    @property
    def steps(self) -> list[object]:
        return self._ledger.steps

    @property
    def over_wire(self) -> bool:
        return isinstance(self.session.connection, WireConnection)

    def acting(self, **changes: Any) -> Self:
        """This client with another `caller`, `namespace`, `session` or `extended`."""
        view = copy.copy(self)
        vars(view).update(changes)
        return view

    def call(self, operation: str, /, **fields: Any) -> Any:
        """Call a `MemoryProvider` method, with a request made of `fields`."""
        request_type, result_type = _signature(operation)
        fields = {name: _zoned(value) for name, value in fields.items()}
        request = request_type(caller=self.caller, namespace=self.namespace, **fields)
        send = partial(self.session.connection.call, operation, request, self.extended)
        result = self._send(Step(operation, request), send)
        if not isinstance(result, result_type):
            given, wanted = type(result).__name__, result_type.__name__
            raise Violation(f"{operation} gave a {given}, not a {wanted}")
        self._note(_invariants.of_result(self.session, request, result))
        if operation in ("record", "put"):
            self.own(result.id)
        elif operation == "delete_record":
            self._ledger.owned.pop((self.namespace, request.id), None)
        return result

    def raw(self, rpc: str, /, **fields: Any) -> Any:
        """Send a core message that no well-behaved client would."""
        connection = self.session.connection
        if not isinstance(connection, WireConnection):
            raise Skip("only a gRPC message can carry this")
        response = self._send(Step(rpc, fields), partial(connection.send, rpc, fields))
        if rpc == "Record":
            self.own(response.result.id)
        return response

    def own(self, id: str) -> None:
        """Have a record deleted when the check ends."""
        is_resident = id in (self.session.residents or ())
        if is_resident and self.namespace == model.DEFAULT_NAMESPACE:
            raise Violation(f"a new record got the id {id!r}, which another record already had")
        self._ledger.owned[self.namespace, id] = self

    def pages(self, operation: str = "list_records", /, **fields: Any) -> Iterator[Any]:
        """Every page of a paged call."""
        seen: set[str] = set()
        tokens: set[str] = set()
        token, barren = "", 0
        while True:
            page = self.call(operation, page_token=token, **fields)
            yield page
            if not (token := page.next_page_token):
                return
            expect(token not in tokens, "the pages never end: a page token came twice")
            news = {record.id for record in getattr(page, "records", ())} - seen
            barren = 0 if news else barren + 1
            expect(barren < _MAX_BARREN_PAGES, "the pages never end")
            seen |= news
            tokens.add(token)

    def listed(self, **filters: Any) -> list[model.MemoryRecord]:
        """All the records of a List."""
        pages = self.pages(page_size=self.session.page_size, **filters)
        return [record for page in pages for record in page.records]

    @contextmanager
    def cleaning_up(self) -> Iterator[Self]:
        """Delete what the block stores, however it ends."""
        try:
            yield self
        except Skip:
            self._clean_up(search=False)
            raise
        except BaseException as error:
            if isinstance(error, CannotRun):
                self.session.connection.timeout = min(self.session.connection.timeout, 2)
            # An interrupted or faulty write may have stored a record whose id never came back.
            self._clean_up(search=True)
            raise
        self._clean_up(search=False)

    def _clean_up(self, search: bool) -> None:
        steps, owned = self.steps.copy(), self._ledger.owned
        try:
            if search:
                self._own_strays()
            if all(map(_leaves_only_records, steps)):
                for key in self.session.connection.remove_directly(list(owned)):
                    owned.pop(key, None)
            if "missing" in self._discard_owned():
                # A record that is no longer under its id may live on under another.
                self._own_strays()
                self._discard_owned()
        except CannotRun:
            pass  # The next call finds that out again, and reports it.
        finally:
            self.session.left_behind += [id for _, id in owned]
            owned.clear()
            self.steps[:] = steps

    def _own_strays(self) -> None:
        """Find the records that bear this run's mark, wherever the check made a call."""
        for namespace in self._ledger.namespaces.copy():
            auditor = self.acting(caller=None, namespace=namespace, extended=False)
            with suppress(Refusal, Violation, Skip):
                for record in auditor.listed():
                    if self.session.mark in f"{record.id} {record.title}":
                        self._ledger.owned.setdefault((namespace, record.id), auditor)

    def _discard_owned(self) -> set[_Fate]:
        """Newest first, since erasing a record's source may give that record another id."""
        fates: set[_Fate] = set()
        for key, client in reversed(list(self._ledger.owned.items())):
            fates.add(fate := client._discard(key[1]))
            if fate != "kept":
                self._ledger.owned.pop(key, None)
        return fates

    def _discard(self, id: str) -> _Fate:
        missing = False
        auditor = self.acting(caller=None)
        for client, operation in ((self, "delete"), (auditor, "delete"), (self, "reject")):
            try:
                client.call(f"{operation}_record", id=id)
            except Refusal as refusal:
                missing |= refusal.code == "NOT_FOUND"
            except (Violation, Skip):
                continue
            else:
                return "removed"
        return "missing" if missing else "kept"

    def note(self, requirement: str, message: str) -> None:
        """Report a fault under the requirement that it breaks, and go on with the check."""
        if requirement not in self.session.breaches:
            breach = Breach(message, script(self.steps), self.session.checking)
            self.session.breaches[requirement] = breach

    def _note(self, breaches: _invariants.Breaches) -> None:
        for breach in breaches:
            self.note(*breach)

    def _send(self, step: Step, send: Callable[[], Any]) -> Any:
        self.steps.append(step)
        self._ledger.namespaces.add(self.namespace)
        pauses = iter(_RETRY_PAUSES)
        while True:
            start = time.perf_counter()
            try:
                result = send()
            except Refusal as refusal:
                step.answer = " ".join(str(refusal).split())[:120]
                self._note(_invariants.of_refusal(refusal))
                elsewhere = self.namespace != model.DEFAULT_NAMESPACE
                if elsewhere and refusal.code == "PERMISSION_DENIED":
                    raise Skip("the token grants no other namespace") from None
                if not _is_busy(refusal) or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)
            else:
                self.session.durations[step.operation].append(time.perf_counter() - start)
                step.answer = summary(result)
                return result


def _zoned(value: Any) -> Any:
    """Every time is sent in a zone that is neither UTC nor, most likely, the provider's own."""
    if isinstance(value, datetime) and model.UNDATED < value < model.NEVER:
        return value.astimezone(_ZONE)
    if isinstance(value, model.MemoryRecord):
        return replace(value, **{name: _zoned(field) for name, field in vars(value).items()})
    if isinstance(value, list | tuple) and value and isinstance(value[0], model.MemoryRecord):
        return tuple(map(_zoned, value))
    return value


def _leaves_only_records(step: object) -> bool:
    """Changes and receipts go only with a Delete."""
    return isinstance(step, Step) and not any(
        getattr(step.request, name, "") for name in ("undoable", "idempotency_key")
    )


def _is_busy(refusal: Refusal) -> bool:
    busy = refusal.code in ("UNAVAILABLE", "RESOURCE_EXHAUSTED")
    return busy and refusal.retryable and refusal.category != "budget_exceeded"


@cache
def _signature(operation: str) -> tuple[Any, Any]:
    hints = get_type_hints(getattr(MemoryProvider, operation))
    return hints["request"], hints["return"]
