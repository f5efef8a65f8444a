"""The register of checks. Each is a function of a `Probe`, filed under one requirement."""

from collections.abc import Callable
from dataclasses import dataclass

from memory_conformance._probe import Probe
from memory_conformance._requirements import REQUIREMENTS, Requirement

_Function = Callable[[Probe], None]


@dataclass(frozen=True)
class Check:
    requirement: Requirement
    function: _Function

    @property
    def name(self) -> str:
        return self.function.__name__


REGISTER: list[Check] = []


def check(requirement: str) -> Callable[[_Function], _Function]:
    """File a check. One for an extension runs only on a provider that declares it."""

    def register(function: _Function) -> _Function:
        REGISTER.append(Check(REQUIREMENTS[requirement], function))
        return function

    return register
