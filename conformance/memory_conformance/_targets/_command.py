"""A gRPC server that the suite launches, and so can restart and kill."""

import os
import shlex
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from memory_conformance._signals import CannotRun
from memory_conformance._targets._base import Connection, Target
from memory_conformance._targets._wire import WireConnection

LAUNCH_SECONDS = 30
_STOP_SECONDS = 5


class Command(Target):
    """It is told a free loopback port through `{port}`, `{address}` and the variable `PORT`."""

    def __init__(
        self,
        arguments: Sequence[str],
        durable: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        if not arguments:
            raise CannotRun("the command to launch is empty")
        self.name = f"exec:{shlex.join(arguments)}"
        self.durable = durable
        self._arguments = arguments
        self._environment = environment or {}
        self._process: subprocess.Popen[bytes] | None = None

    def connect(self, timeout: float) -> Connection:
        return WireConnection(f"grpc://{self._launch()}", timeout, self._last_words)

    def relaunchable(self) -> Target:
        return self

    def stop(self, kill: bool = False) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if not kill:
            _signal(process, kill=False)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            _await_children(process)
        _signal(process, kill=True)
        process.wait()
        self._output.close()

    def _launch(self) -> str:
        """Start the server, and return its address once it listens."""
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        address = f"127.0.0.1:{port}"
        process = self._spawn(
            [a.replace("{port}", str(port)).replace("{address}", address) for a in self._arguments],
            {"PORT": str(port)},
        )
        deadline = time.monotonic() + LAUNCH_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
                return address
            time.sleep(0.02)
        raise CannotRun(
            f"the command did not listen on {address}, which it is given as {{address}}, "
            f"{{port}} and $PORT{self._last_words()}"
        )

    def _spawn(
        self, arguments: Sequence[str], environment: Mapping[str, str], stdout: int | None = None
    ) -> "subprocess.Popen[bytes]":
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            # A group of its own: Ctrl-C must leave it running until the suite has cleaned up.
            self._process = subprocess.Popen(
                arguments,
                env={**os.environ, **self._environment, **environment},
                stdin=subprocess.DEVNULL,
                stdout=stdout or self._output,
                stderr=self._output,
                start_new_session=True,
            )
        except OSError as error:
            self._output.close()
            raise CannotRun(f"cannot launch {arguments[0]!r}: {error.strerror}") from None
        return self._process

    def _last_words(self) -> str:
        """How the process ended and what it last printed, to end a message with."""
        if self._process is None:
            return ""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        status = self._process.returncode
        self._output.seek(max(self._output.seek(0, os.SEEK_END) - 1500, 0))
        output = self._output.read().decode(errors="replace").strip()
        ending = "" if status is None else f"; it exited with status {status}"
        return ending + (f". Its last output:\n{output}" if output else "")


def _signal(process: "subprocess.Popen[bytes]", kill: bool) -> None:
    """Signal the whole group, since `npm start` or a shell script is not itself the server."""
    if os.name == "nt":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL if kill else signal.SIGTERM)


def _await_children(process: "subprocess.Popen[bytes]") -> None:
    """A wrapper can end at once, while the server that it started is still saving."""
    deadline = time.monotonic() + _STOP_SECONDS
    with suppress(ProcessLookupError, PermissionError):
        while os.name != "nt" and time.monotonic() < deadline:
            os.killpg(process.pid, 0)
            time.sleep(0.02)
