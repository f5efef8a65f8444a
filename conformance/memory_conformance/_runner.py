"""Runs checks against a target, and decides the verdict."""

import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from memory_conformance._check import Check
from memory_conformance._checks import CHECKS
from memory_conformance._client import Client
from memory_conformance._probe import Probe
from memory_conformance._report import Outcome, Report, Result, Timing, Verdict
from memory_conformance._requirements import (
    CORE,
    REQUIREMENTS,
    RULINGS,
    SEMANTIC,
    SPEC_VERSION,
    STORE,
    Requirement,
)
from memory_conformance._script import script
from memory_conformance._session import Resident, Session, raise_if_shut_out
from memory_conformance._signals import CannotRun, Refusal, Skip, Violation
from memory_conformance._targets import Factory, target_for
from memory_conformance._timings import measure

DEFAULT_TIMEOUT = 10.0


def certify(
    target: str | Factory,
    *,
    strict: bool = False,
    only: Collection[str] = (),
    known_failures: Collection[str] = (),
    config: Mapping[str, Any] | None = None,
    durable: bool = False,
    own_token_counter: bool = False,
    semantic: bool = False,
    seed: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[Result, int], None] | None = None,
) -> Report:
    """Check a provider against the specification. The options are those of `memp certify`.

    `target` is what that command takes, or a function that makes a provider or a store.
    `progress` is given each result as it comes, and the number of checks in the run.
    """
    started_at, clock = datetime.now(UTC), time.monotonic()
    seed = random.randrange(1_000_000) if seed is None else seed
    results: list[Result] = []
    problems: list[str] = []
    timings: Sequence[Timing] = ()
    session, name, advice = None, "", ""
    try:
        checks = _select(only, known_failures)
        found = target_for(target, durable)
        name = found.name
        with Session(
            found,
            config=config or {},
            seed=seed,
            timeout=timeout,
            own_token_counter=own_token_counter,
            semantic=semantic,
        ) as session:
            for check in checks:
                excused = check.requirement.id in known_failures
                results.append(run_check(session, check, strict=strict, excused=excused))
                if progress:
                    progress(results[-1], len(checks))
            if not only and Outcome.FAILED not in {result.outcome for result in results}:
                timings, advice = measure(session)
        finished = True
    except CannotRun as error:
        problems.append(str(error))
        # Rulings come last, and bind no one: not even losing the target among them counts.
        remaining = checks[len(results) :] if session else []
        finished = bool(results and remaining) and remaining[0].requirement.part == RULINGS

    if session:
        results = with_breaches(results, session, strict, known_failures)
    stale = _stale(known_failures, results) if finished else []
    problems += [f"{id} is listed as a known failure, but did not fail: remove it" for id in stale]
    outcomes = {result.outcome for result in results}
    if stale or Outcome.FAILED in outcomes:
        verdict = Verdict.FAILED
    elif not finished:
        verdict = Verdict.COULD_NOT_RUN
    elif outcomes <= {Outcome.SKIPPED}:
        verdict = Verdict.COULD_NOT_RUN
        problems.append("every check was skipped, so nothing is certified")
    else:
        verdict = Verdict.PASSED if only or Outcome.KNOWN in outcomes else Verdict.CERTIFIED
    return Report(
        verdict=verdict,
        provider=session.description.name if session else "",
        provider_version=session.description.version if session else "",
        target=name,
        spec_version=SPEC_VERSION,
        levels=_levels_met(results) if finished and not only else (),
        seed=seed,
        strict=strict,
        started_at=started_at,
        seconds=round(time.monotonic() - clock, 3),
        problems=tuple(problems),
        results=tuple(results),
        left_behind=tuple(session.left_behind) if session else (),
        timings=tuple(timings),
        advice=advice,
    )


def run_check(session: Session, check: Check, *, strict: bool, excused: bool = False) -> Result:
    """Run one check, and remove what it stored. Raises `CannotRun` if the target is lost."""
    requirement, clock = check.requirement, time.monotonic()
    session.checking = requirement.id
    _take_census(session)
    probe = Probe(session, check.name)
    try:
        outcome, message = _attempt(check, probe)
    except CannotRun as error:
        raise CannotRun(f"while checking {requirement.id}, {error}") from None
    lines = script(probe.steps) if outcome == Outcome.FAILED else ()
    breach = session.breaches.get(requirement.id)
    if outcome != Outcome.FAILED and breach and breach.seen_in == requirement.id:
        outcome, message, lines = Outcome.FAILED, breach.message, breach.script
        del session.breaches[requirement.id]
    if outcome == Outcome.FAILED:
        outcome = _weighed(requirement, strict, excused)
    return Result(
        requirement=requirement.id,
        level=requirement.level,
        part=requirement.part,
        text=requirement.text,
        check=check.name,
        outcome=outcome,
        message=message,
        script=lines,
        seconds=round(time.monotonic() - clock, 3),
    )


