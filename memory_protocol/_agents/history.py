"""Captured conversations: where they are kept, for how long, and how one is erased."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from memory_protocol._agents.host import ERASED, conversations_dir, note_to_write
from memory_protocol._client.memory import Memory
from memory_protocol._client.mounts.configuration import HISTORY, url_of
from memory_protocol._client.resolver import local_path
from memory_protocol._support.home import data_dir
from memory_protocol._support.project import worktrees
from memory_protocol.errors import NotFound
from memory_protocol.model import Caller
from memory_protocol.rules._derive import digest
from memory_protocol.rules._turns import CONVERSATION, conversation_tag


class Turn(NamedTuple):
    id: str
    project: str
    text: str
    at: datetime
    expires_at: datetime | None


def is_private(store: str) -> bool:
    """Whether a store is on this machine and outside every repository."""
    path = local_path(store)
    return bool(path) and not (worktrees(path)[0] / ".git").exists()


def history_store() -> str:
    """The history mount's URL. In its usual place it is made private, and hidden from git."""
    file = Path(local_path(url := url_of(HISTORY)))
    if file.parent == data_dir() and url.startswith("sqlite:") and not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (file.parent / ".gitignore").open("a", encoding="utf-8") as ignored:
            ignored.write(f"\n/{file.name}*\n")
        file.touch(mode=0o600)
    return url


def after(days: float) -> datetime:
    return datetime.now(UTC) + timedelta(days=days)


def conversations(memory: Memory) -> dict[str, list[Turn]]:
    """Every project's, by their ids. What has expired is deleted on the way."""
    found, expired, now = defaultdict[str, list[Turn]](list), list[Turn](), datetime.now(UTC)
    for item in memory.export():
        for tag in (tag for tag in item.get("tags", ()) if tag.startswith(CONVERSATION)):
            turn = _turn(item)
            has_expired = turn.expires_at and turn.expires_at <= now
            (expired if has_expired else found[tag.removeprefix(CONVERSATION)]).append(turn)
    _delete(memory, expired)
    return {id: sorted(turns, key=lambda turn: turn.at) for id, turns in found.items()}


def erase(memory: Memory, id: str, turns: Iterable[Turn]) -> None:
    """For good: capture does not bring it back if the conversation goes on."""
    note_to_write(_erased(id)).touch()
    _delete(memory, turns)


def was_erased(id: str) -> bool:
    return os.path.exists(conversations_dir() / _erased(id))


def _erased(id: str) -> str:
    return ERASED + digest(conversation_tag(id))


def _turn(item: dict[str, Any]) -> Turn:
    at, expiry = datetime.fromisoformat(item["created_at"]), item.get("expires_at")
    expires_at = datetime.fromisoformat(expiry) if expiry else None
    return Turn(item["id"], item.get("owner", ""), item["content"], at, expires_at)


def _delete(memory: Memory, turns: Iterable[Turn]) -> None:
    for turn in turns:
        owner = Caller(project=turn.project, session=turn.project)
        with suppress(NotFound):
            Memory(memory.provider, owner, namespace=memory.namespace).delete(turn.id)
