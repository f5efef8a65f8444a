"""The host's tool service. The tools are the MCP server's, in the host's messages."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.json_format import MessageToDict

from memory_protocol import errors
from memory_protocol._server.access import internal_error
from memory_protocol._wire import common_pb2, schema_pb2, tool_pb2, tool_pb2_grpc
from memory_protocol.grpc._methods import DESCRIBE, GET_CAPABILITIES
from memory_protocol.grpc._service import PROTOCOL_VERSION
from memory_protocol.grpc._status import set_status
from memory_protocol.model import DEFAULT_NAMESPACE, Caller, ConfigureRequest
from memory_protocol.plugin._hosted import AsTheHost, HostedProvider

if TYPE_CHECKING:
    from memory_protocol._agents.mcp.tools import Tool

_PREFIX = "memory."
_NAMES = ("remember", "forget", "search")
_OUTPUT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
_CATEGORIES = {
    "INVALID_ARGUMENT": tool_pb2.TOOL_ERROR_CATEGORY_INVALID_ARGUMENTS,
    "NOT_FOUND": tool_pb2.TOOL_ERROR_CATEGORY_NOT_FOUND,
    "PERMISSION_DENIED": tool_pb2.TOOL_ERROR_CATEGORY_PERMISSION_DENIED,
    "DEADLINE_EXCEEDED": tool_pb2.TOOL_ERROR_CATEGORY_TIMEOUT,
}


class Tools(tool_pb2_grpc.ToolServiceServicer):
    def __init__(self, provider: HostedProvider, *, described: bool) -> None:
        self._provider = provider
        self._described = described

    def add_to(self, server: grpc.Server) -> None:
        tool_pb2_grpc.add_ToolServiceServicer_to_server(self, server)

    def Describe(self, request: Any, context: grpc.ServicerContext) -> tool_pb2.DescribeResponse:
        if not self._described:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, "this is a memory plugin")
        producer = DESCRIBE.to_response(self._provider.describe()).producer
        producer.category, producer.protocol_version = common_pb2.CATEGORY_TOOL, PROTOCOL_VERSION
        return tool_pb2.DescribeResponse(producer=producer)

    def GetSchema(self, request: Any, context: grpc.ServicerContext) -> tool_pb2.GetSchemaResponse:
        from memory_protocol._agents.mcp.tools import TOOLS

        capabilities = GET_CAPABILITIES.to_response(self._provider.get_capabilities()).capabilities
        return tool_pb2.GetSchemaResponse(
            tools=[_described(name, TOOLS[name]) for name in _NAMES],
            config_schema=capabilities.config_schema,
        )

    def Configure(
        self, request: tool_pb2.ConfigureRequest, context: grpc.ServicerContext
    ) -> tool_pb2.ConfigureResponse:
        # An empty one must not undo the settings that the memory service was given.
        if config := MessageToDict(request.config):
            try:
                self._provider.configure(ConfigureRequest(config=config))
            except errors.MemoryProtocolError as error:
                set_status(context, error)
        return tool_pb2.ConfigureResponse()

    def Invoke(
        self, request: tool_pb2.InvokeRequest, context: grpc.ServicerContext
    ) -> Iterator[tool_pb2.InvokeResponse]:
        response = tool_pb2.InvokeResponse()
        try:
            text = self._run(request.call)
            response.event.result.payload.update({"text": text})
        except errors.MemoryProtocolError as error:
            response.event.error.CopyFrom(_failure(error))
        except Exception as error:
            response.event.error.CopyFrom(_failure(internal_error("a tool", error)))
        yield response

    def _run(self, call: tool_pb2.ToolCall) -> str:
        from memory_protocol._agents.mcp.tools import Toolbox

        if (name := call.tool_name.removeprefix(_PREFIX)) not in _NAMES:
            raise errors.InvalidArgument(f"there is no tool named {call.tool_name!r:.60}")
        toolbox = Toolbox(review=self._provider.review)
        given = MessageToDict(call.arguments)
        return toolbox.run(name, given, AsTheHost(self._provider), Caller(), DEFAULT_NAMESPACE)


def _described(name: str, tool: "Tool") -> tool_pb2.ToolSchema:
    return tool_pb2.ToolSchema(
        name=_PREFIX + name,
        kind=tool_pb2.TOOL_KIND_RESOURCE if tool.writes else tool_pb2.TOOL_KIND_DATA_SOURCE,
        risk=tool_pb2.RISK_CLASS_MODERATE if tool.writes else tool_pb2.RISK_CLASS_READ_ONLY,
        description=tool.description,
        input_schema=_schema(tool.schema),
        output_schema=_schema(_OUTPUT),
        concurrency=tool_pb2.ConcurrencySpec(safe=True),
    )


def _schema(node: dict[str, Any]) -> schema_pb2.Schema:
    kind = node["type"].replace("integer", "number")
    return schema_pb2.Schema(
        type=schema_pb2.SchemaType.Value(f"SCHEMA_TYPE_{kind.upper()}"),
        description=node.get("description", ""),
        properties={name: _schema(field) for name, field in node.get("properties", {}).items()},
        required=node.get("required"),
        items=_schema(node["items"]) if "items" in node else None,
        enum_values=node.get("enum"),
    )


def _failure(error: errors.MemoryProtocolError) -> tool_pb2.ToolError:
    category = _CATEGORIES.get(error.code, tool_pb2.TOOL_ERROR_CATEGORY_EXECUTION_FAILED)
    return tool_pb2.ToolError(category=category, message=str(error), retryable=error.retryable)
