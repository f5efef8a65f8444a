"""Names a git repository the same in every clone, by where it was cloned from."""

import os
import re
from pathlib import Path

_REMOTE = r'(?m)^\[remote "(.+)"\]\s*$((?:\n(?!\[).*)*)'
_URL = r'(?m)^\s*url\s*=\s*"?(.+?)"?\s*$'
# scheme://user:password@host:port/path, or user@host:path
_HOSTED = r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/@]+@)?([^/\\:]{2,}):(?!//))(.+)"
_LONGEST_CHAIN = 4


def repository_at(project: str) -> str:
    """Such as `example.com/team/shop`, never with a password. "" unless `project` is a worktree."""
    if not (os.path.isabs(project) and os.path.isdir(os.path.join(project, ".git"))):
        return ""
    for _ in range(_LONGEST_CHAIN):  # A clone of a local clone is of the same repository.
        if not (origin := _origin(Path(project))):
            break
        if hosted := re.fullmatch(_HOSTED, origin):
            path = hosted[3].partition("?")[0].strip("/").removesuffix(".git")
            project = f"{hosted[1] or hosted[2]}/{path}".lower()
            break
        local = Path(project, origin.removeprefix("file://").replace("\\\\", "\\")).resolve()
        project = str(local.parent if local.name == ".git" else local)
    return project if project.isprintable() and len(project.encode()) <= 1024 else ""


def _origin(worktree: Path) -> str:
    """The remote called origin, or else the first. Starting git would cost a hook too much."""
    try:
        config = (worktree / ".git" / "config").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
    urls = {
        name: url[1] for name, body in re.findall(_REMOTE, config) if (url := re.search(_URL, body))
    }
    return urls.get("origin") or next(iter(urls.values()), "")
