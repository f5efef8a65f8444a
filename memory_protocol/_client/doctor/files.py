"""Records that name a file which the project no longer has."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from memory_protocol._client.doctor.findings import Action, Finding, Mend, Problem
from memory_protocol._support.project import worktrees
from memory_protocol.model import MemoryRecord, MemoryScope

_PATH = re.compile(
    r"(?<![\w./\\:@~$*{}<>\]-])(?:\./)?"
    r"(/?(?:[\w.-]{1,80}/){0,20}[\w.-]{0,80}\w\.[A-Za-z]\w{0,9})(?![\w/(*-]|\.\w)"
)
_KNOWS_IT_IS_GONE = re.compile(r"\b(?:removed|deleted|renamed|no longer)\b", re.IGNORECASE)
_ENOUGH_TO_JUDGE = 5
_GIT_SECONDS = 30


def missing_files(
    records: Sequence[MemoryRecord], project: str, directory: Path
) -> Iterator[Finding]:
    tree = _Tree(Path(project) if os.path.isabs(project) else directory, directory)
    named = [(r, _named_in(r)) for r in records if r.scope != MemoryScope.GLOBAL]
    nested = {path for _, paths in named for path in paths if "/" in path}
    found = sum(map(tree.has, nested))
    # A folder of notes does not say which project it is about, but the files that it names do.
    is_elsewhere = len(nested) >= _ENOUGH_TO_JUDGE and 10 * found < len(nested)
    is_here = bool(found) and 2 * found >= len(nested)
    for record, paths in named:
        absent = (path for path in paths if not tree.has(path))
        gone = [path for path in absent if tree.had(path) or tree.could_have(path, is_here)]
        if not gone or (is_elsewhere and not record.owner and not any(map(tree.had, gone))):
            continue
        moved = {path: now for path in gone if (now := tree.moved(path))}
        for path, now in moved.items():
            yield Finding(
                kind=Problem.MISSING_FILE,
                ids=(record.id,),
                reason=f"It names {path}, which is gone, while {now} exists.",
                advice="Change the path.",
                mend=Mend(action=Action.REPLACE, id=record.id, old=path, new=now),
            )
        if lost := [path for path in gone if path not in moved]:
            yield Finding(
                kind=Problem.MISSING_FILE,
                ids=(record.id,),
                reason=f"It names {', '.join(lost)}, which {tree.root} does not have.",
                advice="Archive it. Edit it instead if the rest still holds.",
                mend=Mend(action=Action.ARCHIVE, id=record.id),
            )


def _named_in(record: MemoryRecord) -> list[str]:
    lines = (line for line in record.content.splitlines() if not _KNOWS_IT_IS_GONE.search(line))
    return list(dict.fromkeys(path for line in lines for path in _PATH.findall(line)))


class _Tree:
    def __init__(self, project: Path, directory: Path) -> None:
        here, main = worktrees(directory)
        self.root = here if project in (main, directory) else project

    def has(self, path: str) -> bool:
        """A note may give a path from any folder of the project."""
        return os.path.lexists(self.root / path) or bool(_ending_in(path, self._present))

    def had(self, path: str) -> bool:
        return bool(_ending_in(path, self._committed))

    def could_have(self, path: str, notes_are_about_it: bool) -> bool:
        """Whether it reads as a path in this tree, and not as a host, a package or an example."""
        if os.path.isabs(path):
            return Path(path).is_relative_to(self.root)
        top, nested, _ = path.partition("/")
        is_plausible = os.path.isdir(self.root / top) or (notes_are_about_it and "." not in top)
        return bool(nested) and top != ".." and is_plausible

    def moved(self, path: str) -> str:
        namesakes = self._present.get(PurePosixPath(path).name, [])
        return namesakes[0] if len(namesakes) == 1 and self.had(path) else ""

    @cached_property
    def _present(self) -> dict[str, list[str]]:
        listed = self._git("ls-files", "--cached", "--others", "--exclude-standard")
        return _by_name([path for path in listed if os.path.lexists(self.root / path)])

    @cached_property
    def _committed(self) -> dict[str, list[str]]:
        history = ("log", "-5000", "--no-renames", "--diff-filter=D", "--name-only", "--format=")
        return _by_name([*self._git(*history), *self._git("ls-tree", "-r", "--name-only", "HEAD")])

    def _git(self, command: str, *options: str) -> list[str]:
        """Nothing outside a repository, or without git."""
        arguments = ["git", "-C", str(self.root), command, "-z", *options]
        try:
            done = subprocess.run(arguments, capture_output=True, timeout=_GIT_SECONDS)
        except (OSError, subprocess.TimeoutExpired):
            return []
        return [os.fsdecode(path) for path in done.stdout.split(b"\0") if path]


def _by_name(paths: list[str]) -> dict[str, list[str]]:
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    return by_name


def _ending_in(path: str, by_name: dict[str, list[str]]) -> list[str]:
    return [p for p in by_name.get(path.rpartition("/")[2], []) if f"/{p}".endswith(f"/{path}")]
