"""What the checks of cognition share: records of any age, and a namespace that is safe to spoil."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from memory_conformance._probe import Probe, by_id, ids
from memory_conformance._signals import CannotRun, Refusal, Skip, Violation, expect
from memory_protocol import model
from memory_protocol.model import MemoryRecord, MemoryScope, MemoryType, Policy, RecordStatus

# Fixed names, so that namespaces don't pile up. Several, since runs may overlap or be killed.
_SCRATCH = [f"memp-certify-scratch-{n}" for n in range(1, 9)]
_SIGN = "certify-in-progress"
_TOLERANCE = 0.005
_MOST_STEPS = 1000

DEPLOYS = (
    "The payments deploy failed because the database migration timed out.",
    "The payments deploy failed because the database migration timed out again.",
    "Today the payments deploy failed because the database migration timed out.",
    "Once more the payments deploy failed because the database migration timed out.",
)


class Subject(Probe):
    """A probe that writes `project` records, in a project and a session of its own."""

    def __init__(self, probe: Probe) -> None:
        vars(self).update(vars(probe.in_project()))
        self.needs_scope("project")
        if MemoryType.PROJECT not in self.types:
            raise Skip("the provider does not declare the project type")
        self.type, self.scope = MemoryType.PROJECT, MemoryScope.PROJECT

    @cached_property
    def policy(self) -> Policy:
        policy: Policy = self.call("get_policy").policy
        return policy

    @cached_property
    def now(self) -> datetime:
        """By the provider's clock."""
        id = self.submit().id
        now = self.get(id).created_at
        self.delete(id)
        return now

    def stranger(self) -> "Subject":
        self.needs("caller")
        return self.in_project()

    def use_policy(self, **figures: Any) -> None:
        self.policy = replace(self.policy, **figures)
        self.call("set_policy", policy=self.policy)

    def aged(self, days: float, content: str = "", **fields: Any) -> str:
        """Plant a record that was written `days` ago. It is an episode unless told otherwise."""
        at = self.now - timedelta(days)
        defaults = {"id": self.name(), "type": self.type, "scope": self.scope}
        defaults |= {"sector": model.Sector.EPISODIC}
        fields = {**defaults, "sector_chosen": True, "created_at": at, "updated_at": at, **fields}
        record = MemoryRecord(content=content or f"{self.word()} {self.word()}", **fields)
        self.plant(record)
        return record.id

    def episodes(self, *texts: str, **fields: Any) -> list[str]:
        """Plant these a day apart, up to yesterday."""
        return [self.aged(len(texts) - n, text, **fields) for n, text in enumerate(texts)]

    def usage(self, hours_ago: float, strength: float = 0.5, count: int = 1) -> model.Usage:
        used_at = self.now - timedelta(hours=hours_ago)
        return model.Usage(strength=strength, used_at=used_at, count=count)

    def explain(self, id: str) -> model.Strength:
        strength: model.Strength = self.call("explain", id=id)
        return strength

    def adjust(self, id: str, **fields: Any) -> MemoryRecord:
        self.call("adjust", id=id, **fields)
        return self.get(id)


class Sleeper(Subject):
    """A subject alone in a scratch namespace. Only this may sleep, purge or change settings."""

    def sleep(self, *, approve: bool = True, **fields: Any) -> model.SleepReport:
        """Sleep to the end and add up the reports. Approve its writes if they start as pending."""
        steps = [self.call("sleep", **fields)]
        # Unlike a List's, a token may come twice: a step that loses a race is taken again.
        while token := steps[-1].next_page_token:
            expect(len(steps) < _MOST_STEPS, "the sleep never ends")
            steps.append(self.call("sleep", page_token=token, **fields))
        report = model.SleepReport(
            examined=sum(step.examined for step in steps),
            waypoints=sum(step.waypoints for step in steps),
            crystallized=tuple(id for step in steps for id in step.crystallized),
            extended=tuple(id for step in steps for id in step.extended),
            archived=sum(step.archived for step in steps),
        )
        if approve and (report.crystallized or report.extended) and not fields.get("dry_run"):
            for lesson in self.lessons():
                if lesson.status == RecordStatus.PENDING or lesson.revision:
                    self.acting(caller=None).call("approve_record", id=lesson.id)
        return report

    def everything(self) -> dict[str, MemoryRecord]:
        """Every project's records, less what changes as time passes."""
        return by_id(map(timeless, self.acting(caller=None).listed()))

    def lessons(self) -> list[MemoryRecord]:
        return [record for record in self.everything().values() if record.sources]

    def only_lesson(self, sources: list[str]) -> MemoryRecord:
        """The one lesson in the namespace, which must be of exactly these episodes."""
        lessons = self.lessons()
        expect(len(lessons) == 1, f"there are {len(lessons)} lessons; expected one")
        found = sorted(lessons[0].sources)
        expect(found == sorted(sources), f"the lesson's sources are {found}; expected {sources}")
        return lessons[0]

    def expect_unchanged(self, before: dict[str, MemoryRecord], by: str) -> None:
        after = self.everything()
        for id in sorted({*before, *after}):
            expect(before.get(id) == after.get(id), f"{by} wrote, changed or deleted {id!r}")


@contextmanager
def scratch(p: Probe) -> Iterator[Sleeper]:
    """An empty namespace under the default policy. It is emptied again, and its policy put back."""
    p.needs("namespace", "transfer")
    sleeper = _vacant(p)
    found = sleeper.policy
    try:
        if found != Policy():
            sleeper.use_policy(**vars(Policy()))
        yield sleeper
    finally:
        with suppress(Refusal, Violation, CannotRun):
            auditor = sleeper.acting(caller=None)
            for id in ids(auditor.listed()):
                auditor.own(id)
            for lesson in sleeper.lessons():  # First, as erasing a source may rename one.
                auditor.delete(lesson.id)
            if sleeper.policy != found:
                sleeper.call("set_policy", policy=found)


def _vacant(p: Probe) -> Sleeper:
    """Take an empty namespace by importing a sign under a fixed id, which only one run can."""
    for namespace in _SCRATCH:
        sleeper = Sleeper(p.acting(namespace=namespace))
        auditor = sleeper.acting(caller=None)
        page = auditor.call("list_records", page_size=1)
        if page.records or page.next_page_token:
            continue
        sign = MemoryRecord(
            id=_SIGN, type=sleeper.type, scope=sleeper.scope, title=p.name(), content=p.word()
        )
        if sleeper.in_project().call("import_records", records=(sign,)).imported:
            auditor.own(_SIGN)
            if ids(held := auditor.listed()) == [_SIGN]:
                sleeper.now = held[0].created_at
                return sleeper
    raise Skip(f"no scratch namespace is empty, from {_SCRATCH[0]!r} on")


def timeless(record: MemoryRecord) -> MemoryRecord:
    return replace(record, salience=1.0)


def expect_near(actual: float | None, wanted: float, what: str) -> None:
    """Near enough to allow for the time that a check takes."""
    is_near = actual is not None and abs(actual - wanted) <= _TOLERANCE * max(1, wanted / 100)
    expect(is_near, f"{what} is {actual}; expected {wanted:.4g}")
