"""`~/.local/share/opencode/opencode.db`, or one session as `opencode export` prints it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from memory_protocol._agents.transcripts import talk
from memory_protocol._agents.transcripts.talk import Conversation, Row, Said
from memory_protocol.errors import InvalidArgument

_SESSIONS = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created"
_PARTS = """
    SELECT message.data, part.data FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""


def recognises(row: Row) -> bool:
    return bool(talk.row(row, "info")) and "messages" in row


def read(rows: list[Row], path: Path) -> Conversation:
    session = next(filter(recognises, rows), {})
    about = talk.row(session, "info")
    messages = [] if about.get("parentID") else talk.rows(session.get("messages"))
    parts = ((talk.row(m, "info"), part) for m in messages for part in talk.rows(m.get("parts")))
    return Conversation(talk.text(about, "id"), talk.text(about, "directory"), _messages(parts))


def read_database(path: Path) -> list[Conversation]:
    """Every session but the subagents'."""
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA query_only = ON")
            return [
                Conversation(id, directory, _messages(_parts(database, id)))
                for id, directory in database.execute(_SESSIONS).fetchall()
            ]
    except (sqlite3.Error, ValueError) as error:
        raise InvalidArgument(f"{path} cannot be read as opencode's database: {error}") from None


def _parts(database: sqlite3.Connection, session: str) -> Iterator[tuple[Row, Row]]:
    return ((json.loads(m), json.loads(part)) for m, part in database.execute(_PARTS, [session]))


def _messages(parts: Iterable[tuple[Row, Row]]) -> list[Row]:
    return talk.messages(said for message, part in parts for said in _said(message, part))


def _said(message: Row, part: Row) -> Iterator[Said]:
    by = talk.SUMMARY if message.get("summary") is True else talk.text(message, "role")
    milliseconds = talk.row(message, "time").get("created")
    at = milliseconds / 1000 if isinstance(milliseconds, int) else None
    if part.get("type") == "tool":
        yield Said(talk.TOOL)
    elif part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
        yield Said(by, talk.text(part, "text"), at)
