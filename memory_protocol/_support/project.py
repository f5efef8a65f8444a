"""Works out which project a directory belongs to. Only clients do this, never a server."""

import os
from pathlib import Path

from memory_protocol._support.text_files import decode_text

PROJECT_FILE = ".memp-project"


def project_key(directory: str | os.PathLike[str] = ".") -> str:
    """The name in a `.memp-project` file, else the main worktree's path, else the directory's.

    So the subfolders and the worktrees of one repository share a key.
    """
    start, (top, main) = Path(directory).resolve(), worktrees(directory)
    folders = [start, *start.parents]
    if os.path.exists(top / ".git"):
        folders[folders.index(top) + 1 :] = [main]
    names = (_first_line(folder / PROJECT_FILE) for folder in folders)
    return next(filter(None, names), _as_key(main))


def worktrees(directory: str | os.PathLike[str]) -> tuple[Path, Path]:
    """The top of the worktree around `directory`, and of the main one; or `directory` twice."""
    start = Path(directory).resolve()
    for folder in (start, *start.parents):
        if os.path.exists(folder / ".git"):
            return folder, _main_worktree(folder)
    return start, start


def _main_worktree(worktree: Path) -> Path:
    # In a linked worktree .git is a file that leads, through `commondir`, to the real one.
    git_dir = worktree / _first_line(worktree / ".git").removeprefix("gitdir:").strip()
    if git_dir == worktree or not (common := _first_line(git_dir / "commondir")):
        return worktree
    shared = (git_dir / common).resolve()
    return shared.parent if shared.name == ".git" else shared


def _first_line(path: Path) -> str:
    try:
        lines = map(str.strip, decode_text(path.read_bytes()).splitlines())
    except OSError:
        return ""
    return next((line for line in lines if line and not line.startswith("#")), "")


def _as_key(path: Path) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(path))
