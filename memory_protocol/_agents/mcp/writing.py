"""The tools that write."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from memory_protocol._agents.mcp.arguments import (
    MAX_BUDGET,
    Crystallize,
    Forget,
    Remember,
    Supersede,
)
from memory_protocol._agents.mcp.call import Call
from memory_protocol._client.editing import edit
from memory_protocol._engine.context.composing import listed
from memory_protocol._engine.context.frame import holds_frame, quoted
from memory_protocol._support.secrets import refuse_secrets
from memory_protocol.errors import InvalidArgument, InvalidType, NotFound
from memory_protocol.model import (
    NEVER,
    Extension,
    MemoryRecord,
    MemoryType,
    RecordResult,
    RecordStatus,
)

_CANDIDATES_BUDGET = 1500


def remember(call: Call, asked: Remember) -> str:
    _check_for_secrets(asked)
    if holds_frame(asked.text):
        raise InvalidArgument("text holds notes that were just recalled: save only what is new")
    if not (asked.text.strip() or asked.replace):
        raise InvalidArgument("text: it is empty")
    if asked.append and asked.replace:
        raise InvalidArgument("give append or replace, not both")
    if existing := call.find(asked.id):
        return _update(call, asked, existing)
    if asked.append or asked.replace:
        raise NotFound("append and replace need the id of a saved note")
    if asked.expected_version:
        raise NotFound("expected_version was given, but no note has that id: it may be deleted")
    if not asked.type:
        raise InvalidType(f"type is required for a new note: one of {', '.join(MemoryType)}")
    return _create(call, asked, MemoryType(asked.type))


def forget(call: Call, asked: Forget) -> str:
    record = call.exactly(asked.id)
    call.memory.delete(record.id)
    return f"Forgot {quoted(record.id)}. {_way_back(call, record)}"


def supersede(call: Call, asked: Supersede) -> str:
    call.memory.adjust(call.exactly(asked.id).id, superseded_by=call.exactly(asked.by).id)
    return f"{quoted(asked.id)} is now superseded by {quoted(asked.by)}."


def crystallize(call: Call, asked: Crystallize) -> str:
    _check_for_secrets(asked)
    result = call.memory.crystallize(asked.text, sources=asked.sources, title=asked.title or "")
    return _outcome("Saved", result)


def _create(call: Call, asked: Remember, type: MemoryType) -> str:
    scope = asked.scope or type.default_scope
    duplicates: list[MemoryRecord] = []
    older: Sequence[MemoryRecord] = ()
    if can_compare := Extension.SEARCH in call.extensions:
        similar = call.memory.similar(asked.text, type=type, scope=scope)
        duplicates, older = list(similar.duplicates), similar.may_supersede
    namesake = None if asked.id else call.find(asked.title or "")
    if namesake and (namesake.type, namesake.scope) == (type, scope) and not _has_expired(namesake):
        duplicates = [namesake, *(record for record in duplicates if record.id != namesake.id)]
    duplicates = [record for record in duplicates if record.id != asked.supersedes]
    if duplicates and not asked.allow_duplicate:
        cause = "a note has that title" if duplicates == [namesake] else "a close match exists"
        return (
            f"Nothing was saved, because {cause}. If it says enough, you are done. "
            "To change it, remember with its id. If yours is a different fact, repeat the call "
            f"with allow_duplicate=true.\n{listed(duplicates, _CANDIDATES_BUDGET)}"
        )
    result = call.memory.record(
        asked.text,
        type=type,
        scope=scope,
        id=asked.id,
        title=asked.title,
        summary=asked.summary or "",
        tags=asked.tags or (),
        supersedes=asked.supersedes,
        expires_at=asked.expires_at,
    )
    outcome = _outcome("Saved", result)
    if not can_compare:
        return f"{outcome} This provider cannot search, so duplicates were not looked for."
    if older and not asked.supersedes and Extension.COGNITION in call.extensions:
        advice = "tell the user" if call.review else f"call supersede with by={quoted(result.id)}"
        candidates = listed(older, _CANDIDATES_BUDGET)
        return f"{outcome} If it makes one of these outdated, {advice}.\n{candidates}"
    return outcome


def _update(call: Call, asked: Remember, record: MemoryRecord) -> str:
    if asked.type not in (None, record.type) or asked.scope not in (None, record.scope):
        raise InvalidArgument(
            f"nothing was saved: {quoted(record.id)} has type {record.type} and scope "
            f"{record.scope}, which never change. Leave both out to update it, or choose another id"
        )
    if asked.supersedes:
        raise InvalidArgument(
            f"nothing was saved: supersedes is for a new note, and {quoted(record.id)} exists"
        )
    change: Callable[..., RecordResult] = call.memory.update
    if asked.append or asked.replace:
        change = partial(edit, call.memory, replacing=asked.replace, review=call.review)
    result = change(
        record.id,
        asked.text,
        title=asked.title,
        summary=asked.summary,
        tags=asked.tags,
        expires_at=asked.expires_at or (NEVER if _has_expired(record) else None),
        expected_version=asked.expected_version,
    )
    if result.status == RecordStatus.PENDING:
        return _outcome("Proposed an update to", result)
    return f"{_outcome('Updated', result)} {_way_back(call, record)}"


def _has_expired(record: MemoryRecord) -> bool:
    return record.expires_at is not None and record.expires_at <= datetime.now(UTC)


def _check_for_secrets(asked: Remember | Crystallize) -> None:
    if not asked.allow_secret:
        fields = asked.model_dump(exclude={"replace"})  # Taking a secret out is welcome.
        override = "Only if the user says to store it anyway, repeat with allow_secret=true."
        refuse_secrets(fields, override=override)


def _outcome(verb: str, result: RecordResult) -> str:
    held = " It is pending, and is not recalled until a person approves it."
    return f"{verb} {quoted(result.id)}.{held if result.status == RecordStatus.PENDING else ''}"


def _way_back(call: Call, before: MemoryRecord) -> str:
    if Extension.HISTORY in call.extensions:
        return "The user can bring back what it said with `memp undo`."
    earlier = listed([before], MAX_BUDGET)
    return f"This provider keeps no history, so that cannot be undone. It said:\n{earlier}"
