"""The whole way: Memory, the client, the server, the gate and a store."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from memory_protocol import Memory, errors, model, open_provider
from memory_protocol._server.access import Tokens
from memory_protocol.grpc import GrpcProvider, Server

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "grpc.md"


@pytest.fixture
def provider(clock):
    with open_provider("memory:", clock=clock) as opened:
        yield opened


def test_a_remote_memory_answers_as_the_local_one_does(provider, server):
    with Memory.open(server.url, project="büro", session="s1") as remote:
        local = Memory(provider, remote.caller)
        id = remote.record("Deploy from main; see [[runbook]].", type="project", tags=["ops"]).id
        remote.record("The runbook is in the wiki.", type="reference", id="runbook")
        remote.reinforce(id)
        assert remote.get(id).owner == "büro"
        assert list(remote.list()) == list(local.list())
        recalled = remote.recall("deploy", explain=True)
        assert recalled.records[0].id == id
        assert recalled == local.recall("deploy", explain=True)


def test_the_largest_record_crosses_and_one_byte_more_is_refused(server):
    with Memory.open(server.url) as memory:
        text = "x " * 2**19
        assert memory.get(memory.record(text, type="user").id).content == text
        with pytest.raises(errors.InvalidArgument, match=r"content is .* the limit is"):
            memory.record(text + "x", type="user")


def test_a_core_client_recalls_what_it_wrote(core_client):
    for scope in model.MemoryScope:
        core_client.record(model.RecordRequest(type="user", scope=scope, content=f"A {scope} fact"))
    assert len(core_client.recall(model.RecallRequest()).records) == 3


def test_a_token_comes_from_an_argument_the_url_or_the_environment(provider, stack, monkeypatch):
    tokens = Tokens(provider.store)
    token, secret = tokens.create("acme", "read")
    server = stack.enter_context(Server(provider, "127.0.0.1:0"))
    provider.record(model.RecordRequest(namespace="acme", type="user", scope="global", content="x"))
    anonymous = stack.enter_context(GrpcProvider(server.address))
    clients = [
        GrpcProvider(server.address, token=secret),
        GrpcProvider(server.address, token=f"Bearer {secret}"),
        GrpcProvider(server.address, token=secret, core_only=True),
        GrpcProvider.from_url(f"grpc://{secret}@{server.address}"),
        GrpcProvider.from_url(f"{server.url}/?token={secret}"),
    ]
    monkeypatch.setenv("MEMP_TOKEN", f"{secret}\r\n")
    clients.append(GrpcProvider(server.address))
    for client in map(stack.enter_context, clients):
        assert len(client.list_records(model.ListRecordsRequest()).records) == 1
    tokens.revoke(token.id)
    for client in (anonymous, *clients):
        with pytest.raises(errors.Unauthenticated):
            client.list_records(model.ListRecordsRequest())


def test_the_guides_grpcurl_commands_print_what_it_shows(server):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not on PATH")
    sessions = "".join(re.findall(r"```console\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    examples = re.findall(r"^\$ (grpcurl (?:.*\\\n)*.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE)
    assert len(examples) == GUIDE.read_text().count("$ grpcurl") > 3
    for command, shown in examples:
        assert "127.0.0.1:50051" in command
        command = command.replace("127.0.0.1:50051", server.address)
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        printed = iter(map(str.strip, (done.stdout + done.stderr).splitlines()))
        for line in map(str.strip, shown.splitlines()):
            assert line == "…" or line in printed, f"{command}\n{done.stdout}{done.stderr}"


def test_the_guides_python_clients_run(server, capsys):
    blocks = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    for code in blocks:
        if "grpc://127.0.0.1:50051" in code:
            exec(code.replace("127.0.0.1:50051", server.address), {})
    assert capsys.readouterr().out.splitlines() == ["Deploy only from main."] * 2
