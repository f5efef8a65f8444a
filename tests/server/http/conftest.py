from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from memory_protocol import open_provider
from memory_protocol._server.access import Gate, Tokens


@pytest.fixture
def serve(clock):
    """Starts a real server for the project "shop". With `tokens`, `.token` is one for "acme"."""
    pytest.importorskip("uvicorn", reason="needs the http extra")
    httpx = pytest.importorskip("httpx")
    from memory_protocol._server.http import HttpServer

    with ExitStack() as stack:

        def start(store="memory:", *, tokens=False, review=False, server=None, **limits):
            provider = stack.enter_context(open_provider(store, clock=clock, review=review))
            tokens = Tokens(provider.store) if tokens else None
            gate = Gate(provider, tokens=tokens, **limits)
            running = HttpServer(gate, "127.0.0.1", 0, project="shop", **server or {})
            url = stack.enter_context(running).url
            token = tokens.create("acme", "review")[1] if tokens else None
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            client = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)
            stack.enter_context(client)

            def call(operation, /, **fields):
                response = client.post(f"/v1/{operation}", json=fields)
                assert response.status_code == 200, response.text
                return response.json()

            return SimpleNamespace(
                server=running,
                url=url,
                gate=gate,
                provider=provider,
                tokens=tokens,
                token=token,
                client=client,
                call=call,
            )

        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture(autouse=True)
def no_proxy_for_loopback(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
