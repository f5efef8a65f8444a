"""What `install` does with a store: most folders are better mounted than named in a command."""

import os
import tomllib
from pathlib import Path

from memory_protocol._agents.hosts.entries import Change, set_value
from memory_protocol._agents.hosts.files import TextFile, TomlFile
from memory_protocol._client.mounts import configuration
from memory_protocol._client.resolver import local_path
from memory_protocol._support.home import config_file
from memory_protocol._support.project import worktrees
from memory_protocol.store._url import scheme_of

_MERGE_BOTH = "MEMORY.md merge=union"


def plan_mounts(team_folder: str = "") -> list[Change]:
    """Turn mounts on for the user, unless they have a configuration, and name the team's folder."""
    changes = []
    if not config_file().exists():
        file = TextFile(config_file())
        file.text = configuration.DEFAULT_CONFIGURATION
        changes.append(Change(file, "mounts", None, tomllib.loads(file.text)["mounts"]))
    if team_folder:
        shared = TomlFile(worktrees(".")[0] / configuration.REPOSITORY_FILE)
        changes += set_value(shared, "mounts", configuration.TEAM, team_folder)
        changes += _plan_merging(worktrees(".")[0] / team_folder)
    return changes


def _plan_merging(folder: Path) -> list[Change]:
    """Two branches that each add a note each add a line to the index, in the same place."""
    file = TextFile(folder / ".gitattributes")
    if _MERGE_BOTH in file.text:
        return []
    file.text = "".join(f"{line}\n" for line in [*file.text.splitlines(), _MERGE_BOTH])
    return [Change(file, "line", None, _MERGE_BOTH)]


def team_folder(store: str) -> str:
    """The store's path from the top of this repository, if it is a folder inside it."""
    folder, top = _folder(store), worktrees(".")[0]
    if folder and top in folder.parents and (top / ".git").exists():
        return folder.relative_to(top).as_posix()
    return ""


def is_an_agents_folder(store: str, agents_home: Path) -> bool:
    """Such a folder is one project's. As the store, it would be every project's."""
    folder, projects = _folder(store), (agents_home / "projects").resolve()
    return bool(folder and folder.name == "memory" and folder.parent.parent == projects)


def _folder(store: str) -> Path | None:
    path = local_path(store) if store and scheme_of(store) != "sqlite" else ""
    return Path(os.path.realpath(path)) if path else None