def with_breaches(
    results: Sequence[Result], session: Session, strict: bool, known_failures: Collection[str] = ()
) -> list[Result]:
    """A requirement whose own checks passed still fails if an answer in another one broke it."""
    settled = {result.requirement for result in results if result.script}
    amended = []
    for result in results:
        id = result.requirement
        if id not in settled and (breach := session.breaches.get(id)):
            settled.add(id)
            outcome = _weighed(REQUIREMENTS[id], strict, id in known_failures)
            result = replace(result, outcome=outcome, **breach._asdict())
        amended.append(result)
    return amended


def _weighed(broken: Requirement, strict: bool, excused: bool) -> Outcome:
    if broken.part == RULINGS:
        return Outcome.DIFFERS
    if excused:
        return Outcome.KNOWN
    return Outcome.WARNED if broken.level == "SHOULD" and not strict else Outcome.FAILED


def _attempt(check: Check, probe: Probe) -> tuple[Outcome, str]:
    try:
        if not (probe.types and probe.scopes) and not check.requirement.id.startswith("CAP-"):
            raise Skip("the provider declares nothing that could be written")
        _enter(check.requirement.part, probe)
        with probe.cleaning_up():
            check.function(probe)
    except CannotRun:
        raise
    except Skip as skip:
        return Outcome.SKIPPED, str(skip)
    except Violation as violation:
        return Outcome.FAILED, str(violation)
    except Refusal as refusal:
        raise_if_shut_out(refusal)
        return Outcome.FAILED, f"a valid call was refused: {refusal}"
    except Exception as error:
        return Outcome.FAILED, f"the answers made no sense: {type(error).__name__}: {error}"
    return Outcome.PASSED, ""


def _enter(part: str, probe: Probe) -> None:
    if part == STORE and probe.session.store is None:
        raise Skip("the suite has no Store of this provider's in its own process")
    if part == SEMANTIC and not probe.session.semantic:
        raise Skip("the run was not given --semantic")
    if part not in (CORE, RULINGS, STORE, SEMANTIC):
        probe.needs(part)
    probe.extended = part not in (CORE, RULINGS)


def _take_census(session: Session) -> None:
    """Note the records that are not the suite's, and find a page size that List accepts."""
    if session.residents is not None:
        return
    session.residents = {}
    for session.page_size in (1000, 100, 10):
        try:
            records = Client(session).listed()
        except Violation:
            return  # The checks of List will say so.
        except Refusal as refusal:
            last = refusal
        else:
            session.residents = {r.id: Resident(r.type, r.scope, r.tokens) for r in records}
            return
    raise_if_shut_out(last)
    if missing := session.missing_settings:
        raise CannotRun(f"the provider needs a setting: pass --set {missing[0]}=VALUE ({last})")
    if last.category == "source_unavailable":
        raise CannotRun(f"the provider cannot reach its store: {last}")


def _select(only: Collection[str], known_failures: Collection[str]) -> list[Check]:
    """The checks that `only` names: by requirement (`ID-03`), area (`ID`) or part (`core`)."""
    if unknown := [id for id in known_failures if id not in REQUIREMENTS]:
        raise CannotRun(f"the known failure {unknown[0]!r} is not a requirement's id")

    def names(check: Check) -> set[str]:
        id = check.requirement.id.lower()
        return {id, id.partition("-")[0], check.requirement.part}

    for name in only:
        if not any(name.lower() in names(check) for check in CHECKS):
            raise CannotRun(f"no check matches {name!r}; name one as ID-03, ID or core")
    return [c for c in CHECKS if not only or names(c) & {name.lower() for name in only}]


def _stale(known_failures: Collection[str], results: Sequence[Result]) -> list[str]:
    checked = {check.requirement.id for check in CHECKS}
    left_out = checked - {result.requirement for result in results}
    failed = {result.requirement for result in results if result.outcome == Outcome.KNOWN}
    return sorted(set(known_failures) - failed - left_out)


def _levels_met(results: Sequence[Result]) -> tuple[str, ...]:
    broken = {r.part for r in results if r.outcome in (Outcome.FAILED, Outcome.KNOWN)}
    parts = dict.fromkeys(r.part for r in results if r.outcome == Outcome.PASSED)
    return () if CORE in broken else tuple(p for p in parts if p not in {*broken, RULINGS})
