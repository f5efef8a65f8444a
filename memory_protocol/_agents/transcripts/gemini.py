"""`~/.gemini/tmp/PROJECT/chats/session-….jsonl`, or the single JSON object of earlier versions."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from memory_protocol._agents.transcripts import talk
from memory_protocol._agents.transcripts.talk import Conversation, Row, Said
from memory_protocol._support.text_files import decode_text

_BEFORE_FILES = "--- Content from referenced files ---"
_AFTER_A_SUMMARY = "Got it. Thanks for the additional context!"


def recognises(row: Row) -> bool:
    return "sessionId" in row and "projectHash" in row


def read(rows: list[Row], path: Path) -> Conversation:
    latest: dict[object, Row] = {}  # A message is written again each time that it grows.
    for row in rows:
        listed = talk.rows(row.get("messages") or talk.row(row, "$set").get("messages"))
        latest |= {talk.text(message, "id") or id(message): message for message in listed or [row]}
    is_a_subagents = talk.first(rows, "kind") == "subagent"
    events = (said for message in latest.values() if not is_a_subagents for said in _said(message))
    directory = _directory(path, talk.first(rows, "projectHash"))
    return Conversation(talk.first(rows, "sessionId"), directory, talk.messages(events))


def typed(prompt: str) -> str:
    return talk.without("hook_context|session_context", prompt).partition(_BEFORE_FILES)[0]


def _said(message: Row) -> Iterator[Said]:
    at, content = message.get("timestamp"), message.get("displayContent") or message.get("content")
    text = "\n".join(talk.texts_in(content))
    if message.get("type") == talk.USER:
        summary = talk.inside("state_snapshot", text)
        yield Said(talk.SUMMARY, summary, at) if summary else Said(talk.USER, typed(text), at)
    elif message.get("type") == "gemini" and text != _AFTER_A_SUMMARY:
        yield Said(talk.ASSISTANT, text, at)
        if message.get("toolCalls") or any("functionCall" in part for part in talk.rows(content)):
            yield Said(talk.TOOL)


def _directory(path: Path, hashed: str) -> str:
    """Earlier versions keep only its hash, which can tell no more than that it is this one."""
    with suppress(OSError):
        return decode_text((path.absolute().parent.parent / ".project_root").read_bytes()).strip()
    return os.getcwd() if sha256(os.getcwdb()).hexdigest() == hashed else ""
