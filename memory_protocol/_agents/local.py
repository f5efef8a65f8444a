"""Tells which stores are on this machine's disk, without opening them."""

import os
import re

from memory_protocol.errors import NotFound

_LOCAL = re.compile(r"(?:(file|sqlite):(?://)?|(?![A-Za-z_][\w+.-]+:))(.+)", re.I | re.S)


def local_path(url: str) -> str:
    """The absolute path of a folder or an SQLite file, and "" for any other store."""
    local = _LOCAL.fullmatch(url)
    return os.path.abspath(os.path.expanduser(local[2])) if local else ""


def anchored(url: str) -> str:
    """`url` in a form that names the same store from every directory."""
    if not (local := _LOCAL.fullmatch(url)) or os.path.isabs(local[2]):
        return url
    return f"{local[1]}:{local_path(url)}" if local[1] else local_path(url)


def no_store_at(path: str) -> NotFound:
    return NotFound(f"there is no store at {path}: check --store or MEMP_STORE")
