"""opencode: the server is in its configuration, and a plugin of ours takes the place of hooks."""

import json
import os
import re
from pathlib import Path

from memory_protocol._agents.hosts import entries
from memory_protocol._agents.hosts.entries import Change, Wiring
from memory_protocol._agents.hosts.files import CommentedJsonFile, TextFile

TITLE, PROGRAM = "opencode", "opencode"
_TOOLS = f"{entries.SERVER}_*"
_COMMAND = re.compile(r"(?<=^const HOOK = )\[.*\]", re.MULTILINE)


def folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def plan(project: Path | None, wiring: Wiring | None) -> list[Change]:
    paths = [(project or folder()) / name for name in ("opencode.jsonc", "opencode.json")]
    configs = [CommentedJsonFile(path) for path in paths if path.exists() or path == paths[-1]]
    has_ours = [c for c in configs if entries.SERVER in entries.member(c, c.value, "mcp", dict)]
    config = (has_ours or configs)[0]
    server = {"type": "local", "command": wiring.server} if wiring else None
    plugin = TextFile((project / ".opencode" if project else folder()) / "plugins" / "memp.js")
    return [
        *entries.set_server(config, "mcp", server, {}),
        *_set_permission(config, wanted=bool(wiring)),
        *_set_plugin(plugin, wiring.hook if wiring else None),
    ]


def _set_permission(config: CommentedJsonFile, *, wanted: bool) -> list[Change]:
    if isinstance(for_all := config.value.get("permission"), str):
        if for_all == "allow" or not wanted:
            return []
        config.value["permission"] = {"*": for_all}
    chosen = entries.member(config, config.value, "permission", dict).get(_TOOLS, "allow")
    return entries.set_value(config, "permission", _TOOLS, chosen if wanted else None)


def _set_plugin(file: TextFile, command: list[str] | None) -> list[Change]:
    old = file.text
    if not (found := _COMMAND.search(old)) and old:
        if command:
            raise file.refusal("is not the plugin that memp writes")
        return []
    source = Path(__file__).with_suffix(".js").read_text("utf-8")
    file.text = _COMMAND.sub(lambda _: json.dumps(command), source) if command else ""
    sides = (found and json.loads(found[0]), command)
    before, after = (side and {"command": side} for side in sides)
    return [] if file.text == old else [Change(file, "hooks", before, after)]
