"""The RPCs of both services, each paired with the provider's call that it carries."""

from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._wire import memory_pb2, service_pb2
from memory_protocol.errors import InvalidArgument
from memory_protocol.grpc._convert import Converter, Descriptor, converter
from memory_protocol.model import Capabilities, ConfigureRequest, Description, Request

CORE_SERVICE = memory_pb2.DESCRIPTOR.services_by_name["MemoryService"]
EXTENDED_SERVICE = service_pb2.DESCRIPTOR.services_by_name["MemoryService"]


class Method:
    """One RPC, and the conversion of what goes in and out."""

    def __init__(self, service: Descriptor, name: str, request: type, result: type | None) -> None:
        self.name = name
        self._rpc = service.methods_by_name[name.title().replace("_", "")]
        self.path = f"/{service.full_name}/{self._rpc.name}"
        self._request, self._result = request, result
        self._request_message = GetMessageClass(self._rpc.input_type)
        self.response_message: Any = GetMessageClass(self._rpc.output_type)

    @cached_property
    def requests(self) -> Converter:
        return converter(self._request, self._rpc.input_type)

    @cached_property
    def results(self) -> Converter:
        assert self._result
        return converter(
            self._result, self._box.message_type if self._box else self._rpc.output_type
        )

    @cached_property
    def _box(self) -> Descriptor | None:
        """The response's one field, when that holds the whole result."""
        first, *others = self._rpc.output_type.fields
        return first if first.has_presence and not others else None

    def write_request(self, request: Request) -> bytes:
        data: bytes = self.requests.to_message(request).SerializeToString()
        return data

    def read_request(self, data: bytes, **metadata: object) -> Any:
        return self.requests.from_message(parse(self._request_message, data), **metadata)

    def to_response(self, result: object) -> Any:
        if not self._result:
            return self.response_message()
        try:
            fields = self.results.to_fields(result)
        except InvalidArgument as error:
            raise TypeError from error  # That is the provider's fault, and not the caller's.
        return self.response_message(**({self._box.name: fields} if self._box else fields))

    def read_response(self, data: bytes) -> Any:
        if not self._result:
            return None
        response = parse(self.response_message, data)
        return self.results.from_message(
            getattr(response, self._box.name) if self._box else response
        )


def write_response(path: str, result: object) -> bytes:
    """It names its method by path, so that another process can be asked to call it."""
    data: bytes = BY_PATH[path].to_response(result).SerializeToString()
    return data


def parse(message: Any, data: bytes) -> Any:
    try:
        return message.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        name = message.DESCRIPTOR.full_name
        raise InvalidArgument(f"the message is not a valid {name}; text must be UTF-8") from None


EXTENDED = {
    name: Method(EXTENDED_SERVICE, name, operation.request, operation.result)
    for name, operation in OPERATIONS.items()
}
CORE = {
    name: Method(CORE_SERVICE, name, operation.request, operation.result)
    for name, operation in OPERATIONS.items()
    if not operation.extension
}
BY_PATH = {method.path: method for method in (*CORE.values(), *EXTENDED.values())}
GET_CAPABILITIES = Method(CORE_SERVICE, "get_capabilities", Request, Capabilities)
DESCRIBE = Method(CORE_SERVICE, "describe", Request, Description)
CONFIGURE = Method(CORE_SERVICE, "configure", ConfigureRequest, None)
DISCOVER = f"/{EXTENDED_SERVICE.full_name}/Discover"
RENDER = f"/{CORE_SERVICE.full_name}/Render"
