"""The core's names and numbers are someone else's too, so they never change."""

import json
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto

from memory_protocol._wire import memory_pb2

RECORDED = Path(__file__).with_name("core.txt")
LEFT_OUT = (
    "pluggableharness.render.",
    "pluggableharness.common.v1.PromptExpansionSpec",
    "pluggableharness.common.v1.HookPoint",
)


def compiled():
    """One line for each method, message, field, reserved number and enum value."""
    for descriptor in (memory_pb2.DESCRIPTOR, *memory_pb2.DESCRIPTOR.dependencies):
        file = FileDescriptorProto.FromString(descriptor.serialized_pb)
        if file.package == "google.protobuf":
            continue
        for service in file.service:
            for rpc in service.method:
                assert not rpc.client_streaming
                assert not rpc.server_streaming
                types = f"{rpc.input_type[1:]} {rpc.output_type[1:]}"
                yield f"{file.package}.{service.name}/{rpc.name} {types}"
        for enum in file.enum_type:
            for value in enum.value:
                yield f"{file.package}.{enum.name}.{value.name} {value.number}"
        for message in file.message_type:
            yield (name := f"{file.package}.{message.name}")
            for span in message.reserved_range:
                yield from (f"{name} {number} reserved" for number in range(span.start, span.end))
            for field in message.field:
                scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
                line = f"{name}.{field.name} {field.number} {field.type_name[1:] or scalar}"
                if field.proto3_optional:
                    line += " optional"
                elif field.label == field.LABEL_REPEATED:
                    line += " repeated"
                elif field.HasField("oneof_index"):
                    line += f" {message.oneof_decl[field.oneof_index].name}"
                yield line


def published(wire):
    for service, methods in wire["services"].items():
        for name, rpc in methods.items():
            yield f"{service}/{name} {rpc['input']} {rpc['output']}"
    for enum, values in wire["enums"].items():
        yield from (f"{enum}.{name} {number}" for name, number in values.items())
    for message, fields in wire["messages"].items():
        yield message
        for name, field in fields.items():
            if field["type"].startswith(LEFT_OUT):
                yield f"{message} {field['number']} reserved"
            else:
                shape = field.get("label") or field.get("oneof", "")
                yield f"{message}.{name} {field['number']} {field['type']} {shape}".strip()


def test_the_descriptors_match_the_recorded_list():
    assert sorted(compiled()) == RECORDED.read_text().splitlines()


def test_the_descriptors_match_the_published_contract(shared_data):
    path = shared_data.parent / "wire.json"
    if not path.exists():
        pytest.skip("wire.json is not beside the data")
    lines = published(json.loads(path.read_text()))
    assert sorted(compiled()) == sorted(line for line in lines if not line.startswith(LEFT_OUT))
