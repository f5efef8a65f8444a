"""What every format is read into. No agent promises its format, so no field is taken on trust."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

Row = dict[str, Any]
USER, ASSISTANT, SUMMARY, TOOL = "user", "assistant", "summary", "tool"
_TEXT_BLOCKS = (None, "text", "input_text", "output_text")


class Said(NamedTuple):
    """A `TOOL` has no text. It shows that what the assistant said before it was no answer yet."""

    by: str
    text: str = ""
    at: object = None


class Conversation(NamedTuple):
    id: str
    directory: str
    """Where the agent worked, if the transcript says."""
    messages: list[Row]
    """As `Memory.ingest` takes them."""


def messages(events: Iterable[Said]) -> list[Row]:
    kept: list[Said] = []
    for said in events:
        follows_the_assistant = bool(kept) and kept[-1].by == ASSISTANT
        if said.by == TOOL and follows_the_assistant:
            kept.pop()
        elif text := said.text.encode(errors="replace").decode().strip():
            if said.by == ASSISTANT and follows_the_assistant:
                text = f"{kept.pop().text}\n{text}"
            kept.append(said._replace(text=text))
    return [_message(said) for said in kept]


def _message(said: Said) -> Row:
    who = {"role": ASSISTANT, "name": "Summary"} if said.by == SUMMARY else {"role": said.by}
    return {**who, "content": said.text, **({"created_at": said.at} if said.at else {})}


def texts_in(content: object) -> list[str]:
    """A message's own text: no tool's input or output, and no reasoning."""
    if isinstance(content, str):
        return [content]
    blocks = (b for b in rows(content) if b.get("type") in _TEXT_BLOCKS and not b.get("thought"))
    return [text(block, "text") for block in blocks]


def without(tags: str, typed: str) -> str:
    """`typed` without the elements that a host adds to it. `tags` is a pattern for their names.

    A tag that is never closed, in the middle of a line, is something that the person wrote about.
    """
    opening = rf"<({tags})(?: [^<>]*)?>"
    return re.sub(rf"(?ms){opening}.*?</\1>|^{opening}.*", "", typed)


def inside(tag: str, typed: str) -> str:
    found = re.search(rf"(?s)<{tag}>(.*)</{tag}>", typed)
    return found[1] if found else ""


def text(row: Row, field: str) -> str:
    return value if isinstance(value := row.get(field), str) else ""


def row(parent: Row, field: str) -> Row:
    return value if isinstance(value := parent.get(field), dict) else {}


def rows(value: object) -> list[Row]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(all_rows: Iterable[Row], field: str) -> str:
    return next(filter(None, (text(one, field) for one in all_rows)), "")
