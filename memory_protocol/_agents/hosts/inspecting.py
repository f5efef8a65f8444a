"""Whether each agent that is found has memory wired in, and what its hook has done."""

import shutil
from collections.abc import Iterable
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


def tuning_of(name: str, project: Path | None) -> list[str]:
    """The hook's flags that can only have been added by hand, and so outlast an install."""
    ours = (change.before for change in HOSTS[name].plan(project, None))
    given = _options(words_of(entry) for entry in ours if runs(entry, "hook"))
    return [f"{flag}={given[flag]}" for flag in ("--budget", "--deadline") if flag in given]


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
            mend = f"`memp install {name}`, with the options that you gave before, mends that"
            problem = f"it runs {program}, which is not there: {mend}"
    captures = any("--capture" in words for words in hooks)
    if captures and (failure := capture_failure(name)):
        problem = f"the latest capture failed: {failure}"
    return AgentStatus(
        name=name,
        found=is_found(HOSTS[name]),
        hooks=bool(hooks),
        tools=bool(servers),
        capture=captures,
        problem=problem,
        store=_options([*hooks, *servers]).get("--store", ""),
        runs=runs_of(name),
    )


def _options(commands: Iterable[list[str]]) -> dict[str, str]:
    """What follows each flag, after a space or an equals sign."""
    words = [p for c in commands for w in c for p in (w.split("=", 1) if w[:2] == "--" else [w])]
    return dict(pairwise(words))
