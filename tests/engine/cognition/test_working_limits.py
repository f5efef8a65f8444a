"""Working memory has one bound, however many namespaces and sessions fill it."""

import pytest

from memory_protocol import Caller, Memory, open_provider
from memory_protocol._engine.cognition.working import MAX_BYTES, MAX_SESSIONS
from memory_protocol.model import HoldRequest


@pytest.fixture
def session():
    provider = open_provider("memory:")
    return lambda namespace, name="s": Memory(provider, Caller(session=name), namespace=namespace)


def test_namespaces_share_one_bound_on_sessions(session):
    tenants = [session(f"n{n}") for n in range(MAX_SESSIONS + 200)]
    for tenant in tenants:
        tenant.hold("x")
    assert [bool(tenant.held()) for tenant in tenants] == [False] * 200 + [True] * MAX_SESSIONS


def test_the_namespace_that_holds_the_most_bytes_pays_for_them(session):
    session("modest").hold("kept")
    greedy, text = [session("greedy", f"s{n}") for n in range(30)], "x" * 1_000_000
    for memory in greedy * 3:
        memory.provider.hold(HoldRequest(namespace="greedy", caller=memory.caller, content=text))
    held = sum(len(item.content) for memory in greedy for item in memory.held())
    assert 0.9 * MAX_BYTES < held <= MAX_BYTES
    assert greedy[-1].held()
    assert session("modest").held()
