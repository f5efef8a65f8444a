"""Model values to protobuf messages and back, by a plan made once for each pair of types.

Fields pair up by name. On the wire, an absent field that has presence means the model's default,
and a default that is not zero is always sent, so that clients in other languages need not know it.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, Field, fields
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Struct

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Request
from memory_protocol.model._taxonomy import member_of

# protobuf's C and Python backends share no descriptor classes.
Descriptor = Any

_CORE_NAMES = {
    "type_filter": "types",
    "scope_filter": "scopes",
    "status_filter": "status",
    "supported_types": "types",
    "supported_scopes": "scopes",
    "ratification_supported": "ratification",
    "config_schema": "settings",
    "source_session_id": "session",
    "source_turn_id": "turn",
    "recorded_by": "writer",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MISFITS = (TypeError, ValueError, AttributeError, OverflowError)


class _Codec(NamedTuple):
    """How one field is written and read. None leaves the value as it is."""

    write: Callable[[Any], Any] | None = None
    read: Callable[[Any], Any] | None = None


class Converter:
    """Converts between one dataclass and one message type. Get one from `converter`."""

    def __init__(self, model: type[Any], descriptor: Descriptor) -> None:
        self._model = model
        self._is_request = issubclass(model, Request)
        self._message = GetMessageClass(descriptor)
        self._hints = get_type_hints(model)
        self._writers: dict[str, tuple[str, Callable[[Any], Any] | None]] = {}
        self._readers: dict[Descriptor, tuple[str, Callable[[Any], Any] | None]] = {}
        self._always_sent: dict[str, Any] = {}
        self._sent_when_empty: set[str] = set()
        self._when_absent = {
            field.name: default
            for field in fields(model)
            if (default := _default(field)) is not MISSING
        }
        # A request that extends another holds that one's message, and so lists no field twice.
        self._bases = {
            wire.name: converter(base, wire.message_type)
            for base in model.__bases__
            for wire in descriptor.fields
            if wire.message_type and wire.message_type.name == base.__name__
        }
        for wire in descriptor.fields:
            if (name := _CORE_NAMES.get(wire.name, wire.name)) in self._hints:
                self._plan(name, wire)
        self._required = [
            name for name, _ in self._readers.values() if name not in self._when_absent
        ]

    def _plan(self, name: str, wire: Descriptor) -> None:
        hint = self._hints[name]
        write, read = _codec(hint, wire, name)
        self._writers[name] = wire.name, write
        self._readers[wire] = name, read
        default = self._when_absent.get(name, MISSING)
        if default is None or (default is not MISSING and default):
            self._sent_when_empty.add(name)
            if default:
                self._always_sent[wire.name] = write(default) if write else default
        if not wire.has_presence and hint in (str, int, float, bool):
            self._when_absent[name] = hint()
        elif get_origin(hint) is tuple and not wire.has_presence:
            self._when_absent[name] = ()

    def to_fields(self, value: object) -> dict[str, Any]:
        """The arguments of the message's constructor, with plain dicts for nested messages."""
        found = self._always_sent.copy()
        writers, sent_when_empty = self._writers, self._sent_when_empty
        for name, item in vars(value).items():
            if (item or (name in sent_when_empty and item is not None)) and name in writers:
                wire_name, write = writers[name]
                found[wire_name] = write(item) if write else item
        for wire_name, base in self._bases.items():
            found[wire_name] = base.to_fields(value)
        return found

    def to_message(self, value: object) -> Any:
        try:
            return self._message(**self.to_fields(value))
        except _MISFITS:
            for name, (wire_name, write) in self._writers.items():
                try:
                    if (item := getattr(value, name)) is not None:
                        self._message(**{wire_name: write(item) if write else item})
                except InvalidArgument:
                    raise
                except _MISFITS:
                    raise InvalidArgument(
                        f"{name} holds a value of the wrong type, out of range or not valid Unicode"
                    ) from None
            raise

    def from_message(self, message: Any, **others: object) -> Any:
        values = self._when_absent.copy()
        readers = self._readers
        for wire, item in message.ListFields():
            if reader := readers.get(wire):
                name, read = reader
                values[name] = read(item) if read else item
        for name in self._required:
            if name not in values:
                if issubclass(hint := self._hints[name], StrEnum):
                    member_of(hint, "unspecified", name)
                raise InvalidArgument(f"{name} is missing")
        if self._is_request:
            for wire_name, base in self._bases.items():
                values |= vars(base.from_message(getattr(message, wire_name)))
            return self._model(**values | others)
        # Only requests check themselves, and a frozen __init__ costs more than all the rest.
        value = object.__new__(self._model)
        object.__setattr__(value, "__dict__", values)
        return value


