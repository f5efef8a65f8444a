"""Every failure has a code, both details and clear words."""

import logging
import threading
import time

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from memory_protocol import errors, model
from memory_protocol._wire import core_pb2, memory_pb2_grpc, service_pb2_grpc
from memory_protocol._wire import memory_pb2 as core
from memory_protocol.grpc import GrpcProvider, Server

GET = model.GetRecordRequest(id="a")
TEXT = [{"text": {"text": "hello"}}]
KINDS = [getattr(errors, name) for name in errors.__all__ if name != "ErrorCategory"]


@pytest.fixture
def channel(server, stack):
    return stack.enter_context(grpc.insecure_channel(server.address))


@pytest.fixture
def stub(channel):
    return memory_pb2_grpc.MemoryServiceStub(channel)


def refusal(rpc, request, **options):
    """The code, category and message of a failed call, after checking that its details agree."""
    with pytest.raises(grpc.RpcError) as caught:
        rpc(request, timeout=30, **options)
    trailers = dict(caught.value.trailing_metadata())
    status = status_pb2.Status.FromString(trailers["grpc-status-details-bin"])
    info, detail = error_details_pb2.ErrorInfo(), core.MemoryError()
    assert [status.details[0].Unpack(info), status.details[1].Unpack(detail)] == [True, True]
    assert (status.code, status.message) == (caught.value.code().value[0], caught.value.details())
    assert info.domain == "memory.pluggableharness.dev"
    assert info.metadata["retryable"] == str(detail.retryable).lower()
    assert core.MemoryErrorCategory.Name(detail.category).endswith(info.reason.upper())
    return caught.value.code().name, info.reason, detail.message


@pytest.mark.parametrize("kind", KINDS)
def test_an_error_arrives_as_itself(kind, provider, client, stub):
    provider.answer = kind("it went wröng")
    with pytest.raises(errors.MemoryProtocolError) as caught:
        client.get_record(GET)
    assert (type(caught.value), str(caught.value)) == (kind, "it went wröng")
    expected = (kind.code, kind.category, "it went wröng")
    assert refusal(stub.GetRecord, core.GetRecordRequest(id="a")) == expected


def test_a_very_long_message_still_arrives(provider, client):
    provider.answer = errors.NotFound("東" * 50_000 + "\ud800")
    with pytest.raises(errors.NotFound, match="東東"):
        client.get_record(GET)


@pytest.mark.parametrize(
    "answer",
    [
        KeyError("my secret diary"),
        None,
        model.MemoryRecord(type="my secret diary", scope="global", content="my secret diary"),
    ],
)
def test_a_providers_bug_is_internal_and_quotes_no_text(answer, provider, stub, caplog):
    provider.answer = answer
    with caplog.at_level(logging.DEBUG):
        code, category, message = refusal(stub.GetRecord, core.GetRecordRequest(id="a"))
    assert (code, category) == ("INTERNAL", "unknown")
    assert " raised " in caplog.text
    assert "secret" not in message + caplog.text


@pytest.mark.parametrize(
    ("fields", "category", "words"),
    [
        ({"type": 0}, "invalid_type", "type must be one of"),
        ({"type": 99}, "invalid_type", "99"),
        ({"scope": 0}, "invalid_scope", "scope must be one of"),
        ({"scope": -1}, "invalid_scope", "-1"),
        ({"content": [*TEXT, {"image": {"data": b"x"}}]}, "unknown", "content"),
        ({"content": [{}]}, "unknown", "content"),
    ],
)
def test_a_bad_write_never_reaches_the_provider(fields, category, words, provider, stub):
    request = core.RecordRequest(**{"type": 1, "scope": 3, "content": TEXT} | fields)
    found = refusal(stub.Record, request)
    assert found[:2] == ("INVALID_ARGUMENT", category)
    assert words in found[2]
    assert not provider.requests


def test_bad_filters_and_budgets_are_refused(stub):
    assert refusal(stub.Recall, core.RecallRequest(type_filter=[9]))[1] == "invalid_type"
    assert refusal(stub.Recall, core.RecallRequest(scope_filter=[0]))[1] == "invalid_scope"
    assert "token_budget" in refusal(stub.Recall, core.RecallRequest(token_budget=-1))[2]
    assert "status" in refusal(stub.ListRecords, core.ListRecordsRequest(status_filter=9))[2]


