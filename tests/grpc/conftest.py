import dataclasses
import enum
import typing
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from types import UnionType

import pytest

from memory_protocol import model
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol.grpc import GrpcProvider, Server


class Scripted(MemoryProvider):
    """Notes each request, and answers with `answer`: a result, an error or a function."""

    answer = model.DeleteResult()
    capabilities = model.Capabilities(extensions=tuple(model.Extension))

    def __init__(self):
        self.requests = []

    def get_capabilities(self):
        return self.capabilities

    def reply(self, request):
        self.requests.append(request)
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer(request) if callable(self.answer) else self.answer

    vars().update(dict.fromkeys([*OPERATIONS, "configure"], reply))


@pytest.fixture
def provider():
    return Scripted()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def server(provider, stack):
    return stack.enter_context(Server(provider, "127.0.0.1:0"))


@pytest.fixture
def client(server, stack):
    return stack.enter_context(GrpcProvider.from_url(server.url))


@pytest.fixture
def core_client(server, stack):
    return stack.enter_context(GrpcProvider(server.address, core_only=True))


@pytest.fixture
def sample():
    """`sample(hint, random)`: a value whose every field is at its default, at zero or filled."""
    return _sample


def _sample(hint, random):
    if isinstance(hint, UnionType):
        return _sample(typing.get_args(hint)[0], random)
    if typing.get_origin(hint) is tuple:
        return tuple(_sample(typing.get_args(hint)[0], random) for _ in range(random.randrange(3)))
    if hint == Mapping[str, str]:
        return random.choice([{}, {"东": "", "a": "b"}])
    if typing.get_origin(hint) is Mapping:
        return {"depth": 2, "nested": {"on": True, "names": ["a"]}}
    if dataclasses.is_dataclass(hint):
        hints = typing.get_type_hints(hint)
        fields = {
            field.name: _sample(hints[field.name], random)
            for field in dataclasses.fields(hint)
            if field.default is dataclasses.MISSING or random.random() < 0.7
        }
        if fields.get("namespace") == "":
            del fields["namespace"]
        return hint(**fields)
    if issubclass(hint, enum.Enum):
        return random.choice(list(hint))
    tokyo = timezone(timedelta(hours=9))
    choices = {
        str: ["", "plain", "Zürich 東京 🧠 100%"],
        int: [0, 7, 2**40],
        float: [0.0, 0.1, 1.0],
        bool: [False, True],
        datetime: [
            model.UNDATED,
            datetime(1969, 7, 20, 20, 17, 40, 1, tzinfo=UTC),
            datetime(9999, 12, 31, 23, 59, 59, 999999, tzinfo=tokyo),
        ],
    }
    return random.choice(choices[hint])
