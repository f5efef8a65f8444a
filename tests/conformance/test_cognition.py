"""The checks of cognition call sleep, purge and SetPolicy, yet harm no store that is in use."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from specimens.broken_cognition import DeletesWhatHasFaded
from specimens.broken_in_process import Reference

from memory_conformance import Outcome, certify
from memory_protocol import Memory, model
from memory_protocol._server.access._tokens import Tokens
from memory_protocol.grpc import Server

LONG_AGO = datetime(2015, 1, 1, tzinfo=UTC)


def in_use(provider, namespace):
    """A memory with its own policy, and records that a sleep or a purge would change."""
    memory = Memory(provider, model.Caller(project="real"), namespace=namespace)
    memory.set_policy(model.Policy(use_gain=0.3, max_hops=2, lasting_factor=2, working_items=2))
    episode = {"type": "project", "sector": "episodic", "created_at": LONG_AGO.isoformat()}
    memory.load(
        {"content": f"The payments deploy failed on migration {n}.", "archived": n == 3, **episode}
        for n in range(4)
    )
    return memory


def outcomes(report):
    assert [(r.requirement, r.message) for r in report.having(Outcome.FAILED)] == []
    assert not report.left_behind
    return {result.outcome for result in report.results}


@pytest.mark.parametrize("namespace", [model.DEFAULT_NAMESPACE, "memp-certify-scratch-1"])
def test_a_namespace_in_use_is_left_as_it_was(namespace):
    memory = in_use(Reference(), namespace)
    before = list(memory.export())
    report = certify(lambda: memory.provider, only=["COG"], strict=True)
    assert outcomes(report) == {Outcome.PASSED}
    assert list(memory.export()) == before
    shelves = memory.provider.store._shelves.items()
    assert {name for (name, kind), held in shelves if kind == "record" and held} == {namespace}


def test_a_failed_check_empties_its_scratch_namespace_and_restores_the_policy():
    provider = DeletesWhatHasFaded()
    scratch = Memory(provider, model.Caller(), namespace="memp-certify-scratch-1")
    scratch.set_policy(policy := model.Policy(max_hops=1))
    assert certify(lambda: provider, only=["COG-28"]).exit_code == 1
    assert [item for item in scratch.export() if "entry" not in item] == []
    assert scratch.policy() == policy


def test_under_a_token_nothing_sleeps(monkeypatch):
    memory = in_use(Reference(), model.DEFAULT_NAMESPACE)
    before = list(memory.export())
    _, secret = Tokens(memory.provider.store).create(model.DEFAULT_NAMESPACE, "review")
    monkeypatch.setenv("MEMP_TOKEN", secret)
    with Server(memory.provider, "127.0.0.1:0") as server:
        report = certify(server.url, only=["COG"], strict=True)
        assert list(memory.export()) == before
    assert outcomes(report) == {Outcome.PASSED, Outcome.SKIPPED}
    skipped = {result.requirement for result in report.having(Outcome.SKIPPED)}
    assert {"COG-10", "COG-25", "COG-43", "COG-46"} <= skipped
    assert "COG-03" not in skipped


def test_two_runs_at_once_keep_out_of_each_others_way():
    with Server(Reference(), "127.0.0.1:0") as server, ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(certify, server.url, only=["COG"], strict=True) for _ in range(2)]
        assert [r.message for run in runs for r in run.result().having(Outcome.SKIPPED)] == []
        assert [outcomes(run.result()) for run in runs] == [{Outcome.PASSED}] * 2
