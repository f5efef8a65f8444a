"""Correct providers certify: the reference ones, and ones as unlike them as the core allows."""

import random
import threading
import time
from dataclasses import replace
from itertools import product

import pytest
from specimens import certified, unusual
from specimens.broken_blind_wire import SoundOnTheWire
from specimens.broken_in_process import Reference
from specimens.plain import Plain, Reviewing
from specimens.query_only import QueryOnly

from memory_conformance import Outcome, Verdict, certify
from memory_conformance._checks._cognition import _SCRATCH
from memory_conformance._checks.namespace import ELSEWHERE, YONDER
from memory_conformance._requirements import REQUIREMENTS
from memory_protocol import Memory, MemoryProvider, open_provider
from memory_protocol._client.binding import pages
from memory_protocol.errors import Conflict, Unsupported
from memory_protocol.grpc import Server
from memory_protocol.model import (
    DEFAULT_NAMESPACE,
    Capabilities,
    Extension,
    ListRecordsRequest,
    ListUsersRequest,
    RecordRequest,
)


def faults(report, *outcomes):
    found = report.having(Outcome.FAILED, *outcomes)
    return [*report.problems, *(f"{result.requirement}: {result.message}" for result in found)]


def held(provider):
    """Every record in the namespaces that the suite writes to."""
    return {
        (namespace, record.id)
        for namespace in (DEFAULT_NAMESPACE, ELSEWHERE, YONDER, *_SCRATCH)
        for page in pages(provider.list_records, ListRecordsRequest(namespace=namespace))
        for record in page.records
    }


def certify_reference(url, door, **options):
    if (url, door) == ("memory:", "in-process"):
        return certify(url, strict=True, **options)  # Nobody else can look into that store.
    with open_provider(url) as provider:
        before = held(provider)
        if door == "in-process":
            report = certify(url, strict=True, **options)
        else:
            with Server(provider, "127.0.0.1:0") as server:
                report = certify(server.url, strict=True, **options)
        assert held(provider) == before
        return report


def expect_flawless(report):
    assert faults(report, Outcome.DIFFERS) == []
    assert report.verdict == Verdict.CERTIFIED
    assert set(report.levels) >= {
        "core",
        *(row.part for row in REQUIREMENTS.values() if row.part in list(Extension)),
    }
    assert not report.left_behind


@pytest.mark.parametrize("door", ["in-process", pytest.param("grpc", marks=pytest.mark.full)])
def test_the_reference_providers_certify(store_url, door):
    report = certify_reference(store_url, door, seed=0)
    expect_flawless(report)
    skipped = {result.requirement for result in report.having(Outcome.SKIPPED)}
    assert ("store" in report.levels) == (door == "in-process")
    if door == "grpc":
        assert {id for id in skipped if not id.startswith(("STORE", "SEM", "QUERY"))} == {
            "DUR-01",
            "DUR-02",
            "RAT-01",
        }
    elif store_url != "memory:":
        assert not skipped & {"DUR-01", "DUR-02"}


def test_a_reference_provider_certifies_over_grpc():
    test_the_reference_providers_certify("memory:", "grpc")


# A hundred runs, most of them where a run is cheap.
SEEDS = {("memory", "in-process"): 70, ("memory", "grpc"): 18}
SEEDS |= dict.fromkeys(product(("file", "sqlite"), ("in-process", "grpc")), 3)


@pytest.mark.full
@pytest.mark.parametrize(
    ("store_url", "door", "seed"),
    [(*where, seed) for where, seeds in SEEDS.items() for seed in range(1, seeds + 1)],
    indirect=["store_url"],
)
def test_the_reference_providers_certify_on_any_seed(store_url, door, seed):
    expect_flawless(certify_reference(store_url, door, seed=seed))


@pytest.mark.parametrize(
    "specimen",
    [
        pytest.param(Reviewing, marks=pytest.mark.full),
        unusual.OneTypeAndScope,
        unusual.EveryOtherChoice,
        pytest.param(SoundOnTheWire, marks=pytest.mark.full),
        pytest.param(unusual.HoldsEverything, marks=pytest.mark.full),
        pytest.param(unusual.CoarseAndInPieces, marks=pytest.mark.full),
        pytest.param(unusual.OnlySomeExtensions, marks=pytest.mark.full),
    ],
)
def test_an_unusual_provider_certifies(specimen):
    report = certified(specimen(), strict=True)
    assert faults(report) == []
    assert report.verdict == Verdict.CERTIFIED


def test_a_provider_that_only_takes_a_query_is_certified_for_it_and_is_sent_one():
    report = certified(QueryOnly(), strict=True)
    assert (faults(report), report.levels) == ([], ("core", "query"))
    assert [timing.call for timing in report.timings] == ["Record", "Get", "List", "Recall"]
    with Server(QueryOnly(), "127.0.0.1:0") as server, Memory.open(server.url) as memory:
        for text in ("Bakes bread.", "Likes tea."):
            memory.record(text, type="user")
        assert memory.recall("tea").records[0].content == "Likes tea."
        assert "bread" not in str(memory.context("tea", strict=True))
        with pytest.raises(Unsupported, match="'search' extension"):
            memory.recall("tea", explain=True)


