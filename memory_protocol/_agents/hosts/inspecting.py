"""Whether each agent that is found has memory wired in, and what its hook has done."""

import shutil
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from memory_protocol._agents.activity import capture_failure, runs_of
from memory_protocol._agents.hosts import HOSTS, Host
from memory_protocol._agents.hosts.commands import runs, words_of
from memory_protocol._support.project import worktrees
from memory_protocol.errors import MemoryProtocolError


class AgentStatus(NamedTuple):
    name: str
    found: bool
    hooks: bool
    tools: bool
    capture: bool
    problem: str
    store: str
    """The one that its commands name, if any."""
    runs: list[tuple[datetime, int]]


def is_found(host: Host) -> bool:
    return bool(shutil.which(host.PROGRAM)) or host.folder().is_dir()


def agent_status(name: str) -> AgentStatus:
    """What is wired in is what uninstalling would take out."""
    ours, problem = [], ""
    for project in {None, Path.cwd(), worktrees(".")[0]}:
        try:
            ours += [change.before for change in HOSTS[name].plan(project, None)]
        except (MemoryProtocolError, OSError) as error:
            problem = str(error).removesuffix("; nothing was changed")
    hooks = [words_of(entry) for entry in ours if runs(entry, "hook")]
    servers = [words_of(entry) for entry in ours if runs(entry, "mcp")]
    for program, *_ in (*hooks, *servers):
        if not shutil.which(program):
            problem = f"it runs {program}, which is not there: `memp install {name}` mends that"
    captures = any("--capture" in words for words in hooks)
    if captures and (failure := capture_failure(name)):
        problem = f"the latest capture failed: {failure}"
    given = dict(pair for words in (*hooks, *servers) for pair in pairwise(words))
    return AgentStatus(
        name=name,
        found=is_found(HOSTS[name]),
        hooks=bool(hooks),
        tools=bool(servers),
        capture=captures,
        problem=problem,
        store=given.get("--store", ""),
        runs=runs_of(name),
    )
