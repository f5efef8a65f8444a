"""Reads what a user typed as a target."""

import os
import re
import shlex
import shutil
from collections.abc import Callable

from memory_conformance._signals import CannotRun
from memory_conformance._targets._base import Connection, Target
from memory_conformance._targets._command import Command
from memory_conformance._targets._in_process import Direct, Factory, InProcess, ProviderUrl
from memory_conformance._targets._plugin import Plugin
from memory_conformance._targets._wire import Address, WireConnection
from memory_protocol.store._url import scheme_of

__all__ = ["Connection", "Direct", "Factory", "Target", "WireConnection", "target_for"]

# By scheme; each is given the text after the colon. Any other scheme is a provider URL.
_KINDS: dict[str, Callable[[str], Target]] = {
    "grpc": lambda rest: Address(f"grpc:{rest}"),
    "grpcs": lambda rest: Address(f"grpcs:{rest}"),
    "exec": lambda rest: Command(_split(rest)),
    "plugin": lambda rest: Plugin(_split(rest)),
}
_DURABLE_SCHEMES = {"file", "sqlite", "postgresql", "postgres"}
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):\d{1,5}")
_PASSWORD = re.compile(r"(?<=://)[^/?#]*@|(?<=[?&])(password|token)=[^&]*")


def target_for(target: str | Factory, durable: bool = False) -> Target:
    """A URL, an address, a folder, a command or a factory, as a `Target`."""
    if callable(target):
        return InProcess(target, getattr(target, "__qualname__", "a factory"))
    if not isinstance(target, str):
        raise CannotRun(f"give a function that makes the {type(target).__name__}, or its class")
    found = _parse(target)
    found.name = _PASSWORD.sub("", found.name)
    found.durable |= durable
    return found


def _parse(text: str) -> Target:
    if _HOST_AND_PORT.fullmatch(text):
        return Address(f"grpc://{text}")
    if scheme := scheme_of(text):
        rest = text.partition(":")[2]
        if scheme in _KINDS:
            return _KINDS[scheme](rest)
        return ProviderUrl(text, text, scheme in _DURABLE_SCHEMES and rest != ":memory:")
    if os.path.isdir(text):
        return ProviderUrl(text, text, durable=True)
    if (words := _split(text)) and shutil.which(words[0]):
        return Command(words)
    # Opened as a path, a typing mistake would be certified as a new, empty folder.
    raise CannotRun(
        f"{text!r} is not a provider URL, a HOST:PORT, an existing folder or a command; "
        "try grpc://127.0.0.1:50051, sqlite:PATH or package.module:factory"
    )


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise CannotRun(f"cannot read the command {command!r}: {error}") from None
