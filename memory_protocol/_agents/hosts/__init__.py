"""`memp install`: adds our entries to an agent's settings, and takes them out again.

A host is one module here and one row of `HOSTS`.
"""

from pathlib import Path
from typing import Protocol

from memory_protocol._agents.hosts import claude_code, codex, gemini, opencode
from memory_protocol._agents.hosts.entries import Change, Wiring


class Host(Protocol):
    TITLE: str
    PROGRAM: str

    def folder(self) -> Path:
        """Where the user's own settings are."""

    def plan(self, project: Path | None, wiring: Wiring | None) -> list[Change]:
        """Read the user's settings, or a project's, and give them `wiring`; `None` removes ours.

        Nothing is written until the changes' files are saved.
        """


HOSTS: dict[str, Host] = {
    "claude-code": claude_code,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
}
