import os
import re
import signal
import sys
import sysconfig
import time
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memory_protocol import Memory, plugin
from memory_protocol.errors import FailedPrecondition, InvalidArgument, Unsupported
from memory_protocol.model import (
    ConfigureRequest,
    GetRecordRequest,
    RecallRequest,
    RecordRequest,
)

MEMP_PLUGIN = [Path(sysconfig.get_path("scripts"), "memp-plugin")]
GUIDE = Path(__file__).parents[2] / "docs/guides/plugin-hosts.md"
PRELUDE = """
from memory_protocol import plugin
import os, time
from memory_protocol import MemoryProvider, StoreProvider, model
from memory_providers import InMemoryStore
"""
OWN_PROVIDER = """
class Echo(MemoryProvider):
    record = recall = list_records = update_record = delete_record = None

    def get_record(self, request):
        print("asked for a record", flush=True)
        tokens = plugin.count_tokens(request.id)
        return model.MemoryRecord(type="user", scope="global", content="x", tokens=tokens)
"""


def write(provider, text="12345678"):
    request = RecordRequest(type="project", scope="project", content=text)
    return provider.get_record(GetRecordRequest(id=provider.record(request).id))


def count_42(request, context):
    assert request == b"\x0a\x0c\x0a\x0a\x0a\x0812345678"
    return b"\x08\x2a\x10\x01"


def test_a_life_with_a_host(launch, tmp_path, memp_home):
    host = launch(MEMP_PLUGIN)
    assert host.handshake == f"1|1|unix|{host.socket}|grpc\n"
    assert Path(host.socket).parent.stat().st_mode & 0o777 == 0o700
    health = health_pb2_grpc.HealthStub(host.channel)
    answer = health.Check(health_pb2.HealthCheckRequest(service="plugin"))
    assert answer.status == answer.SERVING
    assert list(host.channel.unary_stream("/plugin.GRPCStdio/StreamStdio")(b"")) == []
    host.offer(count_42)

    assert host.provider.describe().name == "memory-protocol"
    settings = host.provider.get_capabilities().settings
    assert " ".join(s.name for s in settings) == "store project review token_budget capture"
    with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
        host.channel.unary_unary("/pluggableharness.tool.v1.ToolService/Describe")(b"")
    assert (os.listdir(memp_home), os.listdir(tmp_path)) == ([], ["stderr"])

    for config, cause in [({"stor": "x"}, "unknown setting 'stor'"), ({"review": "no"}, "bool")]:
        with pytest.raises(InvalidArgument, match=cause):
            host.provider.configure(ConfigureRequest(config=config))
    with pytest.raises(InvalidArgument, match="unknown store scheme"):
        host.provider.configure(ConfigureRequest(config={"store": "sqlte:/x"}))
    with pytest.raises(FailedPrecondition, match="call Configure first"):
        write(host.provider)
    config = {"store": "sqlite:db", "project": "shop", "review": True}
    host.provider.configure(ConfigureRequest(config=config))

    host.process.send_signal(signal.SIGINT)
    record = write(host.provider)
    assert (record.tokens, record.owner, record.status) == (42, "shop", "pending")
    assert host.shut_down() == 0
    assert not Path(host.socket).parent.exists()
    assert (host.process.stdout.read(), host.log.read_text()) == ("", "")
    with Memory.open(f"sqlite:{tmp_path / 'db'}", project="shop") as memory:
        assert memory.get(record.id).content == "12345678"


@pytest.mark.parametrize(
    ("environment", "cause"),
    [
        ({"PLUGGABLEHARNESS_AGENT_PLUGIN": "wrong"}, "is a memory plugin"),
        ({"PLUGIN_CLIENT_CERT": "a certificate"}, "Turn AutoMTLS off"),
    ],
)
def test_a_launch_that_cannot_work_is_explained(launch, environment, cause):
    host = launch(MEMP_PLUGIN, **environment)
    assert (host.handshake, host.process.wait(30)) == ("", 1)
    [line] = host.log.read_text().splitlines()
    assert cause in line


def test_a_noisy_provider_class_gets_the_hosts_count(launch, tmp_path):
    (awkward := tmp_path / ("a|b %41" + "c" * 100)).mkdir()
    noise = "print('hello', flush=True); os.write(1, b'from C'); os.system('echo child')\n"
    host = launch(PRELUDE + noise + OWN_PROVIDER + "plugin.run(Echo)", TMPDIR=str(awkward))
    host.offer(count_42)
    assert host.provider.describe().name == "Echo"
    assert not host.provider.get_capabilities().ratification
    assert host.provider.get_record(GetRecordRequest(id="12345678")).tokens == 42
    host.process.terminate()
    assert (host.process.wait(30), host.process.stdout.read()) == (0, "")
    assert host.log.read_text() == "hello\nfrom Cchild\nasked for a record\n"


def test_the_count_falls_back_and_takes_up_a_late_offer(launch):
    assert plugin.count_tokens("12345678") == 2
    host = launch(PRELUDE + "plugin.run(StoreProvider(InMemoryStore()))")
    assert write(host.provider).tokens == 2
    host.offer(count_42)
    deadline = time.monotonic() + 30
    while write(host.provider).tokens != 42:
        assert time.monotonic() < deadline


def test_a_kernel_that_does_not_count_is_asked_once_and_its_hanging_up_ends_us(launch):
    host = launch(PRELUDE + "plugin.run(InMemoryStore())")
    host.offer(None)
    assert [write(host.provider).tokens for _ in range(3)] == [2, 2, 2]
    host.broker.cancel()
    assert host.process.wait(30) == 0
    [line] = host.log.read_text().splitlines()
    assert line.startswith("[WARN] the host did not count tokens (UNIMPLEMENTED)")


def test_the_plugin_ends_when_its_parent_is_killed(launch):
    parent = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    host = launch([sys.executable, "-c", parent, *MEMP_PLUGIN])
    host.process.kill()
    assert host.process.stdout.read() == ""  # The pipe ends only when the plugin does.
    assert not Path(host.socket).parent.exists()


def test_a_provider_that_hangs_does_not_hold_up_the_exit(launch):
    stuck = "class Stuck(InMemoryStore):\n    def close(self): time.sleep(600)\n"
    host = launch(PRELUDE + stuck + "plugin.run(Stuck())")
    assert host.shut_down() == 1
    assert not Path(host.socket).parent.exists()


def test_a_factory_waits_for_its_settings_and_cannot_overclaim(launch):
    run = "plugin.run(lambda key: Echo(), settings=[model.Setting(name='key', required=True)])"
    host = launch(PRELUDE + OWN_PROVIDER + run)
    assert host.provider.describe().name == "notes"
    with pytest.raises(FailedPrecondition, match="call Configure first"):
        write(host.provider)
    with pytest.raises(InvalidArgument, match="key is required"):
        host.provider.configure(ConfigureRequest())
    host.provider.configure(ConfigureRequest(config={"key": "k"}))
    with pytest.raises(Unsupported, match="search"):
        host.provider.recall(RecallRequest(query="tea"))
    assert "[WARN] the provider supports less" in host.log.read_text()


@pytest.mark.parametrize(
    ("number", "name", "config"), [(0, "InMemoryStore", {}), (1, "notes", {"path": "my.db"})]
)
def test_the_guide_runs(launch, tmp_path, number, name, config):
    host = launch(re.findall(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[number])
    host.offer(count_42)
    assert host.provider.describe().name == name
    host.provider.configure(ConfigureRequest(config=config))
    assert write(host.provider).tokens == 42
    assert host.shut_down() == 0
    assert [path.name for path in tmp_path.glob("*.db")] == list(config.values())
