"""A tenant's token acts for its own users, and a user's token for that user."""

import threading

import pytest

from memory_protocol import Memory, errors, model, open_provider
from memory_protocol._server.access import Gate, Tokens, sleep_every
from memory_protocol.grpc import GrpcProvider, Server


@pytest.fixture
def provider():
    with open_provider("memory:") as opened:
        for tenant in ("acme", "acme2", "default"):
            shared = Memory(opened, model.Caller(), namespace=tenant)
            shared.record(f"all of {tenant}", type="user")
            for name in ("ann", "bob"):
                shared.for_user(name).record(f"{name} of {tenant}", type="user")
        yield opened


@pytest.fixture
def holder_of(provider):
    """A client with a token for `home`, which names the namespace `named`."""
    with Server(provider, ":0", tokens=provider.store) as server:

        def connect(home, named="default"):
            token = Tokens(provider.store).create(home, "review")[1]
            clients.append(GrpcProvider(server.address, token=token))
            return Memory(clients[-1], model.Caller(), namespace=named)

        clients = []
        yield connect
        for client in clients:
            client.close()


def texts(memory):
    return [record.content for record in memory.list()]


@pytest.mark.parametrize("named", ["default", "acme"])
def test_a_tenants_token_acts_for_its_users(holder_of, named):
    service = holder_of("acme", named)
    assert texts(service.for_user("ann")) == ["ann of acme"]
    service.for_user("ann").erase()
    assert list(service.users()) == ["bob"]
    assert texts(holder_of("default").for_user("ann")) == ["ann of default"]


def test_a_users_token_acts_for_that_user(holder_of):
    for named in ("default", "default/@ann", "acme/@ann"):
        assert texts(holder_of("acme/@ann", named)) == ["ann of acme"]
    assert list(holder_of("acme/@ann").users()) == []


@pytest.mark.parametrize(
    ("home", "named"),
    [
        ("acme", "acme2/@ann"),
        ("acme2", "acme/@ann"),
        ("default", "acme/@ann"),
        ("acme", "acme/@ann/@bob"),
        ("acme", "acme/@../acme2"),
        ("acme/@ann", "acme"),
        ("acme/@ann", "acme/@bob"),
        ("acme/@ann", "default/@bob"),
        ("acme/@ann", "acme2/@ann"),
    ],
)
def test_nothing_else_is_reached(holder_of, home, named):
    with pytest.raises(errors.PermissionDenied):
        texts(holder_of(home, named))


def test_the_timer_sleeps_users_too(provider, monkeypatch):
    slept, stopping = [], threading.Event()

    def sleep(request):
        slept.append(request.namespace)
        if len(slept) == 3:
            stopping.set()
        return model.SleepReport()

    monkeypatch.setattr(provider, "sleep", sleep)
    sleep_every(0.001, Gate(provider, namespace="acme"), stopping)
    assert sorted(slept) == ["acme", "acme/@ann", "acme/@bob"]
