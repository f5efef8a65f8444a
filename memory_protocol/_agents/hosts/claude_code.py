"""Our entries in Claude Code's settings: two hooks and one MCP server."""

import os
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, TypeVar

from memory_protocol._agents.hosts.settings_file import Json, SettingsFile

_EVENTS = ("SessionStart", "UserPromptSubmit")
_SERVER = "memp"
# Well past the hook's own deadline, so that it is the hook that says what went wrong.
_TIMEOUT_SECONDS = 10
_Container = TypeVar("_Container", Json, list[Any])


class Change(NamedTuple):
    """One entry of ours that was added, replaced or removed."""

    file: SettingsFile
    place: str
    before: Json | None
    after: Json | None


def plan(
    project: Path | None, hook: Sequence[str] | None, server: Sequence[str] | None
) -> list[Change]:
    """Read the user's settings, or a project's, and give them these commands; `None` removes one.

    Nothing is written until the changes' files are saved.
    """
    settings, servers = map(SettingsFile, _paths(project))
    changes = [*_set_hooks(settings, hook), *_set_server(servers, server)]
    for change in changes:
        change.file.check_writable()
    return changes


def launcher() -> list[str]:
    """How to run this very installation, whatever the host's PATH is."""
    for folder in (Path(sys.argv[0]).absolute().parent, Path(sysconfig.get_path("scripts"))):
        script = folder / ("memp.exe" if os.name == "nt" else "memp")
        if script.is_file():
            return [script.as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", "memory_protocol"]


def _paths(project: Path | None) -> tuple[Path, Path]:
    if project:
        return project / ".claude" / "settings.json", project / ".mcp.json"
    if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
        folder = Path(moved).expanduser()
        return folder / "settings.json", folder / ".claude.json"
    return Path.home() / ".claude" / "settings.json", Path.home() / ".claude.json"


def _set_hooks(file: SettingsFile, command: Sequence[str] | None) -> list[Change]:
    changes = []
    hooks = _member(file, file.value, "hooks", dict)
    for event in _EVENTS:
        groups = _member(file, hooks, event, list)
        ours = [(g, entry) for g in groups for entry in _entries(g) if _is_our_hook(entry)]
        place = f"hooks.{event}"
        if command and ours:
            (_, entry), *ours = ours
            before = dict(entry)
            entry["command"] = shlex.join(command)
            entry.pop("args", None)
            if entry != before:
                changes.append(Change(file, place, before, entry))
        elif command:
            entry = {"type": "command", "command": shlex.join(command), "timeout": _TIMEOUT_SECONDS}
            hooks[event] = [*groups, {"hooks": [entry]}]
            changes.append(Change(file, place, None, entry))
        for group, entry in ours:
            group["hooks"] = [other for other in group["hooks"] if other is not entry]
            if not group["hooks"]:
                groups[:] = [other for other in groups if other is not group]
            if not groups:
                del hooks[event]
            changes.append(Change(file, place, entry, None))
    _keep_unless_empty(file.value, "hooks", hooks)
    return changes


def _set_server(file: SettingsFile, command: Sequence[str] | None) -> list[Change]:
    servers = _member(file, file.value, "mcpServers", dict)
    before, after = servers.get(_SERVER), None
    if before is not None and not _runs(_words(before, shell=False), "mcp"):
        if command:
            raise file.refusal(f"already has another MCP server named {_SERVER!r}")
        return []
    if command:
        after = {**(before or {}), "type": "stdio", "command": command[0], "args": [*command[1:]]}
        servers[_SERVER] = after
    else:
        servers.pop(_SERVER, None)
    _keep_unless_empty(file.value, "mcpServers", servers)
    return [] if after == before else [Change(file, f"mcpServers.{_SERVER}", before, after)]


def _member(file: SettingsFile, parent: Json, key: str, kind: type[_Container]) -> _Container:
    if (member := parent.get(key)) is None:
        return kind()
    if not isinstance(member, kind):
        raise file.refusal(f"has a {key!r} that is not {'a list' if kind is list else 'an object'}")
    return member


def _keep_unless_empty(parent: Json, key: str, member: Json) -> None:
    if member:
        parent[key] = member
    else:
        parent.pop(key, None)


def _entries(group: object) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return entries if isinstance(entries, list) else []


def _is_our_hook(entry: object) -> bool:
    return _runs(_words(entry, shell=True), "hook")


def _words(entry: object, *, shell: bool) -> list[str]:
    """An entry's command. There are no words in a script that does more than run one program."""
    if not isinstance(entry, dict) or not isinstance(command := entry.get("command"), str):
        return []
    if isinstance(arguments := entry.get("args"), list):
        return [command, *map(str, arguments)]
    if not shell or "\n" in command:
        return []
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [] if any(word and not word.strip(lexer.punctuation_chars) for word in words) else words


def _runs(words: list[str], subcommand: str) -> bool:
    if words and PureWindowsPath(words[0]).name in ("memp", "memp.exe"):
        return words[1:2] == [subcommand]
    return ["-m", "memory_protocol", subcommand] in (words[1:4], words[2:5])
