"""Each broken provider is caught by the requirement that it breaks, with no other check run."""

import shlex
import sys
from pathlib import Path

import pytest
from specimens import all_broken, broken_kin, certified, on_disk
from specimens.broken_reads import RanksTheWorstFirst
from specimens.broken_writes import KeepsATombstone
from specimens.plain import Fault, Plain
from specimens.unusual import crowded

from memory_conformance import Outcome, Verdict, certify
from memory_conformance._checks import CHECKS


def name_of(value):
    return getattr(value, "__name__", value)


def expect_caught(report, requirement):
    failed = report.having(Outcome.FAILED)
    assert {result.requirement for result in failed} == {requirement}
    assert report.exit_code == 1
    assert not any("made no sense" in result.message for result in failed)


@pytest.mark.parametrize(("requirement", "specimen"), all_broken(), ids=name_of)
def test_a_broken_provider_is_caught(requirement, specimen, monkeypatch):
    monkeypatch.setattr("memory_conformance._checks.sequences._SHRINK_SECONDS", 0)
    monkeypatch.setattr("memory_conformance._store.shrink.SECONDS", 0)
    if requirement == "STORE-07" or requirement.startswith("SEM-"):
        pytest.importorskip("simsimd", reason="needs the semantic extra")
    semantic = requirement.startswith("SEM-")
    report = certified(specimen(), only=[requirement], strict=True, semantic=semantic)
    expect_caught(report, requirement)


@pytest.fixture
def launching(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    command = [sys.executable, "-m", "specimens.on_disk"]
    return lambda specimen: shlex.join([*command, specimen.__name__, str(tmp_path), "{port}"])


@pytest.mark.parametrize(("requirement", "specimen"), on_disk.BROKEN, ids=name_of)
def test_a_provider_that_loses_writes_is_caught(requirement, specimen, launching):
    expect_caught(certify(launching(specimen), only=[requirement]), requirement)


def test_a_durable_server_passes_and_is_left_empty(launching, tmp_path):
    report = certify(launching(on_disk.OnDisk), only=["DUR"])
    assert [result.outcome for result in report.results] == [Outcome.PASSED] * 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("durable", "outcome"), [(False, "skipped"), (True, "failed")])
def test_a_volatile_server_fails_only_if_it_should_be_durable(launching, durable, outcome):
    report = certify(launching(on_disk.Volatile), only=["DUR-01"], durable=durable)
    assert [result.outcome for result in report.results] == [outcome]


def test_every_binding_requirement_with_a_check_has_a_broken_provider():
    checked = {check.requirement.id for check in CHECKS if check.requirement.part != "rulings"}
    assert checked == {requirement for requirement, _ in [*all_broken(), *on_disk.BROKEN]}


@pytest.mark.parametrize("specimen", [broken_kin.EverythingIsFree, broken_kin.EverythingIsOneToken])
def test_claiming_a_token_counter_does_not_excuse_a_constant(specimen):
    expect_caught(certified(specimen(), only=["TOK"], own_token_counter=True), "TOK-02")


@pytest.mark.parametrize("spared", [(), ("Describe", "GetCapabilities", "Configure")])
@pytest.mark.parametrize(
    "fault",
    [("unknown",), ("not_found",), ("source_unavailable",), ("unknown", "no", "UNIMPLEMENTED")],
    ids="-".join,
)
def test_a_provider_whose_every_call_fails_is_not_certified(fault, spared, monkeypatch):
    class Failing(Plain):
        def handle(self, rpc, request):
            if rpc not in spared:
                raise Fault(*fault)
            return super().handle(rpc, request)

    monkeypatch.setattr("memory_conformance._client._RETRY_PAUSES", ())
    monkeypatch.setattr("memory_conformance._checks.sequences._SHRINK_SECONDS", 0)
    report = certified(Failing())
    assert report.verdict in (Verdict.FAILED, Verdict.COULD_NOT_RUN)
    assert report.levels == ()


def test_a_broken_should_only_warns_unless_strict():
    report = certified(RanksTheWorstFirst(), only=["RCL-08"])
    assert (report.results[0].outcome, report.exit_code) == (Outcome.WARNED, 0)


@pytest.mark.full
def test_a_failing_sequence_is_shrunk(monkeypatch):
    monkeypatch.setattr("memory_conformance._checks.sequences._SHRINK_SECONDS", 120)
    [result] = certified(KeepsATombstone(), only=["WRT-08"]).results
    calls = [line.partition("(")[0].removeprefix("provider.") for line in result.script]
    writes = [call for call in calls if call not in ("get_record", "list_records")]
    assert writes == ["record", "delete_record", "record"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("requirement", "specimen"),
    [row for row in all_broken() if issubclass(row[1], on_disk.Plain) and row[1].types],
    ids=name_of,
)
def test_a_crowded_store_hides_few_faults(requirement, specimen):
    report = certified(crowded(specimen(), 300), only=[requirement], strict=True)
    assert report.exit_code == 1 or specimen.__name__ in NEED_A_SMALL_STORE


# Recall may leave any record of a large store out.
NEED_A_SMALL_STORE = {
    "RecallReadsOnlyTheFirstType",
    "NeverRecallsFeedback",
    "CapsTheBudgetAtItsDefault",
    "IgnoresIncludePending",
}
