import os
import socket
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from memory_protocol import Memory
from memory_protocol._cli import main
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import Tokens
from memory_protocol.grpc import Server

pytest.importorskip("starlette")


def test_it_serves_a_remote_store_with_the_shared_options(tmp_path):
    options = {"project": "shop", "session": "s1", "namespace": "acme"}
    with Memory.open(f"sqlite:{tmp_path / 'db'}", **options) as memory:
        memory.record("Only this session", type="project", scope="session", id="mine")
        _, secret = Tokens(memory.provider.store).create("acme", Role.READ)
        with Server(memory.provider, "127.0.0.1:0", tokens=True) as remote:
            command = [sys.executable, "-c", "from memory_protocol._cli import main; main()", "ui"]
            command += ["--no-open", "--port=0", f"--store={remote.url}"]
            command += [f"--{name}={value}" for name, value in options.items()]
            environment = os.environ | {"MEMP_TOKEN": secret}
            with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
                try:
                    url = process.stdout.readline().decode().strip()
                    with httpx.Client(base_url=url, trust_env=False, timeout=30) as client:
                        page, context = client.get("/"), client.get("/context.json")
                        body = {"id": "mine", "caller": context.json()["caller"]}
                        found = client.post("/v1/get_record", json=body)
                finally:
                    process.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert secret not in context.text
    assert found.json()["content"] == "Only this session"
    assert process.returncode == 0


def test_a_port_that_is_taken_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["ui", "--no-open", "--store=memory:", f"--port={port}"])
    assert result.exit_code == 1
    assert f"cannot listen on 127.0.0.1:{port}" in result.output
