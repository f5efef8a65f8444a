"""What a host asks of a memory plugin besides the memory service."""

import sysconfig
from pathlib import Path

import grpc
import pytest

from memory_protocol._wire import hook_pb2, hook_pb2_grpc, kernel_pb2, tool_pb2, tool_pb2_grpc
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import (
    ConfigureRequest,
    ListRecordsRequest,
    ModelTarget,
    RecallRequest,
    RecordRequest,
)

MEMP_PLUGIN = [Path(sysconfig.get_path("scripts"), "memp-plugin")]
RUN = "from memory_protocol import plugin\nfrom memory_providers import InMemoryStore\nplugin.run"
FACT = "Deploys need two approvals from the platform team."


def invoke(host, name, **arguments):
    call = {"tool_name": name, "arguments": arguments, "call_context": {"session_id": "s1"}}
    [response] = tool_pb2_grpc.ToolServiceStub(host.channel).Invoke(
        tool_pb2.InvokeRequest(call=call)
    )
    event = response.event
    return event.result.payload["text"] if event.HasField("result") else event.error


def dispatch(host, payload, mode="HOOK_MODE_OBSERVE"):
    request = hook_pb2.DispatchHookRequest(payload=payload, mode=mode)
    return hook_pb2_grpc.HookSubscriberServiceStub(host.channel).DispatchHook(request)


def answer(text, **more):
    message = {"role": "ROLE_ASSISTANT", "content": [{"text": {"text": text}}], **more}
    return {"post_model_response": {"message": message}}


def contents(host):
    return [record.content for record in host.provider.list_records(ListRecordsRequest()).records]


@pytest.mark.parametrize("source", ["InMemoryStore", "InMemoryStore()"])
def test_every_provider_takes_a_token_budget(launch, source):
    provider = launch(f"{RUN}({source})").provider
    assert provider.get_capabilities().settings[0].name == "token_budget"
    for wrong in (0, 2.5, "many", True):
        with pytest.raises(InvalidArgument, match="token_budget must be a whole number"):
            provider.configure(ConfigureRequest(config={"token_budget": wrong}))
    provider.configure(ConfigureRequest(config={"token_budget": 5}))
    for number in range(4):
        provider.record(RecordRequest(type="user", scope="global", content=f"Fact {number}."))
    assert provider.get_capabilities().default_token_budget == 5
    assert [provider.recall(RecallRequest(token_budget=b)).tokens for b in (0, 100)] == [4, 8]


def test_recalled_text_is_counted_for_the_model_that_reads_it(launch):
    def count(data, context):
        model = kernel_pb2.CountTokensRequest.FromString(data).model_ref
        exact = (model.provider, model.id) == ("acme", "big-1")
        return kernel_pb2.CountTokensResponse(
            count=40 if exact else 2, exact=exact
        ).SerializeToString()

    host = launch(f"{RUN}(InMemoryStore)")
    host.offer(count)
    for number in range(4):
        host.provider.record(RecordRequest(type="user", scope="global", content=f"Fact {number}."))
    request = RecallRequest(token_budget=100, model_target=ModelTarget(id="big-1"))
    assert [record.tokens for record in host.provider.recall(request).records] == [2] * 4
    dispatch(host, answer("Hi.", produced_by_model_id="big-1", produced_by_provider="acme"))
    result = host.provider.recall(request)
    assert ([record.tokens for record in result.records], result.left_out_count) == ([40, 40], 2)


def test_the_tools_work_on_what_the_memory_service_sees(launch):
    host = launch(MEMP_PLUGIN)
    service = tool_pb2_grpc.ToolServiceStub(host.channel)
    schema = service.GetSchema(tool_pb2.GetSchemaRequest())
    assert [(tool.name, tool.kind, tool.risk) for tool in schema.tools] == [
        ("memory.remember", tool_pb2.TOOL_KIND_RESOURCE, tool_pb2.RISK_CLASS_MODERATE),
        ("memory.forget", tool_pb2.TOOL_KIND_RESOURCE, tool_pb2.RISK_CLASS_MODERATE),
        ("memory.search", tool_pb2.TOOL_KIND_DATA_SOURCE, tool_pb2.RISK_CLASS_READ_ONLY),
    ]
    assert "feedback" in schema.tools[0].input_schema.properties["type"].enum_values
    assert schema.config_schema.attributes[0].name == "store"
    with pytest.raises(grpc.RpcError, match="unknown setting"):
        service.Configure(tool_pb2.ConfigureRequest(config={"stor": "x"}))
    host.provider.configure(ConfigureRequest(config={"store": "memory:", "project": "shop"}))

    assert invoke(host, "memory.remember", text=FACT, type="project", id="rule") == 'Saved "rule".'
    service.Configure(tool_pb2.ConfigureRequest())
    assert "close match" in invoke(host, "memory.remember", text=FACT.lower(), type="project")
    assert FACT in invoke(host, "memory.search", query="deploys", token_budget=300)
    assert [record.owner for record in host.provider.recall(RecallRequest()).records] == ["shop"]
    failures = [invoke(host, "memory.forget", id="other"), invoke(host, "memory.get", id="rule")]
    assert [failure.category for failure in failures] == [
        tool_pb2.TOOL_ERROR_CATEGORY_NOT_FOUND,
        tool_pb2.TOOL_ERROR_CATEGORY_INVALID_ARGUMENTS,
    ]
    invoke(host, "forget", id="rule")
    assert contents(host) == []

    host.provider.configure(ConfigureRequest(config={"store": "memory:", "review": True}))
    assert "pending" in invoke(host, "memory.remember", text=FACT, type="project", id="rule")
    assert "only a person" in invoke(host, "memory.forget", id="rule").message


def test_a_plugin_can_be_described_as_a_tool_provider(launch):
    host = launch(f"{RUN}(InMemoryStore, as_tools=True)")
    described = tool_pb2_grpc.ToolServiceStub(host.channel).Describe(tool_pb2.DescribeRequest())
    assert (described.producer.name, described.producer.category) == ("InMemoryStore", 2)


def test_hooks_are_acknowledged_and_store_nothing(launch):
    host = launch(MEMP_PLUGIN)
    for payload in (answer(FACT), {"session_end": {"session_id": "s1"}}):
        assert dispatch(host, payload).WhichOneof("outcome") == "observe"
    unknown = hook_pb2.HookPayload.FromString(b"\x0a\x04\x0a\x02s1")
    assert dispatch(host, unknown, "HOOK_MODE_TRANSFORM").transform.payload == unknown
    assert dispatch(host, unknown, "HOOK_MODE_VETO").veto.decision == hook_pb2.HOOK_DECISION_ALLOW
    assert contents(host) == []


def test_with_capture_a_final_answer_is_kept_and_a_step_towards_it_is_not(launch):
    host = launch(MEMP_PLUGIN)
    host.provider.configure(ConfigureRequest(config={"store": "memory:", "capture": True}))
    host.provider.recall(RecallRequest(session_id="s1"))
    step = answer("", content=[{"text": {"text": "Let me look."}}, {"tool_use": {"name": "ls"}}])
    for payload in (step, answer(FACT), answer(FACT), {"session_end": {"session_id": "s1"}}):
        dispatch(host, payload)
    [record] = host.provider.list_records(ListRecordsRequest()).records
    assert (record.content, record.tags) == (f"Assistant: {FACT}", ("conversation:s1",))
