"""Which stores are mounted: the user's `config.toml` says, and a repository's `.memp.toml`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from memory_protocol._support.home import config_file, data_dir, default_store
from memory_protocol._support.project import worktrees
from memory_protocol._support.text_files import decode_text
from memory_protocol.errors import InvalidArgument
from memory_protocol.store._url import path_in, scheme_of

OWN, TEAM, CLAUDE_CODE, HISTORY = "own", "team", "claude-code", "history"
REPOSITORY_FILE = ".memp.toml"
DEFAULT_CONFIGURATION = f"""\
[mounts]
# Each is true for its usual place, false, or a folder or a store's URL. Add any others by name.
{OWN} = true          # where new notes go
{CLAUDE_CODE} = true  # the folder that Claude Code keeps for the project that you are in
{HISTORY} = true      # captured conversations, if any
"""
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,31}")
_LONGEST_CLAUDE_NAME = 200


class Mount(NamedTuple):
    name: str
    url: str
    expected: bool = True
    """If not, a store that is not there yet is empty, and not down."""


def mounts_for(directory: str | None) -> list[Mount]:
    """The own store first. Without a `directory`, those of no project. [] if none is set up."""
    worktree, main = worktrees(directory) if directory else (None, None)
    team = _team_folder(worktree) if worktree else ""
    if (listed := _table(config_file())) is None and not team:
        return []
    listed = {OWN: True} | (listed or {})
    mounts = [_mount(name, value, main) for name, value in listed.items() if value is not False]
    if not mounts or mounts[0].name != OWN:
        raise InvalidArgument(f"{config_file()}: the mount {OWN!r} cannot be turned off")
    if team:
        mounts.insert(1, Mount(TEAM, team, expected=False))
    return sorted((mount for mount in mounts if mount.url), key=lambda mount: mount.name == HISTORY)


def url_of(name: str) -> str:
    """Where the mount `own` or `history` is, whether or not it is turned on."""
    return _mount(name, (_table(config_file()) or {}).get(name) or True, None).url


def _mount(name: str, value: object, project: Path | None) -> Mount:
    if not _NAME.fullmatch(name):
        raise InvalidArgument(f"{config_file()}: name a mount in a-z, 0-9 and dashes: {name!r:.60}")
    if name == TEAM:
        raise InvalidArgument(f"{config_file()}: the team's folder is named in {REPOSITORY_FILE}")
    if isinstance(value, str) and value:
        if (path := path_in(value)) and not os.path.isabs(os.path.expanduser(path)):
            raise InvalidArgument(f"{config_file()}: the path of {name} must start with / or ~")
        return Mount(name, value, expected=name not in (OWN, HISTORY))
    if value is True and name == OWN:
        return Mount(name, str(default_store()), expected=False)
    if value is True and name == HISTORY:
        return Mount(name, f"sqlite:{data_dir() / 'history.db'}", expected=False)
    if value is True and name == CLAUDE_CODE:
        return Mount(name, _claude_code_folder(project) if project else "", expected=False)
    raise InvalidArgument(f"{config_file()}: {name} must be a folder or a store's URL, in quotes")


def _team_folder(worktree: Path) -> str:
    """Anyone may have written this file, so it can name only a folder of its own repository."""
    file = worktree / REPOSITORY_FILE
    try:
        if not (listed := _table(file)):
            return ""
    except InvalidArgument:
        listed = {}
    named = listed.get(TEAM)
    if len(listed) == 1 and isinstance(named, str) and _is_relative(named):
        folder = Path(os.path.realpath(worktree / named))
        inside = folder.relative_to(worktree).parts if folder.is_relative_to(worktree) else ()
        if inside and ".git" not in map(str.lower, inside):
            return str(folder)
    from memory_protocol._support.log import warn

    warn(f'{file} is ignored: it may only say {TEAM} = "A FOLDER INSIDE THIS REPOSITORY"')
    return ""


def _is_relative(path: str) -> bool:
    return path.isprintable() and not (scheme_of(path) or path.startswith("~"))


def _table(file: Path) -> dict[str, Any] | None:
    if not os.path.isfile(file):
        return None
    import tomllib

    try:
        table = tomllib.loads(decode_text(file.read_bytes())).get("mounts", {})
    except (OSError, ValueError) as error:
        raise InvalidArgument(f"{file} cannot be read: {error}") from None
    if not isinstance(table, dict):
        raise InvalidArgument(f"{file}: write the mounts as a table, under [mounts]")
    return table


def _claude_code_folder(project: Path) -> str:
    import json

    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    try:  # Only the user's own settings: a repository's could name any folder.
        moved = json.loads((home / "settings.json").read_bytes())["autoMemoryDirectory"]
        if os.path.isabs(moved := os.path.expanduser(moved)):
            return str(moved)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    # JavaScript sees two characters in one beyond U+FFFF.
    name = re.sub(r"[^A-Za-z0-9]", lambda c: "--" if c[0] > "\uffff" else "-", str(project))
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME") or name
    if len(name) > _LONGEST_CLAUDE_NAME:  # It is cut, and ends in a hash of Claude Code's own.
        alike = list(home.glob(f"projects/{name[:_LONGEST_CLAUDE_NAME]}-*"))
        return str(alike[0] / "memory") if len(alike) == 1 else ""
    return str(home / "projects" / name / "memory")
