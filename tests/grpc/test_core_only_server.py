"""Our client against a server that was written from the core's .proto files alone."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from memory_protocol import errors, model
from memory_protocol._wire import memory_pb2 as core
from memory_protocol._wire import memory_pb2_grpc
from memory_protocol.grpc import GrpcProvider

DETAILS = {
    "info": error_details_pb2.ErrorInfo(
        domain="memory.pluggableharness.dev", reason="invalid_scope"
    ),
    "memory-error": core.MemoryError(category=core.MEMORY_ERROR_CATEGORY_INVALID_SCOPE),
    "foreign": error_details_pb2.ErrorInfo(domain="example.com", reason="not_found"),
}


class Stranger(memory_pb2_grpc.MemoryServiceServicer):
    def __init__(self):
        self.recalls = []

    def GetCapabilities(self, request, context):
        capabilities = {"default_token_budget": 77, "supported_types": [1], "supported_scopes": [3]}
        return core.GetCapabilitiesResponse(capabilities=capabilities)

    def Recall(self, request, context):
        self.recalls.append(request)
        blocks = [{"text": {"text": "two "}}, {"text": {"text": "blocks"}}]
        return core.RecallResponse(records=[{"id": "a", "type": 1, "scope": 3, "content": blocks}])

    def GetRecord(self, request, context):
        return core.GetRecordResponse(record={"id": "a", "type": 42, "scope": 3})

    def DeleteRecord(self, request, context):
        status = status_pb2.Status(code=3, message="no")
        if request.id in DETAILS:
            status.details.add().Pack(DETAILS[request.id])
        data = b"\xff" if request.id == "garbled" else status.SerializeToString()
        context.set_trailing_metadata([("grpc-status-details-bin", data)])
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "no")


@pytest.fixture
def stranger():
    return Stranger()


@pytest.fixture
def client(stranger):
    server = grpc.server(ThreadPoolExecutor(2))
    memory_pb2_grpc.add_MemoryServiceServicer_to_server(stranger, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with GrpcProvider(f"127.0.0.1:{port}") as client:
        yield client
    server.stop(0).wait()


def test_it_is_told_the_caller_and_a_budget_in_the_cores_terms(stranger, client, tmp_path):
    caller = model.Caller(project=str(tmp_path), session="s1", turn="t1")
    (record,) = client.recall(model.RecallRequest(caller=caller, types=("user",))).records
    assert record == model.MemoryRecord(id="a", type="user", scope="global", content="two blocks")
    assert stranger.recalls == [
        core.RecallRequest(
            session_id="s1",
            turn_id="t1",
            working_directory=str(tmp_path),
            token_budget=77,
            type_filter=[1],
        )
    ]


def test_what_the_core_cannot_say_is_never_sent(stranger, client):
    assert client.get_capabilities().extensions == ()
    with pytest.raises(errors.Unsupported, match="query needs the 'search' extension"):
        client.recall(model.RecallRequest(query="deploy"))
    with pytest.raises(errors.Unsupported, match="'namespace' extension"):
        client.recall(model.RecallRequest(namespace="acme"))
    with pytest.raises(errors.Unsupported, match="sleep needs the 'cognition' extension"):
        client.sleep(model.SleepRequest())
    assert not stranger.recalls


@pytest.mark.parametrize(
    ("id", "kind"),
    [
        ("info", errors.InvalidScope),
        ("memory-error", errors.InvalidScope),
        ("foreign", errors.InvalidArgument),
        ("bare", errors.InvalidArgument),
        ("garbled", errors.InvalidArgument),
    ],
)
def test_either_detail_is_enough_and_the_code_stands_in(id, kind, client):
    with pytest.raises(errors.MemoryProtocolError) as caught:
        client.delete_record(model.DeleteRecordRequest(id=id))
    assert type(caught.value) is kind


def test_a_malformed_answer_is_the_servers_fault(client):
    with pytest.raises(errors.MemoryProtocolError, match="broke the protocol: type") as caught:
        client.get_record(model.GetRecordRequest(id="a"))
    assert caught.value.code == "INTERNAL"
