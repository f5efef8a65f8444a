"""Describe, GetCapabilities and Configure. The session called them first, in a host's order."""

from memory_conformance._check import check
from memory_conformance._probe import Probe
from memory_conformance._signals import Skip, Violation, expect, expect_equal

_CATEGORY_MEMORY = 4
_SETTING_TYPES = {"string", "number", "bool", "list_string", "list_number", "map_string", "object"}


def _expect_worked(p: Probe, step: str) -> None:
    if fault := p.session.setup_faults.get(step):
        raise Violation(f"{step} failed: {fault}")


@check("CAP-01")
def introduces_itself_before_and_after_configure(p: Probe) -> None:
    _expect_worked(p, "GetCapabilities")
    _expect_worked(p, "Describe")
    p.session.connection.capabilities()
    p.session.connection.describe()


@check("CAP-02")
def capabilities_are_complete(p: Probe) -> None:
    _expect_worked(p, "GetCapabilities")
    expect(p.types, "no type is declared")
    expect(p.scopes, "no scope is declared")
    budget = p.capabilities.default_token_budget
    expect(budget > 0, f"the default token budget is {budget}")
    for setting in p.capabilities.settings:
        expect(setting.name, "a setting has no name")
        expect(setting.type in _SETTING_TYPES, f"the setting {setting.name!r} has no valid type")


@check("CAP-03")
def describe_names_a_memory_provider(p: Probe) -> None:
    _expect_worked(p, "Describe")
    expect(p.session.description.name, "Describe gives no name")
    if p.over_wire:
        expect_equal(p.raw("Describe").producer.category, _CATEGORY_MEMORY, "the category")


@check("CAP-04")
def configure_succeeds(p: Probe) -> None:
    if missing := p.session.missing_settings:
        raise Skip(f"it needs the setting {missing[0]!r}, which --set can give")
    _expect_worked(p, "Configure")
