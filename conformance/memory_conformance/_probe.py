"""What a check is given: the protocol's calls, with every allowed variation absorbed.

A check says `write` whether or not writes start as pending, and `expect_stored` whether the store
is empty or holds thousands of other records.
"""

import os
import random
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from memory_conformance._client import Client
from memory_conformance._session import Session
from memory_conformance._signals import Refusal, Skip, Violation, expect, expect_equal
from memory_protocol import model
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType, RecordStatus

SMALL_STORE = 20
"""Up to this many records, Recall must return all canonical global ones (RCL-03)."""
_CROWD = 200

_Result = TypeVar("_Result")
Fields = Mapping[str, Any]


class Probe(Client):
    """`type` and `scope` are where it writes unless told otherwise."""

    def __init__(self, session: Session, check: str = "") -> None:
        super().__init__(session)
        self.capabilities = session.capabilities
        self.random = random.Random(f"{session.seed} {check}")
        self.residents = session.residents or {}
        self.types = [t for t in MemoryType if t in self.capabilities.types]
        self.scopes = [s for s in reversed(MemoryScope) if s in self.capabilities.scopes]
        self.scope = next(iter(self.scopes), MemoryScope.GLOBAL)
        crowd = Counter(r.type for r in self.residents.values() if r.scope == self.scope)
        self.type = min(self.types, key=crowd.__getitem__, default=MemoryType.USER)

    # Making things up.

    def name(self) -> str:
        """A slug that nobody else uses. It ends in a letter, unlike one with a suffix."""
        return f"{self.session.mark}-{next(self.session.serials)}n"

    def word(self) -> str:
        """A word that no other record holds."""
        chance = random.Random(self.name())
        return "".join(chance.choice("bdgkpvz") + chance.choice("aou") for _ in range(6)) + "k"

    def in_project(self, **caller: Any) -> Self:
        """A caller in a new project and session, or no caller where there is no such extension."""
        if not self.has("caller"):
            return self
        named: dict[str, Any] = {key: f"{self.name()} é" for key in ("project", "session")} | caller
        return self.acting(caller=model.Caller(**named))

    def has(self, *features: str) -> bool:
        """Whether all of these extensions, or `ratification`, are declared."""
        ratification = self.capabilities.ratification and "ratification"
        return {*self.capabilities.extensions, ratification}.issuperset(features)

    def needs(self, *features: str) -> None:
        for feature in features:
            if not self.has(feature):
                raise Skip(f"the provider does not declare {feature}")

    @property
    def takes_a_query(self) -> bool:
        return self.has("query") or self.has("search")

    def needs_a_query(self) -> None:
        if not self.takes_a_query:
            raise Skip("the provider does not declare query or search")

    def needs_scope(self, scope: str) -> None:
        if scope not in self.scopes:
            raise Skip(f"the provider does not declare the {scope} scope")

    # Writing.

    def submit(self, content: str | None = None, **fields: Any) -> model.RecordResult:
        """Record, and leave it pending if it is."""
        name = self.name()
        text = f"A note left by the conformance suite, {name}." if content is None else content
        fields = {"type": self.type, "scope": self.scope, "id": name, **fields}
        result: model.RecordResult = self.call("record", content=text, **fields)
        return result

    def write(self, content: str | None = None, **fields: Any) -> str:
        """Record, approve if need be, and return the id."""
        return self.settle(self.submit(content, **fields))

    def rewrite(self, id: str, content: str, **fields: Any) -> str:
        """Update, and approve if need be."""
        return self.settle(self.call("update_record", id=id, content=content, **fields))

    def settle(self, result: model.RecordResult) -> str:
        if result.status == RecordStatus.PENDING:
            self.call("approve_record", id=result.id)
        return result.id

    def write_many(self, texts: Iterable[str], **fields: Any) -> list[str]:
        """In one call where there is the transfer extension. They may be pending."""
        if not self.has("transfer"):
            return [self.submit(text, **fields).id for text in texts]
        fields = {"type": self.type, "scope": self.scope, **fields}
        records = [MemoryRecord(id=self.name(), content=text, **fields) for text in texts]
        for record in records:
            self.own(record.id)
        self.call("import_records", records=records)
        return ids(records)

    def delete(self, id: str, **fields: Any) -> model.DeleteResult:
        result: model.DeleteResult = self.call("delete_record", id=id, **fields)
        return result

    def plant(self, *records: MemoryRecord) -> model.ImportResult:
        """Import records, which lets a check choose their dates."""
        self.needs("transfer")
        for record in records:
            self.own(record.id)
        result: model.ImportResult = self.call("import_records", records=records)
        for record in records:
            if record.status == RecordStatus.CANONICAL and record.id not in result.conflicts:
                self.settle(model.RecordResult(id=record.id, status=self.get(record.id).status))
        return result

    # Reading.

    def get(self, id: str, **fields: Any) -> MemoryRecord:
        record: MemoryRecord = self.call("get_record", id=id, **fields)
        return record

    def find(self, id: str) -> MemoryRecord | None:
        try:
            return self.get(id)
        except Refusal as refusal:
            if refusal.means("not_found"):
                return None
            raise

    def exported(self) -> list[MemoryRecord]:
        return [record for page in self.pages("export_records") for record in page.records]

    def listings(self, **filters: Any) -> Iterator[list[MemoryRecord]]:
        """The same List in large pages and in small ones, since a cursor may forget a filter."""
        whole = self.listed(**filters)
        yield whole
        # A provider that filters after paging walks through every resident.
        size = min(1 + max(len(whole) // 10, len(self.residents) // 400), self.session.page_size)
        yield [record for page in self.pages(page_size=size, **filters) for record in page.records]

    def recall(self, token_budget: int | None = None, **fields: Any) -> model.RecallResult:
        """By default with an ample budget. `budget_exceeded` is one way to return nothing."""
        try:
            budget = self.ample_budget() if token_budget is None else token_budget
            return self.bare_recall(budget, **fields)
        except Refusal as refusal:
            if refusal.means("budget_exceeded"):
                return model.RecallResult()
            raise

    def bare_recall(self, budget: int, **fields: Any) -> model.RecallResult:
        """Recall as a host would."""
        result: model.RecallResult = self.call(
            "recall", token_budget=budget, **self.hints(budget) | fields
        )
        return result

    def recalled(self, token_budget: int | None = None, **fields: Any) -> list[str]:
        return ids(self.recall(token_budget, **fields).records)

    def hints(self, budget: int) -> dict[str, Any]:
        """What a host sends with every Recall. A provider may insist on them."""
        window = max(200_000, 2 * budget)
        target = model.ModelTarget(id="certify", context_window=window, effective_ceiling=window)
        session = self.caller.session if self.caller else self.session.mark
        where = {"session_id": session, "turn_id": "1", "working_directory": os.getcwd()}
        return {**where, "model_target": target}

    def ample_budget(self) -> int:
        """Ample in a small store. In a larger one that would only be slow."""
        if len(self.residents) > SMALL_STORE:
            return 50_000
        return 50_000 + 2 * sum(resident.tokens for resident in self.residents.values())

    @property
    def nearby(self) -> dict[str, Any]:
        """Filters that spare a check from reading all of a crowded store."""
        crowded = len(self.residents) > _CROWD
        return {"types": [self.type], "scopes": [self.scope]} if crowded else {}

    def store_is_small(self) -> bool:
        """Asked anew each time, since others may be writing."""
        auditor = self.acting(caller=None)
        return len(self.residents) <= SMALL_STORE and len(auditor.listed()) <= SMALL_STORE

    # Expecting.

    def expect_stored(self, wanted: Mapping[str, Fields], **filters: Any) -> None:
        """Get and List show these records with these fields, and Recall agrees if it shows them."""
        for id, fields in wanted.items():
            record = self.find(id)
            if record is None:
                raise Violation(f"Get does not find {id!r}")
            expect_fields(record, {"id": id, **fields}, "Get")
        filters = filters or self.nearby
        listed = by_id(self.listed(**filters))
        room = self.ample_budget() + 2 * sum(listed[id].tokens for id in wanted if id in listed)
        recalled = by_id(self.recall(room, **filters).records)
        for id, fields in wanted.items():
            expect(id in listed, f"List does not show {id!r}")
            expect_fields(listed[id], fields, "List")
            if id in recalled:
                expect_fields(recalled[id], fields, "Recall")

    def expect_gone(self, id: str, after: str) -> None:
        expect(self.find(id) is None, f"Get finds {id!r} after {after}")
        expect(id not in ids(self.listed(**self.nearby)), f"List shows {id!r} after {after}")
        for include_pending in {False, self.capabilities.ratification}:
            recalled = self.recalled(include_pending=include_pending, **self.nearby)
            expect(id not in recalled, f"Recall returns {id!r} after {after}")

    def expect_recalled(self, wanted: Iterable[str], **fields: Any) -> bool:
        """Recall returns these global records, if it must. Says whether it did."""
        missing = sorted(set(wanted) - set(self.recalled(**fields)))
        if missing and self.scope == MemoryScope.GLOBAL and self.store_is_small():
            raise Violation(f"Recall leaves out {missing[0]!r}, in a small store with room for it")
        return not missing


def ids(records: Iterable[MemoryRecord]) -> list[str]:
    return [record.id for record in records]


def by_id(records: Iterable[MemoryRecord]) -> dict[str, MemoryRecord]:
    return {record.id: record for record in records}


def core_fields(record: MemoryRecord, *, but: Iterable[str] = ()) -> dict[str, Any]:
    """The stored fields that the core's messages carry."""
    names = ("type", "scope", "title", "content", "tokens", "status", "links", "provenance")
    return {n: getattr(record, n) for n in (*names, "created_at", "updated_at") if n not in but}


def expect_fields(record: MemoryRecord, wanted: Fields, source: str) -> None:
    for name, value in wanted.items():
        expect_equal(getattr(record, name), value, f"in {source}, {name} of {record.id!r}")


def attempt(call: Callable[..., _Result], /, *arguments: Any, **fields: Any) -> _Result | Refusal:
    """The result of a call that the provider may refuse, or its refusal."""
    try:
        return call(*arguments, **fields)
    except Refusal as refusal:
        return refusal


@contextmanager
def refused(what: str, *allowed: str) -> Iterator[None]:
    """The block's call must be refused with one of these categories or gRPC codes."""
    wanted = " or ".join(allowed)
    try:
        yield
    except Refusal as refusal:
        if not any(refusal.code == a if a.isupper() else refusal.means(a) for a in allowed):
            raise Violation(f"{what} gave {refusal}; expected {wanted}") from None
    else:
        raise Violation(f"{what} succeeded; expected {wanted}")


BAD_ARGUMENT = ("INVALID_ARGUMENT", "INTERNAL")


def together(calls: Iterable[Callable[[], _Result]]) -> list[_Result]:
    """Start the calls at the same instant, each on a thread of its own."""
    calls = list(calls)
    start = threading.Barrier(len(calls), timeout=10)

    def run(call: Callable[[], _Result]) -> _Result:
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))
