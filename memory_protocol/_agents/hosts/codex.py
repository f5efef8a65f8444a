"""Codex: the server is in TOML, and a hook runs only once its fingerprint is there too."""

import hashlib
import json
import os
import re
from pathlib import Path

from memory_protocol._agents.hosts import entries
from memory_protocol._agents.hosts.commands import runs, shell_line
from memory_protocol._agents.hosts.entries import Change, Wiring
from memory_protocol._agents.hosts.files import Json, JsonFile, SettingsFile, TomlFile

TITLE, PROGRAM = "Codex", "codex"
_EVENTS = ("SessionStart", "UserPromptSubmit", "SubagentStart")
_CAPTURE_EVENTS = ("Stop", "PostCompact")
_OURS = ("HOME", "STORE", "PROJECT", "SESSION", "NAMESPACE", "TOKEN", "SEMANTIC", "MODEL")
_SERVER_DEFAULTS = {
    "required": True,  # Or the first prompt may go out before the tools are listed.
    "default_tools_approval_mode": "approve",
    # A server inherits only the variables that it names.
    "env_vars": [
        *(f"MEMP_{name}" for name in _OURS),
        *(f"XDG_{name}_HOME" for name in ("CACHE", "CONFIG", "DATA")),
        "CLAUDE_CONFIG_DIR",
    ],
}


def folder() -> Path:
    moved = os.environ.get("CODEX_HOME")
    return Path(moved).resolve() if moved else Path.home() / ".codex"


def plan(project: Path | None, wiring: Wiring | None) -> list[Change]:
    place = project / ".codex" if project else folder()
    config = TomlFile(place / "config.toml")
    # Hooks can be in either file, and Codex warns if they are in both.
    hooks: SettingsFile = JsonFile(place / "hooks.json")
    if not any(entries.hook_entries(hooks)) and any(entries.hook_entries(config)):
        hooks = config
    events, hook, server = [], {}, None
    if wiring:
        events = [*_EVENTS, *(_CAPTURE_EVENTS if wiring.capture else ())]
        command = shell_line(wiring.hook)
        hook = {"type": "command", "command": command, "timeout": entries.HOOK_SECONDS}
        server = entries.as_program(wiring.server)
    keys_before = _keys(hooks)
    return [
        *entries.set_hooks(hooks, events, hook),
        *entries.set_server(config, "mcp_servers", server, _SERVER_DEFAULTS),
        # A project's hooks are for each of its users to trust, with /hooks.
        *([] if project else _set_trust(config, keys_before, _keys(hooks))),
    ]


def _keys(hooks: SettingsFile) -> dict[str, tuple[str, Json]]:
    """Each hook, with its event as Codex spells it there, by the key of its state."""
    found = {}
    for event, group, number, entry in entries.hook_entries(hooks):
        event = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
        found[f"{hooks.path}:{event}:{group}:{number}"] = event, entry
    return found


def _set_trust(
    config: TomlFile, before: dict[str, tuple[str, Json]], after: dict[str, tuple[str, Json]]
) -> list[Change]:
    """Trust our hooks alone. A key holds a position, so others' states move when their hooks do."""
    old = entries.member(config, entries.member(config, config.value, "hooks", dict), "state", dict)
    states = {id(entry): old[key] for key, (_, entry) in before.items() if key in old}
    new = {key: state for key, state in old.items() if key not in before}
    for key, (event, entry) in after.items():
        if runs(entry, "hook"):
            new[key] = states.get(id(entry), {}) | {"trusted_hash": _fingerprint(event, entry)}
        elif id(entry) in states:
            new[key] = states[id(entry)]
    entries.set_value(config, "hooks", "state", new or None)
    return [
        Change(config, f'hooks.state."{key}"', old.get(key), new.get(key))
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _fingerprint(event: str, entry: Json) -> str:
    hook = {"event_name": event, "hooks": [{"async": False, **entry}]}
    text = json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