def test_records_that_do_not_match_may_come_in_any_order():
    chance = random.Random(0)

    class Shuffles(QueryOnly):
        def get_capabilities(self):
            return Capabilities(extensions=(Extension.SEARCH,))

        def ranked(self, records, query):
            return super().ranked(chance.sample(records, len(records)), query)

    for _ in range(20):
        report = certified(Shuffles(), only=["SEARCH-01"])
        assert (faults(report), report.verdict) == ([], Verdict.PASSED)


def test_context_without_a_query_need_not_find_a_record_among_many():
    class ContextOnly(Reference):
        def get_capabilities(self):
            return Capabilities(extensions=(Extension.CONTEXT,))

    provider = ContextOnly()
    for n in range(100):
        provider.record(RecordRequest(content=f"Note {n}.", type="user", scope="global"))
    report = certified(provider, only=["CTX-02", "CTX-05", "CTX-06"])
    assert {result.outcome for result in report.results} == {Outcome.SKIPPED}
    assert all("so large a store" in result.message for result in report.results)


def test_budget_exceeded_is_as_good_as_an_empty_result():
    report = certified(unusual.FailsWhenNothingFits(), only=["core", "search", "details", "caller"])
    assert faults(report) == []


def test_a_provider_with_a_token_counter_certifies_only_if_the_run_is_told():
    [result] = certified(unusual.HostCountsWords(), only=["TOK-01"]).having(Outcome.FAILED)
    assert "--own-token-counter" in result.message
    report = certified(unusual.HostCountsWords(), strict=True, own_token_counter=True)
    assert faults(report) == []
    assert report.verdict == Verdict.CERTIFIED


def test_rulings_are_reported_but_never_fail():
    report = certified(unusual.EveryOtherChoice(), only=["RULE"], strict=True)
    differing = {result.requirement for result in report.having(Outcome.DIFFERS)}
    assert differing == {f"RULE-{n:02}" for n in range(1, 12)}
    assert report.exit_code == 0


def test_a_required_setting_is_asked_for_and_then_used():
    report = certified(unusual.NeedsASetting())
    assert report.exit_code == 2
    assert "--set shards=VALUE" in report.problems[0]
    report = certified(unusual.NeedsASetting(), config={"shards": "2"}, only=["CAP", "ID"])
    assert {result.outcome for result in report.results} == {Outcome.PASSED}


def test_a_provider_that_its_owner_configured_is_sent_no_configure():
    provider = unusual.NeedsASetting()
    provider.shards = 2
    assert certified(provider, only=["CAP", "ID"]).exit_code == 0
    assert provider.shards == 2


@pytest.mark.parametrize(
    "count", [250, *(pytest.param(n, marks=pytest.mark.full) for n in (15, 3000))]
)
def test_other_records_neither_fail_a_provider_nor_are_touched(count):
    provider = unusual.crowded(Plain(), count)
    before = {id: record.SerializeToString() for id, record in provider.records.items()}
    report = certified(provider, strict=True)
    assert faults(report) == []
    assert report.levels == ("core",)
    assert {id: record.SerializeToString() for id, record in provider.records.items()} == before


@pytest.mark.full
def test_a_reference_store_in_use_certifies_and_is_left_as_it_was(tmp_path):
    url = f"sqlite:{tmp_path / 'used.db'}"
    types, scopes = ("user", "feedback", "project", "reference"), ("global", "project", "global")
    with Memory.open(url) as memory:
        memory.load(
            {"content": f"Note {n} about the build.", "type": types[n % 4], "scope": scopes[n % 3]}
            for n in range(3000)
        )
        before = [(record.id, record.version) for record in memory.list()]
        expect_flawless(certify_reference(url, "grpc"))
        assert [(record.id, record.version) for record in memory.list()] == before


def test_a_run_leaves_no_user_behind():
    provider = Reference()
    assert faults(certified(provider, only=["USER"])) == []
    assert not provider.list_users(ListUsersRequest(namespace="memp-certify")).names


def test_the_loser_of_racing_puts_may_be_told_so():
    class Aborts(Reference):
        busy = threading.Lock()

        def put(self, request):
            if not self.busy.acquire(blocking=False):
                raise Conflict("lost a race")
            try:
                time.sleep(0.01)
                return super().put(request)
            finally:
                self.busy.release()

    assert faults(certified(Aborts(), only=["TIME-01"])) == []


def test_one_missing_operation_does_not_excuse_the_other_extensions():
    class DropsMetadata(Reference):
        list_users = MemoryProvider.list_users

        def record(self, request):
            return super().record(replace(request, metadata={}))

    assert certified(DropsMetadata(), only=["META-01"]).exit_code == 1
