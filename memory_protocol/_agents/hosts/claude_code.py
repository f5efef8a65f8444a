"""Claude Code: hooks and a permission in one file, and the server in another."""

import os
from pathlib import Path

from memory_protocol._agents.hosts import entries
from memory_protocol._agents.hosts.entries import Change, Wiring
from memory_protocol._agents.hosts.files import JsonFile

TITLE, PROGRAM = "Claude Code", "claude"
_EVENTS = ("SessionStart", "UserPromptSubmit", "SubagentStart")
_CAPTURE_EVENTS = ("Stop", "PostCompact")
_PERMISSION = f"mcp__{entries.SERVER}"


def folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def plan(project: Path | None, wiring: Wiring | None) -> list[Change]:
    settings = JsonFile((project / ".claude" if project else folder()) / "settings.json")
    beside = folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    servers = JsonFile(project / ".mcp.json" if project else beside / ".claude.json")
    events, hook, server = [], {}, None
    if wiring:
        events = [*_EVENTS, *(_CAPTURE_EVENTS if wiring.capture else ())]
        # With `args` no shell comes between, so the hook and the server have one parent.
        hook = {"type": "command", **entries.as_program(wiring.hook)}
        hook["timeout"] = entries.HOOK_SECONDS
        server = {"type": "stdio", **entries.as_program(wiring.server)}
    return [
        *entries.set_hooks(settings, events, hook),
        *_set_permission(settings, wanted=bool(wiring)),
        *entries.set_server(servers, "mcpServers", server, {}),
    ]


def _set_permission(file: JsonFile, *, wanted: bool) -> list[Change]:
    permissions = entries.member(file, file.value, "permissions", dict)
    rules = entries.member(file, permissions, "allow", list)
    if wanted == (_PERMISSION in rules):
        return []
    rules = [*rules, _PERMISSION] if wanted else [rule for rule in rules if rule != _PERMISSION]
    entries.set_value(file, "permissions", "allow", rules or None)
    sides = (None, _PERMISSION) if wanted else (_PERMISSION, None)
    return [Change(file, "permissions.allow", *sides)]
