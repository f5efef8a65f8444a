"""The suite as ordinary pytest tests, one for each check. This is the whole integration:

from memory_conformance.testing import ConformanceTests

class TestMyStore(ConformanceTests):
    @pytest.fixture
    def provider_factory(self, tmp_path):
        return lambda: MyStore(tmp_path)
"""

import warnings
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar

import pytest

from memory_conformance._check import Check
from memory_conformance._checks import CHECKS
from memory_conformance._formats import printable
from memory_conformance._report import Outcome
from memory_conformance._requirements import REQUIREMENTS
from memory_conformance._runner import DEFAULT_TIMEOUT, run_check
from memory_conformance._session import Session
from memory_conformance._signals import CannotRun
from memory_conformance._targets import Factory, target_for

__all__ = ["ConformanceTests", "ConformanceWarning"]


class ConformanceWarning(UserWarning):
    """The provider breaks a SHOULD."""


class ConformanceTests:
    """Subclass it, and define the fixture `provider_factory`.

    The fixture gives a function that makes a provider or a store, or else any target that
    `memp certify` takes. Each test opens it anew and closes it. Select with `-k ID-03`.
    """

    strict: ClassVar[bool] = False
    """Fail on a broken SHOULD too."""
    config: ClassVar[Mapping[str, Any]] = MappingProxyType({})
    """The settings to send in Configure."""
    own_token_counter: ClassVar[bool] = False
    """The provider was given a counter, so its tokens need not be bytes ÷ 4."""
    semantic: ClassVar[bool] = False
    """Check vector search too."""
    seed: ClassVar[int] = 0

    @pytest.mark.parametrize(
        "check", CHECKS, ids=lambda c: f"{c.requirement.part}-{c.requirement.id}-{c.name}"
    )
    def test_conformance(self, check: Check, provider_factory: Factory | str) -> None:
        try:
            target = target_for(provider_factory)
            with Session(
                target,
                config=self.config,
                seed=self.seed,
                timeout=DEFAULT_TIMEOUT,
                own_token_counter=self.own_token_counter,
                semantic=self.semantic,
            ) as held:
                result = run_check(held, check, strict=self.strict)
        except CannotRun as error:
            raise pytest.fail.Exception(
                printable(f"could not run: {error}"), pytrace=False
            ) from None
        if result.outcome != Outcome.FAILED:
            self._report_breaches(held)
        heading = printable(f"{result.requirement} ({result.level}): {result.message}")
        if result.outcome == Outcome.FAILED:
            _fail(heading, result.text, result.script)
        elif result.outcome == Outcome.WARNED:
            warnings.warn(heading, ConformanceWarning, stacklevel=1)
        elif result.outcome == Outcome.DIFFERS:
            pytest.skip(f"differs from a ruling, as it may: {heading}")
        elif result.outcome == Outcome.SKIPPED:
            pytest.skip(result.message)

    def _report_breaches(self, session: Session) -> None:
        """The answers in this test that broke other requirements."""
        for id, breach in session.breaches.items():
            broken = REQUIREMENTS[id]
            heading = printable(f"{id} ({broken.level}): {breach.message}")
            if broken.level == "MUST" or self.strict:
                _fail(heading, broken.text, breach.script)
            warnings.warn(heading, ConformanceWarning, stacklevel=1)


def _fail(heading: str, rule: str, script: Sequence[str]) -> None:
    calls = printable("\n".join(f"    {line}" for line in script))
    pytest.fail(f"{heading}\nRule: {rule}\nCalls:\n{calls}", pytrace=False)