def test_blocks_are_joined_with_nothing_between(provider, stub):
    provider.answer = model.RecordResult(id="a")
    stub.Record(core.RecordRequest(type=1, scope=3, content=[*TEXT, {"text": {}}, *TEXT]))
    assert provider.requests[0].content == "hellohello"


@pytest.mark.parametrize("data", [b"\xff\xff\xff", b"\x0a\x01\xff"])
def test_bytes_that_are_no_message_are_a_bad_argument(data, channel):
    rpc = channel.unary_unary("/pluggableharness.memory.v1.MemoryService/GetRecord")
    assert refusal(rpc, data)[:2] == ("INVALID_ARGUMENT", "unknown")


@pytest.mark.parametrize(
    "pair",
    [
        ("memp-caller-bin", b"shop"),
        ("memp-caller-bin", b"[]"),
        ("memp-caller-bin", b'{"projekt": "shop"}'),
        ("memp-caller-bin", b'{"project": 1}'),
        ("memp-caller-bin", b'{"ancestors": "s1"}'),
        ("memp-caller", '{"project": "shop"}'),
        ("memp-project", "shop"),
        ("memp-namespace-bin", b"acme"),
        ("memp-namespace", "%ff"),
        ("memp-namespace", "%01access"),
        ("memp-namespace", ""),
    ],
)
def test_bad_metadata_is_a_bad_argument(pair, stub):
    found = refusal(stub.GetRecord, core.GetRecordRequest(id="a"), metadata=[pair])
    assert found[0] == "INVALID_ARGUMENT"


def test_render_is_unimplemented(stub):
    assert refusal(stub.Render, core.RenderRequest())[0] == "UNIMPLEMENTED"


@pytest.mark.parametrize(("budget", "tokens"), [(10, 11), (0, 2001)])
def test_a_provider_that_overshoots_gives_budget_exceeded(budget, tokens, provider, client):
    def recalled(tokens):
        record = model.MemoryRecord(type="user", scope="global", content="x", tokens=tokens)
        provider.answer = model.RecallResult(records=(record,))
        return client.recall(model.RecallRequest(token_budget=budget))

    assert recalled(tokens - 1).tokens == tokens - 1
    with pytest.raises(errors.BudgetExceeded):
        recalled(tokens)


def test_a_field_that_the_provider_would_ignore_is_refused(provider, channel, stub):
    provider.capabilities = model.Capabilities()
    extended = service_pb2_grpc.MemoryServiceStub(channel)
    code, _, message = refusal(extended.Recall, core_pb2.RecallRequest(query="deploy"))
    assert (code, "query needs the 'search' extension" in message) == ("UNIMPLEMENTED", True)
    code, _, message = refusal(
        stub.Recall, core.RecallRequest(), metadata=[("memp-namespace", "a")]
    )
    assert (code, "'namespace' extension" in message) == ("UNIMPLEMENTED", True)
    assert not provider.requests


def test_the_core_service_reads_the_namespace(provider, stub):
    stub.DeleteRecord(core.DeleteRecordRequest(id="a"), metadata=[("memp-namespace", "b%C3%BCro")])
    assert provider.requests[0].namespace == "büro"


@pytest.mark.parametrize(("mebibytes", "words"), [(9, "this server's limit"), (33, "too large")])
def test_a_request_past_the_limit_is_refused(mebibytes, words, provider, client):
    with pytest.raises(errors.InvalidArgument, match=words):
        client.update_record(model.UpdateRecordRequest(id="a", content="x" * (mebibytes << 20)))
    assert not provider.requests


def test_a_call_that_expired_while_it_waited_never_runs(provider, stack):
    release = threading.Event()
    server = stack.enter_context(Server(provider, "127.0.0.1:0", workers=1))
    client = stack.enter_context(GrpcProvider(server.address, timeout=1))
    stack.callback(release.set)
    provider.answer = lambda request: release.wait() and model.DeleteResult()
    for id in ("runs", "waits"):
        with pytest.raises(errors.DeadlineExceeded):
            client.delete_record(model.DeleteRecordRequest(id=id))
    time.sleep(0.1)  # The server's copy of a deadline ends a moment after the client's.
    release.set()
    client.delete_record(model.DeleteRecordRequest(id="last"))
    assert [request.id for request in provider.requests] == ["runs", "last"]
