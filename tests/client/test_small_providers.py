"""What a smaller provider cannot honour is refused or named, never dropped."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from memory_protocol import Caller, Memory, StoreProvider, open_provider
from memory_protocol._cli import main
from memory_protocol.errors import Unsupported
from memory_protocol.grpc import GrpcProvider, Server
from memory_providers import InMemoryStore


@pytest.fixture
def server():
    with open_provider("memory:") as provider, Server(provider, "127.0.0.1:0") as server:
        yield server


@pytest.fixture
def core_only(server, monkeypatch):
    """The URL of a provider with no extension."""
    small = GrpcProvider(server.address, core_only=True)
    monkeypatch.setattr("os.small_provider", lambda: small, raising=False)
    yield "os:small_provider"
    small.close()


def test_an_ignored_caller_is_named_once(core_only, caplog):
    memory = Memory.open(core_only, project="shop", ancestors="s0")
    memory.record("Tea.", type="user")
    memory.recall()
    [warning] = caplog.messages
    assert "caller's project, ancestors:" in warning


def test_a_caller_given_directly_is_named_too(core_only, caplog):
    Memory(open_provider(core_only), Caller(session="s", writer="bot")).recall()
    assert "caller's session, writer:" in caplog.text


def test_nothing_is_said_of_defaults_or_of_what_is_honoured(core_only, server, caplog):
    Memory.open(core_only, semantic=None).recall()
    with Memory.open(server.url, project="shop", session="s") as memory:
        memory.recall()
    assert not caplog.messages


def test_options_that_a_remote_provider_ignores_are_named(server, caplog):
    Memory.open(server.url, semantic=True, count_tokens=len).close()
    assert "ignores semantic, count_tokens" in caplog.text


def test_users_are_never_mixed_on_a_provider_without_namespaces(core_only):
    with pytest.raises(Unsupported, match="namespace"):
        Memory.open(core_only).for_user("alice").record("Tea.", type="user")


def test_a_filter_of_none_needs_no_extension(core_only):
    assert not Memory.open(core_only).context("tea", metadata=None, as_of=None)


def test_a_limit_holds_on_a_provider_that_has_never_heard_of_it():
    class Released(StoreProvider):
        def recall(self, request):
            return super().recall(replace(request, limit=0))

    memory = Memory(Released(InMemoryStore()), Caller())
    memory.load({"content": f"Tea {number}.", "type": "user"} for number in range(3))
    found = memory.recall(limit=1)
    assert (len(found.records), found.left_out_count) == (1, 2)


def test_the_command_does_not_warn_of_its_own_writer(core_only, caplog):
    listed = CliRunner().invoke(main, ["list", "--store", core_only])
    assert listed.exit_code == 0
    assert "ignores" not in listed.output + caplog.text
