"""`memp-plugin` under the real go-plugin, from Debian's golang-github-hashicorp-go-plugin-dev."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
from google.protobuf.message_factory import GetMessageClass

from memory_protocol._wire import hook_pb2, memory_pb2, tool_pb2

pytestmark = pytest.mark.full
GOPATH = Path("/usr/share/gocode")
MEMORY = memory_pb2.DESCRIPTOR.services_by_name["MemoryService"].methods_by_name
TOOLS = tool_pb2.DESCRIPTOR.services_by_name["ToolService"].methods_by_name
HOOKS = hook_pb2.DESCRIPTOR.services_by_name["HookSubscriberService"].methods_by_name


@pytest.fixture
def host(tmp_path):
    if not (shutil.which("go") and (GOPATH / "src/github.com/hashicorp/go-plugin").is_dir()):
        pytest.skip("needs Debian's Go, go-plugin and gRPC packages, which .ci/full installs")
    settings = {"GOPATH": str(GOPATH), "GO111MODULE": "off", "CGO_ENABLED": "0"}
    build = ["go", "build", "-o", tmp_path / "host", Path(__file__).parent / "go_host/main.go"]
    subprocess.run(build, env=os.environ | settings, check=True)
    command = [tmp_path / "host", Path(sysconfig.get_path("scripts"), "memp-plugin")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        yield run


def test_a_session_from_the_probe_to_the_shutdown(host):
    def call(method, status="OK", **fields):
        request = GetMessageClass(method.input_type)(**fields).SerializeToString().hex()
        path = f"/{method.containing_service.full_name}/{method.name}"
        print(path, request, file=host.stdin, flush=True)
        code, _, reply = host.stdout.readline().partition(" ")
        assert code == status
        return GetMessageClass(method.output_type).FromString(bytes.fromhex(reply))

    call(TOOLS["Describe"], "Unimplemented")
    assert call(MEMORY["Describe"]).producer.category == 4
    settings = call(MEMORY["GetCapabilities"]).capabilities.config_schema.attributes
    assert "token_budget" in [setting.name for setting in settings]
    call(MEMORY["Configure"], config={"store": "memory:", "token_budget": 50})

    for text in ("Liebt grünen Tee.", "Works from Oslo."):
        asked = {"tool_name": "memory.remember", "arguments": {"text": text, "type": "user"}}
        assert "Saved" in call(TOOLS["Invoke"], call=asked).event.result.payload["text"]
    assert [record.tokens for record in call(MEMORY["Recall"]).records] == [42]
    call(MEMORY["GetRecord"], "NotFound", id="nothing")
    ended = {"session_end": {"session_id": "s1"}}
    assert call(HOOKS["DispatchHook"], payload=ended, mode="HOOK_MODE_OBSERVE").HasField("observe")
    assert host.communicate()[0] == "Exited 0\n"
