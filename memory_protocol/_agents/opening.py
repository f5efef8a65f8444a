"""Opens memory for a process that a host started, wherever the agent has gone since."""

import os
from pathlib import Path
from typing import Any

from memory_protocol._client.memory import Memory
from memory_protocol._client.resolver import anchored, named_project, store_url
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._support.project import worktrees
from memory_protocol.store._url import path_in


def store_of(url: str | None, directory: str) -> str:
    """A relative path starts at the host's directory or, if it is found there, the repository's."""
    url = store_url(url)
    if not (path := path_in(url)) or os.path.isabs(os.path.expanduser(path)):
        return anchored(url)
    starts = [os.path.abspath(directory), str(worktrees(directory)[0])]
    places = [os.path.join(start, path) for start in starts]
    return url.removesuffix(path) + next(filter(os.path.exists, places), places[0])


def open_for_host(
    store: str, project: str | None, directory: str, *, without: str = "", **options: Any
) -> Memory:
    """`without` is a mount to leave out."""
    memory = Memory.open(store, project=named_project(project) or Path(directory), **options)
    if without and (mounts := getattr(memory.provider, "mounts", None)):
        mounts[:] = [mount for mount in mounts if mount.name != without]
    return memory


def mounts_down(provider: MemoryProvider) -> dict[str, str]:
    """A sentence for each mount that the latest call went without."""
    down = getattr(provider, "down", {})
    return {
        name: f"The mount {name} is down and was left out: {why}." for name, why in down.items()
    }
