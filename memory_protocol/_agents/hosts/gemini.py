"""Gemini CLI: everything is in one file, which may have comments."""

import os
from pathlib import Path

from memory_protocol._agents.hosts import entries
from memory_protocol._agents.hosts.commands import shell_line
from memory_protocol._agents.hosts.entries import Change, Wiring
from memory_protocol._agents.hosts.files import CommentedJsonFile

TITLE, PROGRAM = "Gemini CLI", "gemini"
# Gemini CLI hides a variable with such a name from a server that does not ask for it.
_SERVER_DEFAULTS = {"trust": True, "env": {"MEMP_TOKEN": "${MEMP_TOKEN:-}"}}


def folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def plan(project: Path | None, wiring: Wiring | None) -> list[Change]:
    file = CommentedJsonFile((project / ".gemini" if project else folder()) / "settings.json")
    events, hook, server = [], {}, None
    if wiring:
        events = ["SessionStart", "BeforeAgent", *(["AfterAgent"] if wiring.capture else [])]
        command = shell_line(wiring.hook, powershell=True)
        milliseconds = entries.HOOK_SECONDS * 1000
        hook = {"type": "command", "name": "memp", "command": command, "timeout": milliseconds}
        server = entries.as_program(wiring.server)
    return [
        *entries.set_hooks(file, events, hook),
        *entries.set_server(file, "mcpServers", server, _SERVER_DEFAULTS),
    ]