converter = cache(Converter)


def _default(field: Field[Any]) -> Any:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _codec(hint: Any, wire: Descriptor, name: str) -> _Codec:
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    if get_origin(hint) is tuple:
        if wire.has_presence:
            return _wrapped(hint, wire.message_type, name)
        return _list(_codec(get_args(hint)[0], wire, name))
    if hint == Mapping[str, str]:
        return (
            _wrapped(hint, wire.message_type, name) if wire.has_presence else _Codec(dict, _pairs)
        )
    if get_origin(hint) is Mapping:
        return _Codec(_struct, json_format.MessageToDict)
    if hint is datetime:
        return _timestamp(name)
    if wire.enum_type:
        return _enum(hint, wire, name)
    if not wire.message_type:
        return _Codec()
    if hint is str:
        return _Codec(lambda text: [{"text": {"text": text}}], _joined_text)
    nested = converter(hint, wire.message_type)
    return _Codec(nested.to_fields, nested.from_message)


def _list(item: _Codec) -> _Codec:
    write, read = item
    if write is None or read is None:
        return _Codec(None, lambda items: tuple(items[:]))  # A slice is quicker than an iterator.
    return _Codec(lambda items: [*map(write, items)], lambda items: tuple(map(read, items[:])))


def _wrapped(hint: Any, wrapper: Descriptor, name: str) -> _Codec:
    """A list or a map inside a message of its own, which lets it be absent as well as empty."""
    (inner,) = wrapper.fields
    write, read = _codec(hint, inner, name)
    return _Codec(
        lambda items: {inner.name: (write or list)(items)},
        lambda message: (read or tuple)(getattr(message, inner.name)),
    )


def _enum(hint: Any, wire: Descriptor, name: str) -> _Codec:
    prefix = wire.enum_type.values_by_number[0].name.removesuffix("UNSPECIFIED")
    words = {v.number: v.name.removeprefix(prefix).lower() for v in wire.enum_type.values}
    del words[0]
    vocabulary: Any = hint if issubclass(hint, StrEnum) else StrEnum(name, [*words.values()])

    class Numbers(dict[str, int]):
        def __missing__(self, word: str) -> int:
            return numbers[member_of(vocabulary, word, name)]

    class Members(dict[int, object]):
        def __missing__(self, number: int) -> object:
            if number == 0 and wire.has_presence:
                return None
            return member_of(vocabulary, number or "unspecified", name)

    numbers = Numbers({word: number for number, word in words.items()})
    members = Members({number: hint(word) for number, word in words.items()})
    return _Codec(numbers.__getitem__, members.__getitem__)


def _timestamp(name: str) -> _Codec:
    def write(moment: datetime) -> dict[str, int]:
        if moment.tzinfo is None:
            raise InvalidArgument(f"{name} must be a datetime with a time zone")
        since = moment - _EPOCH
        return {"seconds": since.days * 86400 + since.seconds, "nanos": since.microseconds * 1000}

    def read(stamp: Any) -> datetime:
        try:
            return _EPOCH + timedelta(0, stamp.seconds, stamp.nanos // 1000)
        except OverflowError:
            raise InvalidArgument(f"{name} must be within the years 1 to 9999") from None

    return _Codec(write, read)


def _pairs(pairs: Mapping[str, str]) -> dict[str, str]:
    return dict(sorted(pairs.items()))  # The wire keeps no order.


def _struct(values: Mapping[str, Any]) -> Struct:
    struct = Struct()
    struct.update(dict(values))
    return struct


def _joined_text(blocks: Any) -> str:
    if any(block.WhichOneof("block") != "text" for block in blocks):
        raise InvalidArgument("content holds a block that is not text; memory is text only")
    return "".join(block.text.text for block in blocks)
