"""`~/.codex/sessions/YEAR/MONTH/DAY/rollout-….jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from memory_protocol._agents.transcripts import talk
from memory_protocol._agents.transcripts.talk import Conversation, Row, Said

_NOT_TYPED = (
    "environment_context|user_instructions|user_shell_command|turn_aborted|skill|hook_prompt"
    "|subagent_notification"
)
_BEFORE_A_SUMMARY = "to assist with your own analysis:"


def recognises(row: Row) -> bool:
    return row.get("type") in ("session_meta", "response_item") and bool(talk.row(row, "payload"))


def read(rows: list[Row], path: Path) -> Conversation:
    about = next((talk.row(r, "payload") for r in rows if r.get("type") == "session_meta"), {})
    is_a_subagents = "subagent" in talk.row(about, "source")
    events = (said for row in rows if not is_a_subagents for said in _said(row))
    return Conversation(talk.text(about, "id"), talk.text(about, "cwd"), talk.messages(events))


def _said(row: Row) -> Iterator[Said]:
    item, at = talk.row(row, "payload"), row.get("timestamp")
    texts = talk.texts_in(item.get("content"))
    if row.get("type") == "compacted":
        yield Said(talk.SUMMARY, talk.text(item, "message").rpartition(_BEFORE_A_SUMMARY)[2], at)
    elif row.get("type") != "response_item":
        return
    elif talk.text(item, "type").endswith("_call"):
        yield Said(talk.TOOL)
    elif item.get("role") == talk.ASSISTANT and item.get("phase") != "commentary":
        yield Said(talk.ASSISTANT, "\n".join(texts), at)
    elif item.get("role") == talk.USER and _is_the_users(item):
        typed = (text for text in texts if not text.startswith("# AGENTS.md instructions"))
        yield Said(talk.USER, talk.without(_NOT_TYPED, "\n".join(typed)), at)


def _is_the_users(item: Row) -> bool:
    """Codex sends much else in the user's name. Its later versions say which is which."""
    kinds = talk.row(item, "internal_chat_message_metadata_passthrough").get("content_item_kinds")
    return not isinstance(kinds, list) or "user.text" in kinds
