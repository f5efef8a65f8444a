"""`context` needs only Recall, whatever else a provider has."""

import json
from dataclasses import replace
from urllib.request import Request, urlopen

import pytest

from memory_protocol import Memory, MemoryProvider, StoreProvider, errors
from memory_protocol._server.access import Gate
from memory_protocol._server.http import HttpServer
from memory_protocol.grpc import GrpcProvider, Server
from memory_protocol.model import Caller, Capabilities, Extension
from memory_protocol.rules._derive import amended
from memory_providers import InMemoryStore

ANSWER = "Payment webhooks can arrive twice, so each handler stores the event id."
QUESTION = "why do payment webhooks arrive twice?"


class CoreOnly(StoreProvider):
    context = MemoryProvider.context

    def get_capabilities(self):
        return Capabilities()

    def recall(self, request):
        assert not request.extensions_needed()
        return super().recall(request)


class Released(StoreProvider):
    """It searches, and claims every extension there is, but knows nothing added since 0.1."""

    context = MemoryProvider.context

    def recall(self, request):
        found = super().recall(request)
        records = (
            amended(r, score=r.score and replace(r.score, significance=0)) for r in found.records
        )
        return replace(found, records=tuple(records))


@pytest.fixture(params=[StoreProvider, CoreOnly, Released])
def provider(request, filler):
    provider = request.param(InMemoryStore(), project="shop")
    memory = Memory(provider, Caller(project="shop"))
    memory.record(f"{filler(40)}## Webhooks\n\n{ANSWER}", type="user", id="manual")
    memory.record("Run the tests before you fix a file.", type="user", id="tests")
    memory.record("Lunch is at noon.", type="user", id="lunch")
    return provider


@pytest.fixture(params=["in process", "grpc", "the core service"])
def memory(request, provider):
    if request.param == "in process":
        yield Memory(provider, Caller(project="shop"))
        return
    with (
        Server(provider, "127.0.0.1:0") as server,
        GrpcProvider(server.address, core_only=request.param != "grpc") as client,
    ):
        offered = Extension.CONTEXT in client.get_capabilities().extensions
        assert offered == (request.param == "grpc")
        yield Memory(client, Caller(project="shop"))


def test_every_provider_answers_a_query_and_can_stay_silent(memory):
    said = memory.context(QUESTION, token_budget=200)
    assert f"## Webhooks\n{ANSWER}" in said.text
    assert [(note.id, note.shown) for note in said.notes] == [("manual", "part")]
    assert not memory.context(QUESTION, token_budget=200, seen=said.marks)
    assert "Lunch is at noon." in memory.context(token_budget=200).text
    assert "manual" in memory.context(QUESTION, strict=True).text
    assert not memory.context("write a haiku about autumn and fix its metre", strict=True)


def test_a_filter_that_the_provider_would_ignore_is_refused():
    with pytest.raises(errors.Unsupported, match="tags needs the 'search' extension"):
        Memory(CoreOnly(InMemoryStore()), Caller()).context("kiwi", tags="x")


def test_it_is_served_over_http(provider):
    with HttpServer(Gate(provider), "127.0.0.1", 0, project="shop") as server:
        body = json.dumps({"query": QUESTION, "token_budget": 200}).encode()
        request = Request(f"{server.url}/v1/context", body, {"Content-Type": "application/json"})
        with urlopen(request) as response:
            said = json.load(response)
    assert ANSWER in said["text"]
    assert said["notes"] == [{"id": "manual", "shown": "part"}]
