"""What goes in at one end comes out at the other."""

import asyncio
from dataclasses import replace
from datetime import datetime
from random import Random

import pytest

from memory_protocol import errors, model
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol.grpc import AsyncGrpcProvider, GrpcProvider, Server

RECORD = model.MemoryRecord(id="a", type="user", scope="global", content="text")


def exchanges(operation, sample, count):
    random = Random(operation.name)
    for _ in range(count):
        request = sample(operation.request, random)
        if operation.traits.get("budgeted"):
            request = replace(request, token_budget=2**62)
        yield request, sample(operation.result, random)


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_field_crosses_in_both_directions(operation, provider, client, sample):
    for request, provider.answer in exchanges(operation, sample, 25):
        assert getattr(client, operation.name)(request) == provider.answer
        assert provider.requests.pop() == request


def test_the_asyncio_client_carries_every_operation(provider, server, sample):
    async def talk():
        async with AsyncGrpcProvider.from_url(server.url) as client:
            for operation in OPERATIONS.values():
                for request, provider.answer in exchanges(operation, sample, 3):
                    assert await getattr(client, operation.name)(request) == provider.answer
                    assert provider.requests.pop() == request
            assert await client.get_capabilities() == provider.capabilities
            assert await client.describe() == provider.describe()
            provider.answer = errors.NotFound("no such record")
            calls = [client.get_record(model.GetRecordRequest(id="x")) for _ in range(5)]
            failures = await asyncio.gather(*calls, return_exceptions=True)
            assert [type(failure) for failure in failures] == [errors.NotFound] * 5

    asyncio.run(talk())


def test_capabilities_and_settings_cross(provider, stack):
    provider.capabilities = model.Capabilities(
        default_token_budget=9,
        types=(model.MemoryType.USER,),
        scopes=(),
        ratification=True,
        settings=(model.Setting(name="n", type="list_string", required=True, default_json=""),),
        extensions=(model.Extension.SAFE_WRITES, model.Extension.CONTEXT),
    )
    server = stack.enter_context(Server(provider, "127.0.0.1:0", configurable=True))
    client = stack.enter_context(GrpcProvider(server.address))
    request = model.ConfigureRequest(config={"n": ["a"], "depth": 2, "more": {"on": True}})
    client.configure(request)
    assert provider.requests == [request]
    assert client.get_capabilities() == provider.capabilities


@pytest.mark.parametrize("which", ["client", "core_client"])
def test_the_largest_caller_crosses_on_both_services(which, provider, request):
    name = '"' * 1024
    caller = model.Caller(project="/srv/ünï", session=name, ancestors=(name,) * 64, writer="w")
    sent = model.DeleteRecordRequest(id="a", caller=caller)
    request.getfixturevalue(which).delete_record(sent)
    assert provider.requests == [sent]


def test_the_core_service_carries_the_cores_fields(provider, core_client):
    provider.answer = replace(
        RECORD,
        title="t",
        tokens=1,
        links=("b",),
        status=model.RecordStatus.PENDING,
        provenance=model.Provenance(session="s", turn="1", writer="w"),
        relevance_score=0.0,
    )
    assert core_client.get_record(model.GetRecordRequest(id="a")) == provider.answer

    provider.answer = model.RecordResult(id="a")
    for title in (None, "", "new"):
        update = model.UpdateRecordRequest(id="a", content="x", title=title)
        core_client.update_record(update)
        assert provider.requests.pop() == update

    provider.answer = model.DeleteResult(deleted=False)
    assert not core_client.delete_record(model.DeleteRecordRequest(id="a")).deleted


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"content": "\ud800"}, errors.InvalidArgument, "records .* not valid Unicode"),
        ({"created_at": datetime.fromisoformat("2024-01-01")}, errors.InvalidArgument, "time zone"),
        ({"type": "diary"}, errors.InvalidType, "type must be one of"),
        ({"tokens": 2**70}, errors.InvalidArgument, "out of range"),
    ],
)
def test_a_value_that_cannot_be_sent_is_refused_clearly(changes, error, words, provider, client):
    with pytest.raises(error, match=words):
        client.import_records(model.ImportRequest(records=(replace(RECORD, **changes),)))
    assert not provider.requests
