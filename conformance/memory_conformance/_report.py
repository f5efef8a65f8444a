"""The result of a run. `report.schema.json` is generated from these classes."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

from memory_conformance._requirements import Level


class Outcome(StrEnum):
    """How one check ended."""

    PASSED = "passed"
    FAILED = "failed"
    WARNED = "warned"
    """A SHOULD is broken, and the run was not strict."""
    KNOWN = "known"
    """It failed, as the known-failures file said it would."""
    DIFFERS = "differs"
    """The provider chose otherwise than a ruling, as it is free to."""
    SKIPPED = "skipped"


class Verdict(StrEnum):
    """How a run ended. `passed` is a clean run that left checks out or excused failures."""

    CERTIFIED = "certified"
    PASSED = "passed"
    FAILED = "failed"
    COULD_NOT_RUN = "could_not_run"


@dataclass(frozen=True, kw_only=True)
class Result:
    """One check of one requirement. `script` is the calls that led to a failure, as Python."""

    requirement: str
    level: Level
    part: str
    text: str
    check: str
    outcome: Outcome
    message: str
    script: tuple[str, ...]
    seconds: float
    seen_in: str = ""
    """The requirement whose check came upon this failure, if that is another one."""


@dataclass(frozen=True, kw_only=True)
class Timing:
    """The median time of one kind of call, among about so many records. It decides nothing."""

    call: str
    milliseconds: float
    records: int


@dataclass(frozen=True, kw_only=True)
class Report:
    """One run of the conformance suite. `levels` is the core and the extensions that were met."""

    format: Literal[1] = 1
    verdict: Verdict
    provider: str
    provider_version: str
    target: str
    spec_version: str
    levels: tuple[str, ...]
    seed: int
    strict: bool
    started_at: datetime
    seconds: float
    problems: tuple[str, ...]
    results: tuple[Result, ...]
    left_behind: tuple[str, ...]
    timings: tuple[Timing, ...] = ()
    advice: str = ""
    """For a store, the push-down that would help most."""

    @property
    def exit_code(self) -> int:
        """0 for a clean run, 1 for a failed one, 2 when the suite could not run."""
        return {Verdict.FAILED: 1, Verdict.COULD_NOT_RUN: 2}.get(self.verdict, 0)

    def having(self, *outcomes: Outcome) -> list[Result]:
        """The results with one of these outcomes."""
        return [result for result in self.results if result.outcome in outcomes]
