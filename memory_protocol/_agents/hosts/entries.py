"""The kinds of entry that hosts have in common. Each function edits a file's value in place."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from memory_protocol._agents.hosts.commands import runs
from memory_protocol._agents.hosts.files import Json, SettingsFile, TextFile

SERVER = "memp"
# Well past the hook's own deadline, so that it is the hook that says what went wrong.
HOOK_SECONDS = 10
_Container = TypeVar("_Container", Json, list[Any])


class Wiring(NamedTuple):
    """The commands that a host is to run."""

    hook: list[str]
    server: list[str]
    capture: bool = False


class Change(NamedTuple):
    """One entry of ours that was added, replaced or removed."""

    file: TextFile
    place: str
    before: object
    after: object


def set_hooks(file: SettingsFile, events: Collection[str], entry: Json) -> list[Change]:
    """Have each of `events` run `entry` once, and no other event run our hook."""
    changes = []
    hooks = member(file, file.value, "hooks", dict)
    for event in dict.fromkeys([*events, *(event for event, *_ in hook_entries(file))]):
        groups, place = member(file, hooks, event, list), f"hooks.{event}"
        ours = [(g, old) for g in groups for old in _entries(g) if runs(old, "hook")]
        if event in events and ours:
            (_, kept), *ours = ours
            before = dict(kept)
            kept.pop("args", None)
            kept.update({**entry, "timeout": before.get("timeout", entry["timeout"])})
            changes.append(Change(file, place, before, kept))
        elif event in events:
            hooks[event] = [*groups, {"hooks": [dict(entry)]}]
            changes.append(Change(file, place, None, entry))
        for group, old in ours:
            group["hooks"] = [other for other in group["hooks"] if other is not old]
            if not group["hooks"]:
                groups[:] = [other for other in groups if other is not group]
            keep_unless_empty(hooks, event, groups)
            changes.append(Change(file, place, old, None))
    if changes:
        keep_unless_empty(file.value, "hooks", hooks)
    return [change for change in changes if change.before != change.after]


def hook_entries(file: SettingsFile) -> Iterator[tuple[str, int, int, Any]]:
    """Everyone's hooks: the event, the group's number, the number in the group, and the entry."""
    for event, groups in member(file, file.value, "hooks", dict).items():
        for group_number, group in enumerate(groups if isinstance(groups, list) else ()):
            for number, entry in enumerate(_entries(group)):
                yield event, group_number, number, entry


def set_server(
    file: SettingsFile, key: str, command: Json | None, defaults: Mapping[str, object]
) -> list[Change]:
    """Our server under `key`. What the user has set in it outlasts `defaults`."""
    before = member(file, file.value, key, dict).get(SERVER)
    if before is not None and not runs(before, "mcp"):
        if command:
            raise file.refusal(f"already has another MCP server named {SERVER!r}")
        return []
    after = {**command, **defaults, **(before or {}), **command} if command else None
    return set_value(file, key, SERVER, after)


def set_value(file: SettingsFile, key: str, name: str, after: object) -> list[Change]:
    """Set `key.name`, or with `None` remove it."""
    parent = member(file, file.value, key, dict)
    if (before := parent.get(name)) == after:
        return []
    if after is None:
        del parent[name]
    else:
        parent[name] = after
    keep_unless_empty(file.value, key, parent)
    return [Change(file, f"{key}.{name}", before, after)]


def as_program(words: list[str]) -> Json:
    return {"command": words[0], "args": words[1:]}


def member(file: SettingsFile, parent: Json, key: str, kind: type[_Container]) -> _Container:
    if (found := parent.get(key)) is None:
        return kind()
    if not isinstance(found, kind):
        raise file.refusal(f"has a {key!r} that is not {'a list' if kind is list else 'an object'}")
    return found


def keep_unless_empty(parent: Json, key: str, value: Json | list[Any]) -> None:
    if value:
        parent[key] = value
    else:
        parent.pop(key, None)


def _entries(group: object) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return entries if isinstance(entries, list) else []
