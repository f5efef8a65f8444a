"""`~/.claude/projects/PROJECT/SESSION.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from memory_protocol._agents.transcripts import talk
from memory_protocol._agents.transcripts.talk import Conversation, Row, Said

_NOT_TYPED = (
    r"system-reminder|task-notification|user-prompt-submit-hook"
    r"|(?:local-command|command|bash)-\w+|ide_\w+"
)
_NOT_SAID = ("isSidechain", "isMeta", "isApiErrorMessage", "toolUseResult")
_AFTER_A_SUMMARY = ("\n\nIf you need specific details from before", "\nPlease continue the conver")


def recognises(row: Row) -> bool:
    return row.get("type") in (talk.USER, talk.ASSISTANT) and bool(talk.row(row, "message"))


def read(rows: list[Row], path: Path) -> Conversation:
    events = (said for row in rows if not any(map(row.get, _NOT_SAID)) for said in _said(row))
    return Conversation(
        talk.first(reversed(rows), "sessionId"), talk.first(rows, "cwd"), talk.messages(events)
    )


def typed(prompt: str) -> str:
    if arguments := talk.inside("command-args", prompt).strip():
        return f"{talk.inside('command-name', prompt)} {arguments}"
    return "" if prompt.startswith("[Request interrupted") else talk.without(_NOT_TYPED, prompt)


def summary(written: str) -> str:
    """A summary alone, whether as the model wrote it or as the next request wraps it."""
    written = talk.without("analysis|system-reminder", written)
    if written.startswith("This session is being continued"):
        written = written.partition("Summary:\n")[2] or written
    for ending in _AFTER_A_SUMMARY:
        written = written.partition(ending)[0]
    is_wrapped = (written := written.strip()).startswith("<summary>")
    return written.removeprefix("<summary>").rsplit("</summary>", 1)[0] if is_wrapped else written


def _said(row: Row) -> Iterator[Said]:
    message, attachment = talk.row(row, "message"), talk.row(row, "attachment")
    at = row.get("timestamp")
    text = "\n".join(talk.texts_in(message.get("content")))
    blocks = {talk.text(block, "type") for block in talk.rows(message.get("content"))}
    if row.get("isCompactSummary"):
        yield Said(talk.SUMMARY, summary(text), at)
    elif row.get("type") == talk.USER and talk.row(row, "origin").get("kind") in (None, "human"):
        yield Said(talk.USER, "" if "tool_result" in blocks else typed(text), at)
    elif row.get("type") == talk.ASSISTANT and message.get("model") != "<synthetic>":
        yield Said(talk.ASSISTANT, text, at)
        if blocks & {"tool_use", "server_tool_use"}:
            yield Said(talk.TOOL)
    elif (attachment.get("type"), attachment.get("commandMode")) == ("queued_command", "prompt"):
        yield Said(talk.USER, typed("\n".join(talk.texts_in(attachment.get("prompt")))), at)
