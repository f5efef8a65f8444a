"""A stand-in host. It writes go-plugin's messages byte by byte, so it checks our .proto too."""

import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest

from memory_protocol.grpc import GrpcProvider

COOKIE = {"PLUGGABLEHARNESS_AGENT_PLUGIN": "pluggableharness-agent-v1-a6f3c9d2-plugin-handshake"}


class Launched:
    def __init__(self, command, folder, environment, held):
        self.held, self.log = held, folder / "stderr"
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **COOKIE, **environment},
            stdout=subprocess.PIPE,
            stderr=held.enter_context(self.log.open("w")),
            text=True,
        )
        held.enter_context(self.process)
        held.callback(self.process.kill)
        self.handshake = self.process.stdout.readline()
        if self.handshake.startswith("1|1|unix|"):
            self.socket = self.handshake.split("|")[3]
            self.channel = held.enter_context(grpc.insecure_channel(f"unix:{self.socket}"))
            self.provider = held.enter_context(GrpcProvider.from_url(f"grpc://{self.socket}"))

    def offer(self, count_tokens=None):
        """Open the broker's stream, and offer a kernel on it as service 1."""
        path = self.held.enter_context(tempfile.TemporaryDirectory(dir="/tmp")) + "/kernel"
        methods = {"CountTokens": grpc.unary_unary_rpc_method_handler(count_tokens)}
        service = grpc.method_handlers_generic_handler(
            "pluggableharness.kernel.v1.KernelCallbackService", methods if count_tokens else {}
        )
        kernel = grpc.server(ThreadPoolExecutor(2), handlers=[service])
        kernel.add_insecure_port(f"unix:{path}")
        kernel.start()
        self.held.callback(kernel.stop, None)
        over = threading.Event()
        self.held.callback(over.set)

        def offers():
            yield b"\x08\x01\x12\x04unix\x1a" + bytes([len(path)]) + path.encode()
            over.wait()

        self.broker = self.channel.stream_stream("/plugin.GRPCBroker/StartStream")(offers())

    def shut_down(self):
        self.channel.unary_unary("/plugin.GRPCController/Shutdown")(b"", timeout=30)
        return self.process.wait(30)


@pytest.fixture
def launch(tmp_path):
    """Launches a command, or the text of a Python program."""

    def start(program, **environment):
        if isinstance(program, str):
            (script := tmp_path / "notes.py").write_text(program)
            program = [sys.executable, script]
        return Launched(program, tmp_path, environment, held)

    with ExitStack() as held:
        yield start
