"""What load balancers, proxies, networks and Windows do to a server."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from memory_protocol import Memory, errors, open_provider
from memory_protocol._server.access import Gate, Tokens, _readiness
from memory_protocol.grpc import Server

httpx = pytest.importorskip("httpx")
HttpServer = pytest.importorskip(
    "memory_protocol._server.http", reason="needs the http extra"
).HttpServer

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {upstream}; {more} }} }}
}}
"""
FORWARDING = 'proxy_http_version 1.1; proxy_set_header X-Forwarded-For "$remote_addr";'


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def provider(stack):
    return stack.enter_context(open_provider("memory:"))


@pytest.fixture
def through_nginx(stack, tmp_path):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("nginx is not installed")

    def start(gate, more="", **options):
        server = stack.enter_context(HttpServer(gate, "127.0.0.1", 0, project="shop", **options))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (tmp_path / "conf").write_text(NGINX.format(port=port, upstream=server.url, more=more))
        process = stack.enter_context(subprocess.Popen([nginx, "-p", tmp_path, "-c", "conf"]))
        stack.callback(process.terminate)
        while not (tmp_path / "nginx.pid").exists():
            assert process.poll() is None
            time.sleep(0.01)
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers={"Host": "memory.example"}, trust_env=False
        )
        return stack.enter_context(client)

    return start


@pytest.mark.parametrize("more", ["", FORWARDING], ids=["by default", "forwarding"])
def test_nginx_does_not_publish_a_server_that_has_no_tokens(provider, through_nginx, more):
    client = through_nginx(Gate(provider), more)
    refused = client.post("/v1/recall")
    assert refused.status_code == 403
    assert "--behind-proxy" in refused.text
    assert client.get("/readyz").is_success


def test_nginx_serves_token_holders(provider, through_nginx):
    tokens = Tokens(provider.store)
    client = through_nginx(Gate(provider, tokens=tokens))
    assert client.post("/v1/recall").status_code == 401
    bearer = {"Authorization": f"Bearer {tokens.create('acme', 'read')[1]}"}
    assert client.post("/v1/recall", headers=bearer).is_success


def test_nginx_may_be_trusted_to_check_callers_itself(provider, through_nginx):
    client = through_nginx(Gate(provider), behind_proxy=True)
    assert client.post("/v1/recall").is_success
    assert client.post("/v1/recall", headers={"Origin": "https://other.example"}).status_code == 403


class Wire:
    """Carries connections to a loopback port, until it is cut or goes silent."""

    def __init__(self, stack, port):
        self.silent = self.refusing = False
        self._ends = []
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        stack.callback(listener.shutdown, socket.SHUT_RDWR)
        stack.callback(self.cut)
        self.port = listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[listener, port], daemon=True).start()

    def cut(self):
        self.refusing = True
        while self._ends:
            with suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener, port):
        with suppress(OSError):
            while near := listener.accept()[0]:
                if self.refusing:
                    near.close()
                    continue
                self._ends += [near, far := socket.create_connection(("127.0.0.1", port))]
                for pair in ([near, far], [far, near]):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.silent:
                    target.sendall(data)


def test_health_follows_the_database(new_database, stack, monkeypatch):
    monkeypatch.setattr(_readiness, "_FRESH_SECONDS", 0)
    url = new_database()
    port = httpx.URL(url).port
    wire = Wire(stack, port)
    gate = Gate(stack.enter_context(open_provider(url.replace(f":{port}/", f":{wire.port}/"))))
    server = stack.enter_context(Server(gate, ":0"))
    http = stack.enter_context(HttpServer(gate, "127.0.0.1", 0, project="shop"))
    client = stack.enter_context(httpx.Client(base_url=http.url, trust_env=False))
    health = HealthStub(stack.enter_context(grpc.insecure_channel(server.address)))
    news = health.Watch(HealthCheckRequest(), timeout=120)

    assert next(news).status == HealthCheckResponse.SERVING
    wire.cut()
    assert next(news).status == HealthCheckResponse.NOT_SERVING
    assert health.Check(HealthCheckRequest()).status == HealthCheckResponse.NOT_SERVING
    assert [client.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]
    wire.refusing = False
    assert next(news).status == HealthCheckResponse.SERVING
    server.stop()
    assert [each.status for each in news] == [HealthCheckResponse.NOT_SERVING]


@pytest.mark.full
def test_a_call_on_a_dead_connection_fails_long_before_its_deadline(provider, stack):
    server = stack.enter_context(Server(provider, ":0"))
    wire = Wire(stack, int(server.address.rpartition(":")[2]))
    memory = stack.enter_context(Memory.open(f"grpc://127.0.0.1:{wire.port}?timeout=50"))
    memory.recall()
    wire.silent = True
    with pytest.raises(errors.SourceUnavailable, match="unavailable"):
        memory.recall()


@pytest.mark.full
def test_a_slow_call_survives_its_own_pings(provider, stack, monkeypatch):
    recall = provider.recall
    monkeypatch.setattr(provider, "recall", lambda request: time.sleep(45) or recall(request))
    server = stack.enter_context(Server(provider, ":0"))
    assert not stack.enter_context(Memory.open(f"{server.url}?timeout=100")).recall().records


def test_a_system_without_unix_sockets_says_so(provider, monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX", raising=False)
    with pytest.raises(errors.FailedPrecondition, match="no unix sockets"):
        Server(provider, "unix:memory.sock").start()
