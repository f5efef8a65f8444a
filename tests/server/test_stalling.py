"""Clients that say nothing, or too much, hold up nobody else."""

import socket
import threading
import time
from contextlib import ExitStack, suppress

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memory_protocol import Memory, errors, model, open_provider
from memory_protocol._server.access import Gate, Tokens, _idle
from memory_protocol.grpc import Server

RECALL = "/memory_protocol.v1.MemoryService/Recall"
OPEN_TO_ALL = [
    "/grpc.health.v1.Health/Check",
    "/grpc.health.v1.Health/Watch",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def provider(stack):
    return stack.enter_context(open_provider("memory:"))


@pytest.fixture
def silent_calls(stack):
    """Starts calls whose message never comes."""
    over = threading.Event()

    def start(server, path, count):
        channel = stack.enter_context(grpc.insecure_channel(server.address))
        stack.callback(over.set)
        return [channel.stream_unary(path).future(iter(over.wait, True)) for _ in range(count)]

    return start


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_serves(server, token=""):
    with Memory.open(f"{server.url}?token={token}&timeout=20") as memory:
        assert memory.get(memory.record("Tea", type="user").id).content == "Tea"
    with grpc.insecure_channel(server.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 20)
    assert health.status == health.SERVING


def test_a_stranger_is_refused_before_its_message_is_awaited(provider, stack, silent_calls):
    _, token = Tokens(provider.store).create("acme", "write")
    server = stack.enter_context(Server(provider, ":0"))
    calls = silent_calls(server, RECALL, 40)
    assert {call.exception(20).code() for call in calls} == {grpc.StatusCode.UNAUTHENTICATED}
    assert_serves(server, token)


@pytest.mark.parametrize("path", [RECALL, *OPEN_TO_ALL])
def test_idle_calls_hold_no_worker_and_are_dropped(
    path, provider, stack, silent_calls, monkeypatch
):
    monkeypatch.setattr(_idle, "MAX_IDLE", 8)
    server = stack.enter_context(Server(provider, ":0", workers=2))
    calls = silent_calls(server, path, 20)
    eventually(lambda: sum(call.done() for call in calls) == 12)
    assert_serves(server)
    monkeypatch.setattr(_idle, "IDLE_SECONDS", 0)
    eventually(lambda: all(call.done() for call in calls))


def test_a_call_whose_client_left_while_it_waited_changes_nothing(provider, stack):
    gate = Gate(provider)
    server = stack.enter_context(Server(gate, ":0"))
    memory = stack.enter_context(Memory.open(f"{server.url}?timeout=1"))
    with ExitStack() as busy:
        for _ in range(gate.turns.total):
            busy.enter_context(gate.turns.taken("other", costly=False))
        with pytest.raises(errors.DeadlineExceeded):
            memory.record("Tea", type="user")
        time.sleep(0.3)  # The server's own clock for the call started a moment later.
    assert not provider.list_records(model.ListRecordsRequest()).records


@pytest.mark.parametrize(
    "sent",
    [
        b"",
        b"POST /v1/recall HTTP/1.1\r\nHost: local",
        b"POST /v1/recall HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        b"Content-Length: 9\r\n\r\n{",
    ],
    ids=["nothing", "half its headers", "half its body"],
)
def test_unfinished_http_requests_are_dropped(sent, provider, stack, monkeypatch):
    httpx = pytest.importorskip("httpx")
    http = pytest.importorskip("memory_protocol._server.http", reason="needs the http extra")
    monkeypatch.setattr(_idle, "MAX_IDLE", 8)
    server = stack.enter_context(http.HttpServer(Gate(provider), "127.0.0.1", 0, project="shop"))
    address = ("127.0.0.1", int(server.address.rpartition(":")[2]))
    connections = [stack.enter_context(socket.create_connection(address)) for _ in range(20)]
    for connection in connections:
        with suppress(ConnectionError):
            connection.sendall(sent)
        connection.setblocking(False)

    def is_open(connection):
        try:
            return bool(connection.recv(1))
        except OSError as error:
            return isinstance(error, BlockingIOError)

    eventually(lambda: sum(map(is_open, connections)) == 8)
    assert httpx.post(f"{server.url}/v1/recall", trust_env=False).is_success
    monkeypatch.setattr(_idle, "IDLE_SECONDS", 0)
    eventually(lambda: not any(map(is_open, connections)))
