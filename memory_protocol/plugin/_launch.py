"""What passes between host and plugin before gRPC: the cookie, the socket and the handshake."""

import os
import re
import sys
import tempfile
from functools import cache

_COOKIE_NAME = "PLUGGABLEHARNESS_AGENT_PLUGIN"
_COOKIE = "pluggableharness-agent-v1-a6f3c9d2-plugin-handshake"
# A socket's whole path has about 100 bytes, and must survive both the handshake and a URI.
_USABLE_FOLDER = re.compile(r"/[\w./+-]{0,70}", re.ASCII)


@cache
def reserve_stdout() -> int | None:
    """The real stdout if a host launched us. What is printed, even by C code, goes to stderr."""
    if os.environ.get(_COOKIE_NAME) != _COOKIE:
        return None
    del os.environ[_COOKIE_NAME]  # What the provider starts is no plugin.
    real = os.dup(1)
    os.dup2(2, 1)
    return real


def check_launch() -> int:
    """Return where the handshake goes, or exit with the reason why there can be none."""
    stdout = reserve_stdout()
    if stdout is None:
        sys.exit(
            "This program is a memory plugin, for a PluggableHarness host to launch. "
            "To try it, run: memp certify plugin:COMMAND"
        )
    if os.environ.get("PLUGIN_CLIENT_CERT"):
        sys.exit(
            "[ERROR] The host asks for AutoMTLS (PLUGIN_CLIENT_CERT is set), which this plugin "
            "cannot serve. Turn AutoMTLS off: the plugin's socket is private to its user."
        )
    return stdout


def private_folder() -> "tempfile.TemporaryDirectory[str]":
    """Nothing authenticates a caller, so only our user may reach the socket."""
    parent = os.environ.get("PLUGIN_UNIX_SOCKET_DIR") or tempfile.gettempdir()
    usable = _USABLE_FOLDER.fullmatch(parent) and os.path.isdir(parent)
    return tempfile.TemporaryDirectory(
        prefix="memp-", dir=parent if usable else "/tmp", ignore_cleanup_errors=True
    )


def shake_hands(stdout: int, socket_path: str) -> None:
    try:
        os.write(stdout, f"1|1|unix|{socket_path}|grpc\n".encode())
    except BrokenPipeError:
        sys.exit("[ERROR] The host went away before the handshake.")
