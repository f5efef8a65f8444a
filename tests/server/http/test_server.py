import signal
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory_protocol import errors

httpx = pytest.importorskip("httpx")
HttpServer = pytest.importorskip(
    "memory_protocol._server.http", reason="needs the http extra"
).HttpServer
TEA = {"type": "user", "content": "Tea"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example:7070"},
        {"Host": "127.0.0.1.example"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_sites_page_is_refused(api, headers):
    for response in (
        api.client.post("/v1/record", json=TEA, headers=headers),
        api.client.post("/api/v1/memory/reflect", headers=headers),
        api.client.get("/api/v1/memory/status", headers=headers),
        api.client.options("/v1/record", headers=headers),
    ):
        assert response.status_code == 403
        assert not any(name.startswith("access-control") for name in response.headers)
    assert api.call("get_status")["records"] == 0


@pytest.mark.parametrize("host", ["localhost:7070", "LOCALHOST", "[::1]:7070", "[::1]"])
def test_its_own_page_is_served(api, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert api.client.post("/v1/record", json=TEA, headers=headers).is_success


def test_with_tokens_it_goes_by_any_name(serve):
    post = serve(tokens=True).client.post
    named = {"Host": "memory.example", "Origin": "https://memory.example"}
    proxied = {"Origin": "https://memory.example", "Sec-Fetch-Site": "same-origin"}
    assert post("/v1/recall", headers=named).is_success
    assert post("/v1/recall", headers=proxied).is_success
    assert (
        post("/v1/recall", headers=named | {"Origin": "https://other.example"}).status_code == 403
    )


def test_extra_routes_share_the_origin_and_its_guard(serve, tmp_path):
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    (tmp_path / "index.html").write_text("<p>page")
    api = serve(server={"routes": [Mount("/", StaticFiles(directory=tmp_path, html=True))]})
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    page = api.client.get("/", headers=link)
    assert (page.text, page.headers["X-Frame-Options"]) == ("<p>page", "DENY")
    assert api.client.post("/v1/purge", headers=link).status_code == 403
    assert api.client.get("/", headers={"Host": "rebound.example"}).status_code == 403
    assert api.call("recall")["records"] == []


def test_health_is_open_and_metrics_need_their_own_token(serve):
    assert serve().client.get("/metrics").is_success
    api = serve(tokens=True)
    api.call("record", **TEA)
    assert api.client.get("/healthz", headers={"Authorization": ""}).json() == {"status": "ok"}
    assert api.client.get("/metrics", headers={"Authorization": ""}).status_code == 401
    assert api.client.get("/metrics").status_code == 403
    scraper = {"Authorization": f"Bearer {api.tokens.create('metrics', 'read')[1]}"}
    counts = api.client.get("/metrics", headers=scraper).text
    assert 'memp_requests_total{code="OK",operation="record"} 1.0' in counts


def test_a_slow_call_holds_up_no_other_and_outlives_a_stop(api):
    entered, release, recall = threading.Event(), threading.Event(), api.provider.recall

    def slow(request):
        entered.set()
        assert release.wait(60)
        return recall(request)

    api.provider.recall = slow
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.call, "recall")
        assert entered.wait(60)
        api.call("record", **TEA)
        stopping = pool.submit(api.server.stop, 60)
        with pytest.raises(TimeoutError):
            stopping.result(0.5)
        release.set()
        assert waiting.result()["records"][0]["id"] == "tea"


def test_a_taken_port_is_an_error(api):
    port = int(api.url.rpartition(":")[2])
    with pytest.raises(errors.FailedPrecondition, match="in use"):
        HttpServer(api.gate, "127.0.0.1", port, project="shop").start()


def test_without_tokens_it_stays_on_loopback(api, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(errors.FailedPrecondition, match="without tokens"):
        HttpServer(api.gate, "0.0.0.0", 0, project="shop").start()


def test_tls(serve, certificate):
    cert, key = certificate
    url = serve(server={"tls_cert": cert, "tls_key": key}).url
    assert url.startswith("https://")
    assert httpx.get(f"{url}/healthz", verify=ssl.create_default_context(cafile=cert)).is_success
    with pytest.raises(errors.InvalidArgument, match="PEM"):
        serve(server={"tls_cert": key, "tls_key": cert})


def test_memp_serve():
    command = "-m memory_protocol serve --store memory: --project shop --http 127.0.0.1:0"
    with subprocess.Popen([sys.executable, *command.split()], stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().split()[-1].decode()
            httpx.post(f"{url}/v1/record", json={"type": "project", "content": "Tea"})
            recalled = httpx.post(f"{url}/v1/recall").json()
        finally:
            server.send_signal(signal.SIGTERM)
        assert server.wait(60) == 0
    assert recalled["records"][0]["owner"] == "shop"
