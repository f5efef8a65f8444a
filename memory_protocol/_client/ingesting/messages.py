"""Reads messages as OpenAI's and Anthropic's APIs shape them: dicts, or their SDKs' objects."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memory_protocol._engine.context.frame import without_frames
from memory_protocol._support.secrets import mask_secrets
from memory_protocol.errors import InvalidArgument
from memory_protocol.rules._limits import MAX_CONTENT_BYTES, check_date

_SPEAKERS = {"user": "User", "assistant": "Assistant"}
_NOT_SPEECH = ("system", "developer", "tool", "function")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_NAME_CHARACTERS = 30
_TURN_CHARACTERS = MAX_CONTENT_BYTES // 4 - 100
_MILLISECONDS_FROM = 1e11


class Turn(NamedTuple):
    content: str
    """The speaker, a colon, and what was said."""
    at: datetime | None


def turns_in(messages: Iterable[object]) -> list[Turn]:
    """An error says which message it is about, counting from 1."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InvalidArgument('messages must be a list like [{"role": "user", "content": "…"}]')
    turns: list[Turn] = []
    for position, message in enumerate(messages, 1):
        try:
            turns += _turns_of(message)
        except InvalidArgument as error:
            raise InvalidArgument(f"message {position}: {error}") from None
    return turns


def _turns_of(message: object) -> Iterator[Turn]:
    """None if nothing was said, and several if it is too long for one record."""
    role = _field(message, "role")
    # The Responses API lists tool calls and reasoning as items with a type and no role.
    if role in _NOT_SPEECH or (role is None and _field(message, "type") not in (None, "message")):
        return
    if not isinstance(role, str) or role not in _SPEAKERS:
        known = ", ".join((*_SPEAKERS, *_NOT_SPEECH))
        raise InvalidArgument(f"role must be one of {known}; got {role!r:.60}")
    name = " ".join(_cleaned(str(_field(message, "name") or "")).replace(":", " ").split())
    speaker = name[:_NAME_CHARACTERS] or _SPEAKERS[role]
    text = _cleaned("\n".join(_texts_in(_field(message, "content"))))
    at = _moment(_field(message, "created_at") or _field(message, "timestamp"))
    for start in range(0, len(text), _TURN_CHARACTERS):
        yield Turn(f"{speaker}: {text[start : start + _TURN_CHARACTERS]}", at)


def _texts_in(content: object) -> Iterator[str]:
    if not isinstance(content, str | list | tuple | Mapping | None):
        raise InvalidArgument(f"content must be text or a list of blocks, not {content!r:.60}")
    for block in content if isinstance(content, list | tuple) else [content]:
        if isinstance(block, str):
            yield block
        elif _field(block, "type") in _TEXT_BLOCKS:
            if not isinstance(text := _field(block, "text"), str):
                raise InvalidArgument("a text block has no text")
            yield text


def _cleaned(text: str) -> str:
    whole = text.encode(errors="replace").decode()  # A stream can cut an emoji in half.
    return mask_secrets(without_frames(whole)).strip()


def _moment(value: object) -> datetime | None:
    """A time with no zone is read as UTC."""
    if not value:
        return None
    try:
        if isinstance(value, int | float):
            at = datetime.fromtimestamp(value / (1000 if value > _MILLISECONDS_FROM else 1), UTC)
        else:
            at = datetime.fromisoformat(str(value).strip())
    except (ValueError, OverflowError, OSError):
        raise InvalidArgument(
            f"its time must be a datetime, ISO 8601 or seconds since 1970; got {value!r:.60}"
        ) from None
    check_date(at := at if at.tzinfo else at.replace(tzinfo=UTC))
    return at


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
