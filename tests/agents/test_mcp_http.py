from contextlib import contextmanager

import pytest

from memory_protocol import Memory
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import Gate, Tokens

mcp = pytest.importorskip("mcp")
pytest.importorskip("uvicorn")
import httpx  # noqa: E402
from anyio.from_thread import start_blocking_portal  # noqa: E402
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client  # noqa: E402

from memory_protocol._agents.mcp.http import mcp_route  # noqa: E402
from memory_protocol._server.http import HttpServer  # noqa: E402

FACT = "Die Tür braucht zwei Schlüssel."
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def served():
    """The server's URL, a memory of the tenant `acme`, and a way to make tokens."""
    with Memory.open("memory:", project="shop", namespace="acme") as memory:
        tokens = Tokens(memory.provider.store)
        gate = Gate(memory.provider, tokens=tokens)
        routes = [mcp_route(gate, "shop")]
        with HttpServer(gate, "127.0.0.1", 0, project="shop", routes=routes) as server:

            def bearer(namespace="acme", role=Role.WRITE):
                return {"Authorization": f"Bearer {tokens.create(namespace, role)[1]}"}

            yield f"{server.url}/mcp", memory, bearer


@contextmanager
def connect(url, headers, mode="auto"):
    transport = streamable_http_client(url, http_client=create_mcp_http_client(headers))
    client = mcp.Client(transport, mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield lambda tool, **given: portal.call(client.call_tool, tool, given).content[0].text


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_token_decides_the_tenant_and_the_role_and_the_url_the_project(served, mode):
    url, memory, bearer = served
    with connect(url, bearer(), mode) as call:
        assert "Saved" in call("remember", text=FACT, type="project")
    assert [record.content for record in memory.list()] == [FACT]
    with connect(url, bearer(role=Role.READ), mode) as call:
        assert FACT in call("search", query="Schlüssel")
        assert "read-only" in call("remember", text="More.", type="project")
    for address, headers in [(url, bearer("other")), (f"{url}?project=blog", bearer())]:
        with connect(address, headers, mode) as call:
            assert FACT not in call("search")


def test_what_is_not_a_call_of_a_known_client_is_refused(served):
    url, _, bearer = served
    revision = {"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}}
    with httpx.Client(headers=bearer()) as client:
        assert client.post(url, json=LIST).status_code == 200
        assert httpx.post(url, json=LIST).status_code == 401
        assert client.get(url).status_code == 405
        assert client.post(f"{url}?namespace=other", json=LIST).status_code == 400
        assert client.post(url, json=LIST, headers={"Origin": "https://a.example"}).is_error
        assert client.post(url, json=[LIST]).json()["error"]["code"] == -32700
        assert client.post(url, json=LIST | revision).json()["error"]["code"] == -32020
