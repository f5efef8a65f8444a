"""The extension service carries the whole model."""

import dataclasses
import shutil
import subprocess
import typing
from enum import StrEnum
from pathlib import Path

import pytest

from memory_protocol import model
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._wire import core_pb2, memory_pb2
from memory_protocol.grpc._methods import EXTENDED, EXTENDED_SERVICE

PROTO = Path(__file__).parents[2] / "proto"


def innermost(hint):
    return innermost(typing.get_args(hint)[0]) if typing.get_args(hint) else hint


def assert_pairs_up(value, message):
    fields = {field.name: field for field in dataclasses.fields(value)}
    base, first = value.__base__, next(iter(message.fields), None)
    if first and first.message_type and first.message_type.name == base.__name__:
        # It holds the fields of the request that it extends as one message.
        own = fields.keys() - {field.name for field in dataclasses.fields(base)}
        assert own | {first.name} == set(message.fields_by_name)
        return
    as_metadata = {"namespace", "caller"} if issubclass(value, model.Request) else set()
    assert fields.keys() - as_metadata == set(message.fields_by_name), message.full_name
    for wire in message.fields:
        hint, default = (
            innermost(typing.get_type_hints(value)[wire.name]),
            fields[wire.name].default,
        )
        if dataclasses.is_dataclass(hint):
            assert_pairs_up(hint, wire.message_type)
        elif issubclass(hint, StrEnum):
            prefix = wire.enum_type.values[0].name.removesuffix("UNSPECIFIED")
            names = {member.name.removeprefix(prefix) for member in wire.enum_type.values[1:]}
            assert names == set(hint.__members__), wire.full_name
        elif default is None or (default and default is not dataclasses.MISSING):
            # Without presence, a client that leaves the field out would set it to zero.
            assert wire.has_presence or value is model.DeleteResult, wire.full_name


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_every_model_field_has_a_wire_field(operation):
    rpc = EXTENDED_SERVICE.methods_by_name[EXTENDED[operation.name].path.rpartition("/")[2]]
    assert_pairs_up(operation.request, rpc.input_type)
    held = rpc.output_type.fields[0].message_type
    boxed = held and held.name == operation.result.__name__
    assert_pairs_up(operation.result, held if boxed else rpc.output_type)


def test_every_rpc_is_an_operation():
    served = {method.path.rpartition("/")[2] for method in EXTENDED.values()}
    assert set(EXTENDED_SERVICE.methods_by_name) == served | {"Discover"}


def test_no_message_can_change_a_type_or_a_scope():
    changes = [memory_pb2.UpdateRecordRequest.DESCRIPTOR, core_pb2.UpdateRecordRequest.DESCRIPTOR]
    changes += [
        rpc.input_type
        for rpc in EXTENDED_SERVICE.methods
        # These two take the id of a record that is yet to be made.
        if "id" in rpc.input_type.fields_by_name and rpc.name not in ("Record", "Promote")
    ]
    enums = {field.enum_type.name for m in changes for field in m.fields if field.enum_type}
    assert enums == {"Sector", "Kind"}


@pytest.mark.parametrize("arguments", [["lint"], ["format", "--diff", "--exit-code"]])
def test_buf_is_content(arguments):
    if not shutil.which("buf"):
        pytest.skip("buf is not on PATH")
    done = subprocess.run(["buf", *arguments], cwd=PROTO, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
