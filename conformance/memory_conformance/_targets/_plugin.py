"""A plugin executable, launched as a PluggableHarness host would launch it."""

import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any
from urllib.parse import quote

import grpc

from memory_conformance._signals import CannotRun
from memory_conformance._targets._base import Connection
from memory_conformance._targets._command import Command
from memory_conformance._targets._wire import WireConnection
from memory_protocol._wire import go_plugin_pb2, go_plugin_pb2_grpc, kernel_pb2, kernel_pb2_grpc
from memory_protocol.rules import count_tokens

HANDSHAKE_SECONDS = 60
_EXIT_SECONDS = 2
_KERNEL_BROKER_ID = 1
_ENVIRONMENT = {
    "PLUGGABLEHARNESS_AGENT_PLUGIN": "pluggableharness-agent-v1-a6f3c9d2-plugin-handshake",
    "PLUGIN_PROTOCOL_VERSIONS": "1",
    "PLUGIN_MIN_PORT": "10000",
    "PLUGIN_MAX_PORT": "25000",
}
_HANDSHAKE = re.compile(
    r"1\|1\|(?:unix\|(?P<path>[^|]+)|tcp\|(?P<host>(?:127\.0\.0\.1|localhost|\[::1\]):\d{1,5}))"
    r"\|grpc(?:\|.*)?"
)


class Plugin(Command):
    """It names its own address in a handshake, is offered a token counter, and is told to stop."""

    def __init__(self, arguments: Sequence[str]) -> None:
        super().__init__(arguments)
        self.name = f"plugin:{shlex.join(arguments)}"
        self._held = ExitStack()
        self._channel: grpc.Channel | None = None

    def connect(self, timeout: float) -> Connection:
        folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="host-"))
        environment = {**_ENVIRONMENT, "PLUGIN_UNIX_SOCKET_DIR": folder}
        process = self._spawn(self._arguments, environment, stdout=subprocess.PIPE)
        assert process.stdout
        handshake = self._handshake(process.stdout)
        path = handshake["path"] and quote(os.path.abspath(handshake["path"]))
        self._channel = self._held.enter_context(
            grpc.insecure_channel(
                f"unix:{path}" if path else handshake["host"], [("grpc.enable_http_proxy", 0)]
            )
        )
        self._offer_kernel(self._channel, os.path.join(folder, "kernel.sock"))
        return WireConnection(f"grpc://{path or handshake['host']}", timeout, self._last_words)

    def stop(self, kill: bool = False) -> None:
        channel, self._channel = self._channel, None
        if channel and self._process and not kill:
            controller = go_plugin_pb2_grpc.GRPCControllerStub(channel)
            with suppress(grpc.RpcError):
                controller.Shutdown(go_plugin_pb2.Empty(), timeout=_EXIT_SECONDS)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        super().stop(kill=True)
        self._held.close()

    def _handshake(self, stdout: IO[bytes]) -> re.Match[str]:
        first: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=_drain, args=(stdout, first), daemon=True).start()
        try:
            line = first.get(timeout=HANDSHAKE_SECONDS)
        except Empty:
            raise CannotRun(
                f"the plugin printed no handshake in {HANDSHAKE_SECONDS} s; it must end the line "
                f"and flush it{self._last_words()}"
            ) from None
        if not line:
            raise CannotRun(f"the plugin printed no handshake{self._last_words()}")
        if handshake := _HANDSHAKE.fullmatch(text := os.fsdecode(line).strip()):
            return handshake
        raise CannotRun(
            f"the plugin's first line on stdout is {text!r:.200}; a host needs "
            f"1|1|unix|PATH|grpc or 1|1|tcp|127.0.0.1:PORT|grpc{self._last_words()}"
        )

    def _offer_kernel(self, channel: grpc.Channel, path: str) -> None:
        """A plugin without a broker is still used, so nobody waits for this call's outcome."""
        kernel = grpc.server(ThreadPoolExecutor(4))
        kernel_pb2_grpc.add_KernelCallbackServiceServicer_to_server(_Kernel(), kernel)
        kernel.add_insecure_port(f"unix:{quote(path)}")
        kernel.start()
        self._held.callback(kernel.stop, None)
        over = threading.Event()
        self._held.callback(over.set)

        def offers() -> Iterator[go_plugin_pb2.ConnInfo]:
            yield go_plugin_pb2.ConnInfo(service_id=_KERNEL_BROKER_ID, network="unix", address=path)
            over.wait()

        stream = go_plugin_pb2_grpc.GRPCBrokerStub(channel).StartStream(offers())
        self._held.callback(stream.cancel)


class _Kernel(kernel_pb2_grpc.KernelCallbackServiceServicer):
    """Counts as a host with no tokenizer does."""

    def CountTokens(
        self, request: kernel_pb2.CountTokensRequest, context: Any
    ) -> kernel_pb2.CountTokensResponse:
        text = "".join(block.text.text for block in request.content)
        return kernel_pb2.CountTokensResponse(count=count_tokens(text))


def _drain(stdout: IO[bytes], first: SimpleQueue[bytes]) -> None:
    """Later output is read and dropped, or else a talkative plugin would block."""
    with stdout:
        first.put(stdout.readline(1 << 16))
        while stdout.read(1 << 16):
            pass
