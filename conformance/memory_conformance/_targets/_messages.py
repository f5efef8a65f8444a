"""The core's messages to and from the model, read strictly: nothing malformed is smoothed over."""

from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, TypeVar

from memory_conformance._signals import Violation, expect
from memory_protocol import model
from memory_protocol._wire import config_pb2, content_pb2
from memory_protocol._wire import memory_pb2 as pb

_Member = TypeVar("_Member", bound=StrEnum)
_NUMBERS: dict[type[StrEnum], dict[str, int]] = {
    model.MemoryType: {"user": 1, "feedback": 2, "project": 3, "reference": 4},
    model.MemoryScope: {"session": 1, "project": 2, "global": 3},
    model.RecordStatus: {"canonical": 1, "pending": 2},
}
_MEMBERS = {kind: {n: kind(name) for name, n in row.items()} for kind, row in _NUMBERS.items()}


def number(member: StrEnum) -> Any:
    return _NUMBERS[type(member)][member]


def text_block(text: str) -> content_pb2.ContentBlock:
    return content_pb2.ContentBlock(text=content_pb2.TextBlock(text=text))


def read_capabilities(message: pb.MemoryCapabilities) -> model.Capabilities:
    kinds = {n: name.removeprefix("ATTR_TYPE_").lower() for name, n in config_pb2.AttrType.items()}
    return model.Capabilities(
        default_token_budget=message.default_token_budget,
        types=tuple(_member(model.MemoryType, n) for n in message.supported_types),
        scopes=tuple(_member(model.MemoryScope, n) for n in message.supported_scopes),
        ratification=message.ratification_supported,
        settings=tuple(
            model.Setting(name=a.name, type=kinds.get(a.type, "unspecified"), required=a.required)
            for a in message.config_schema.attributes
        ),
    )


def _member(vocabulary: type[_Member], value: int) -> _Member:
    member = _MEMBERS[vocabulary].get(value)
    if not isinstance(member, vocabulary):
        raise Violation(f"the answer holds the {vocabulary.__name__} {value}, which is not defined")
    return member


def _time(message: pb.MemoryRecord, field: str) -> datetime:
    try:
        moment: datetime = getattr(message, field).ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise Violation(f"{field} of {message.id!r} is not a valid timestamp") from None
    return moment


def _record(message: pb.MemoryRecord) -> model.MemoryRecord:
    if not all(block.HasField("text") for block in message.content):
        raise Violation(f"the content of {message.id!r} has a block that is not text")
    source = message.provenance
    return model.MemoryRecord(
        id=message.id,
        type=_member(model.MemoryType, message.type),
        scope=_member(model.MemoryScope, message.scope),
        status=_member(model.RecordStatus, message.status),
        title=message.title,
        content="".join(block.text.text for block in message.content),
        tokens=message.tokens,
        links=tuple(message.links),
        created_at=_time(message, "created_at"),
        updated_at=_time(message, "updated_at"),
        provenance=model.Provenance(
            session=source.source_session_id, turn=source.source_turn_id, writer=source.recorded_by
        ),
        relevance_score=message.relevance_score if message.HasField("relevance_score") else None,
    )


def _written(response: Any) -> model.RecordResult:
    expect(response.result.id, "the result has no id")
    status = _member(model.RecordStatus, response.result.status)
    return model.RecordResult(id=response.result.id, status=status)


def _deleted(response: Any) -> model.DeleteResult:
    return model.DeleteResult(deleted=response.result.deleted)


def _got(response: pb.GetRecordResponse) -> model.MemoryRecord:
    expect(response.HasField("record"), "Get succeeded, but with no record")
    return _record(response.record)


def _by_id(request: Any) -> dict[str, Any]:
    return {"id": request.id}


def _filters(request: Any) -> dict[str, Any]:
    return {
        "type_filter": map(number, request.types),
        "scope_filter": map(number, request.scopes),
    }


def _to_record(request: model.RecordRequest) -> dict[str, Any]:
    return {
        "type": number(request.type),
        "scope": number(request.scope),
        "id": request.id or None,
        "title": request.title,
        "content": [text_block(request.content)],
    }


def _to_update(request: model.UpdateRecordRequest) -> dict[str, Any]:
    return {"id": request.id, "title": request.title, "content": [text_block(request.content)]}


def _to_recall(request: model.RecallRequest) -> dict[str, Any]:
    same = ("session_id", "turn_id", "token_budget", "working_directory", "include_pending")
    return {
        **_filters(request),
        **{field: getattr(request, field) for field in same},
        "files_touched": request.files_touched,
        "model_target": request.model_target and vars(request.model_target),
    }


def _to_list(request: model.ListRecordsRequest) -> dict[str, Any]:
    return {
        **_filters(request),
        "status_filter": request.status and number(request.status),
        "page_size": request.page_size,
        "page_token": request.page_token,
    }


def _recalled(response: pb.RecallResponse) -> model.RecallResult:
    return model.RecallResult(records=tuple(map(_record, response.records)))


def _page(response: pb.ListRecordsResponse) -> model.ListRecordsResult:
    records = tuple(map(_record, response.records))
    return model.ListRecordsResult(records=records, next_page_token=response.next_page_token)


CORE_CALLS: dict[str, tuple[str, Callable[[Any], dict[str, Any]], Callable[[Any], Any]]] = {
    "configure": ("Configure", lambda request: {"config": dict(request.config)}, lambda _: None),
    "record": ("Record", _to_record, _written),
    "update_record": ("UpdateRecord", _to_update, _written),
    "delete_record": ("DeleteRecord", _by_id, _deleted),
    "approve_record": ("ApproveRecord", _by_id, _written),
    "reject_record": ("RejectRecord", _by_id, _deleted),
    "get_record": ("GetRecord", _by_id, _got),
    "list_records": ("ListRecords", _to_list, _page),
    "recall": ("Recall", _to_recall, _recalled),
}
"""By operation: its RPC, the fields of its request, and the reader of its response."""
