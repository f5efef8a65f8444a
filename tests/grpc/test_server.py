"""Listening, stopping and connecting."""

import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memory_protocol import errors, model
from memory_protocol._wire import memory_pb2, memory_pb2_grpc
from memory_protocol.grpc import GrpcProvider, Server

DELETE = model.DeleteRecordRequest(id="a")


def test_health_describe_and_added_services(provider, stack):
    echo = {"Echo": grpc.unary_unary_rpc_method_handler(lambda data, context: data)}
    handler = grpc.method_handlers_generic_handler("test.More", echo)
    server = Server(provider, ":0", add_services=lambda s: s.add_generic_rpc_handlers([handler]))
    server.mark_serving("test.More")
    stack.enter_context(server)
    assert server.address.startswith("127.0.0.1:")
    channel = stack.enter_context(grpc.insecure_channel(server.address))

    assert channel.unary_unary("/test.More/Echo")(b"hi") == b"hi"
    for name in ("", "pluggableharness.memory.v1.MemoryService", "test.More"):
        health = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=name)
        )
        assert health.status == health.SERVING
    producer = (
        memory_pb2_grpc.MemoryServiceStub(channel).Describe(memory_pb2.DescribeRequest()).producer
    )
    assert (producer.name, producer.category) == ("Scripted", 4)


def test_a_busy_port_is_an_error(provider, server):
    port = server.address.rpartition(":")[2]
    for address in (server.address, f"localhost:{port}", port):
        with pytest.raises(errors.FailedPrecondition, match="already in use"):
            Server(provider, address).start()


@pytest.mark.skipif(not hasattr(socket, "AF_UNIX"), reason="no unix sockets")
def test_a_unix_socket_serves_and_is_not_taken_over(provider, stack):
    address = f"unix:{stack.enter_context(tempfile.TemporaryDirectory())}/my memory.sock"
    server = stack.enter_context(Server(provider, address))
    with pytest.raises(errors.FailedPrecondition, match="a server is listening"):
        Server(provider, address).start()
    with pytest.raises(errors.FailedPrecondition, match="Not a directory"):
        Server(provider, f"{address}/deeper").start()
    assert stack.enter_context(GrpcProvider.from_url(server.url)).delete_record(DELETE).deleted


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "memory.example:0"])
def test_listening_beyond_loopback_needs_tokens(address, provider, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to bind"))
    with pytest.raises(errors.FailedPrecondition, match="memp token create"):
        Server(provider, address).start()


@pytest.mark.parametrize("address", ["127.0.0.1:99999", "127.0.0.1:http", "::1:80", "grpc://a:1"])
def test_a_malformed_address_is_refused(address, provider):
    with pytest.raises(errors.InvalidArgument, match="HOST:PORT"):
        Server(provider, address).start()


def test_stopping_lets_a_call_in_progress_finish(provider, server, client):
    entered, release = threading.Event(), threading.Event()
    provider.answer = lambda _: entered.set() or (release.wait() and model.DeleteResult())
    with ThreadPoolExecutor() as pool, GrpcProvider(server.address) as latecomer:
        call = pool.submit(client.delete_record, DELETE)
        entered.wait()
        stopping = pool.submit(server.stop, 60)
        try:
            with pytest.raises(errors.SourceUnavailable):
                list(iter(latecomer.describe, None))
            assert not stopping.done()
        finally:
            release.set()
        assert call.result().deleted


def test_the_first_call_after_a_restart_succeeds(provider, server, client):
    client.delete_record(DELETE)
    server.stop()
    for _ in range(2):
        for _ in range(2):
            with pytest.raises(errors.SourceUnavailable, match=server.address):
                client.delete_record(DELETE)
        with Server(provider, server.address):
            assert client.delete_record(DELETE).deleted


def test_tls(provider, certificate, stack):
    cert, key = certificate
    server = stack.enter_context(Server(provider, "127.0.0.1:0", tls_cert=cert, tls_key=key))
    for url in (server.url, server.url.replace("127.0.0.1", "localhost")):
        with GrpcProvider.from_url(f"{url}?ca={cert}") as client:
            assert client.delete_record(DELETE).deleted
    for untrusting in (server.url, f"grpc://{server.address}"):
        with GrpcProvider.from_url(untrusting) as client, pytest.raises(errors.SourceUnavailable):
            client.delete_record(DELETE)


def test_pem_files_may_be_saved_by_a_windows_editor(provider, certificate, stack, tmp_path):
    cert, key = certificate
    (ca := tmp_path / "ca.pem").write_text(cert.read_text(), "utf-16", newline="\r\n")
    for path in certificate:
        path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    server = stack.enter_context(Server(provider, "127.0.0.1:0", tls_cert=cert, tls_key=key))
    assert stack.enter_context(GrpcProvider(server.address, ca=ca)).delete_record(DELETE).deleted


def test_bad_tls_files_are_named(provider, certificate):
    cert, key = certificate
    with pytest.raises(errors.InvalidArgument, match="both"):
        Server(provider, tls_cert=cert)
    with pytest.raises(errors.InvalidArgument, match=r"key\.pem"):
        Server(provider, tls_cert=key, tls_key=cert)
    with pytest.raises(errors.InvalidArgument, match="no PEM certificate"):
        GrpcProvider("127.0.0.1:1", ca=key)


@pytest.mark.parametrize(
    "url",
    [
        "grpc://",
        "grpc://hunter2@127.0.0.1:port",
        "grpc://hunter2@[::1",
        "grpc://127.0.0.1:1/hunter2",
        "grpc://127.0.0.1:1?tokn=hunter2",
        "grpc://127.0.0.1:1?token=hunter2%0Ax",
        "grpc://127.0.0.1:1?token=hunter2&timeout=soon",
        "grpc://127.0.0.1:1?timeout=0",
    ],
)
def test_a_bad_url_is_refused_without_quoting_its_token(url):
    with pytest.raises(errors.InvalidArgument) as caught:
        GrpcProvider.from_url(url)
    assert "hunter2" not in str(caught.value)


def test_a_closed_client_says_so(client):
    client.describe()
    client.close()
    with pytest.raises(errors.FailedPrecondition, match="closed"):
        client.describe()
