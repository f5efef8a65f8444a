"""Random sequences of calls, held against a model. A fault is shrunk to a short script."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from memory_conformance._check import check
from memory_conformance._checks._texts import AWKWARD
from memory_conformance._probe import Probe, by_id, expect_fields, refused
from memory_conformance._signals import CannotRun, Refusal, Violation, expect
from memory_protocol.model import RecordStatus

_SHRINK_SECONDS = 10
_SETTINGS = settings(
    max_examples=15,
    stateful_step_count=16,
    deadline=None,
    database=None,
    derandomize=False,
    report_multiple_bugs=False,
    phases=(Phase.generate, Phase.shrink),
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)

_choice = st.sampled_from(range(12))
_content = st.sampled_from(("One.", "Two.", "A rather longer third text.", *AWKWARD[:3], "記憶"))
_title = st.sampled_from((None, "", "First", "Second"))
_read = st.sampled_from(("list", "get", "list", "recall"))


class _Stop(BaseException):
    """Ends the search at once: Hypothesis would take an `Exception` for one more failure."""


class _Findings:
    """The shortest failing run so far. A race need not fail twice, so it is kept here."""

    def __init__(self) -> None:
        self.error: Exception | None = None
        self.steps: list[object] = []
        self.give_up_at = float("inf")

    def add(self, error: Exception, steps: list[object]) -> None:
        if self.error is None or len(steps) <= len(self.steps) or isinstance(error, CannotRun):
            self.error, self.steps = error, steps.copy()
        self.give_up_at = min(self.give_up_at, time.monotonic() + _SHRINK_SECONDS)


class _Machine(RuleBasedStateMachine):
    def __init__(self, parent: Probe, findings: _Findings) -> None:
        super().__init__()
        if time.monotonic() > findings.give_up_at:
            raise _Stop
        self._findings = findings
        self._exit = ExitStack()
        self.p = self._exit.enter_context(Probe(parent.session).cleaning_up())
        self.stem = self.p.name()
        self.model: dict[str, dict[str, Any]] = {}
        self.used: list[str] = []
        """Every id that a record has had, so that calls also go to deleted ones."""

    @initialize(kind=_choice)
    def begin(self, kind: int) -> None:
        self.record("a", kind, "One.", None, "get")

    def teardown(self) -> None:
        self._exit.close()

    @rule(name=st.sampled_from("aaab"), kind=_choice, content=_content, title=_title, then=_read)
    def record(self, name: str, kind: int, content: str, title: str | None, then: str) -> None:
        p = self.p
        type, scope = p.types[kind % len(p.types)], p.scopes[kind // 4 % len(p.scopes)]
        fields = {"type": type, "scope": scope, "content": content, "title": title or "Untitled"}
        if p.nearby:
            fields |= {"type": p.type, "scope": p.scope}
        with self._step():
            result = p.call("record", id=f"{self.stem}-{name}", **fields)
            expect(result.id not in self.model, f"a new record got the taken id {result.id!r}")
            self.model[result.id] = {**fields, "status": result.status}
            self.used.append(result.id)
            self._read(then, result.id)

    @rule(which=_choice, content=_content, title=_title, then=_read)
    def update(self, which: int, content: str, title: str | None, then: str) -> None:
        with self._step(), self._on(which, "Update") as id:
            self.p.rewrite(id, content, title=title)
            fields = self.model.get(id, {})
            fields |= {"content": content} | ({} if title is None else {"title": title})
            if fields:
                fields["status"] = RecordStatus.CANONICAL
                self._read(then, id)

    @rule(which=_choice, then=_read)
    def delete(self, which: int, then: str) -> None:
        with self._step(), self._on(which, "Delete") as id:
            self.p.delete(id)
            if self.model.pop(id, None):
                self._read(then, id)

    @rule(which=_choice, approve=st.booleans(), then=_read)
    def review(self, which: int, approve: bool, then: str) -> None:
        id = self._pick(which)
        with self._step():
            if self.model.get(id, {}).get("status") == RecordStatus.PENDING:
                self.p.call("approve_record" if approve else "reject_record", id=id)
                self.model[id]["status"] = RecordStatus.CANONICAL
                if not approve:
                    del self.model[id]
            self._read(then, id)

    def _pick(self, which: int) -> str:
        """Mostly a record that exists, and sometimes an id that is free."""
        ids = [*self.model] if self.model and which < 10 else self.used or [self.stem]
        return ids[which % len(ids)]

    @contextmanager
    def _on(self, which: int, call: str) -> Iterator[str]:
        """An id for a call, which must be refused if no record has it."""
        id = self._pick(which)
        with ExitStack() as stack:
            if id not in self.model:
                stack.enter_context(refused(f"{call} of the missing {id!r}", "not_found"))
            yield id

    @contextmanager
    def _step(self) -> Iterator[None]:
        try:
            yield
        except (Violation, Refusal) as error:
            self._findings.add(error, self.p.steps)
            raise Violation from None
        except CannotRun as error:
            self._findings.add(error, self.p.steps)
            raise _Stop from None

    def _read(self, how: str, id: str) -> None:
        p = self.p
        if how == "get":
            record = p.find(id)
            expect(
                bool(record) == (id in self.model), f"Get {'finds' if record else 'misses'} {id!r}"
            )
            if record:
                expect_fields(record, self.model[id], "Get")
        else:
            records = p.listed(**p.nearby) if how == "list" else p.recall(**p.nearby).records
            shown = by_id(record for record in records if record.id.startswith(self.stem))
            for record in shown.values():
                expect(record.id in self.model, f"{how.title()} shows the deleted {record.id!r}")
                expect_fields(record, self.model[record.id], how.title())
                hidden = how == "recall" and record.status == RecordStatus.PENDING
                expect(not hidden, f"Recall shows the pending {record.id!r}")
            missing = sorted(self.model.keys() - shown.keys())
            if how == "list":
                expect(not missing, f"List leaves out {missing}")
            elif due := [id for id in missing if self._must_be_recalled(id)]:
                p.expect_recalled(due, **p.nearby)

    def _must_be_recalled(self, id: str) -> bool:
        return (self.model[id]["scope"], self.model[id]["status"]) == ("global", "canonical")


@check("WRT-08")
def random_sequences_match_the_model(p: Probe) -> None:
    findings = _Findings()
    machine = seed(p.session.seed)(lambda: _Machine(p, findings))
    # A store has sequences of its own, and the rest is then the SDK's code.
    few = settings(_SETTINGS, max_examples=4) if p.session.connection.is_only_a_store else _SETTINGS
    try:
        run_state_machine_as_test(machine, settings=few)  # type: ignore[arg-type]
    except (Exception, _Stop):
        if findings.error is None:
            raise
    if findings.error:
        p.steps[:] = findings.steps
        raise findings.error
