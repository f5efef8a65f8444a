"""`POST /v1/NAME` for each operation, with the defaults that `Memory` gives."""

from dataclasses import fields, replace
from functools import partial
from inspect import getdoc
from typing import Any

from memory_protocol import model
from memory_protocol._client.loading import batches
from memory_protocol._protocol.operations import OPERATIONS, Operation
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._server.http.endpoint import Endpoint, Visit
from memory_protocol._server.http.parsing import refuse_unknown_fields, without_nulls
from memory_protocol._server.http.responses import json_bytes
from memory_protocol.errors import InvalidArgument
from memory_protocol.model._taxonomy import member_of

# Fields that default to one of the caller's.
FROM_CALLER = {
    "project": "project",
    "new_project": "project",
    "session_id": "session",
    "turn_id": "turn",
}
# The requests that take "auto" for a sector.
CLASSIFIED = (model.RecordRequest, model.PromoteRequest)


def _answer(operation: Operation, visit: Visit) -> object:
    return visit.gate.call(
        operation,
        lambda: _request(operation.request, visit.fields(), visit.project),
        visit.token,
        json_bytes,
    )


def _request(kind: type[model.Request], given: dict[str, Any], project: str) -> model.Request:
    # An export is a backup, so unless it names a caller it leaves nothing out.
    audit = given.pop("audit", kind is model.ExportRequest and "caller" not in given)
    refuse_unknown_fields(kind, given)
    caller = _caller(given.pop("caller", None), audit, project)

    names = {field.name for field in fields(kind)}
    for name in names & FROM_CALLER.keys():
        given.setdefault(name, getattr(caller or model.Caller(project=project), FROM_CALLER[name]))
    if "scope" in names and "scope" not in given:
        given["scope"] = member_of(model.MemoryType, given.get("type"), "type").default_scope
    if kind in CLASSIFIED and given.get("sector") == "auto":
        del given["sector"]
    if kind is model.ImportRequest and isinstance(items := given.get("records"), list):
        given["records"] = [record for records, _ in batches(items) for record in records]
    return replace(model.from_json(kind, given), caller=caller)


def _caller(given: object, audit: object, project: str) -> model.Caller | None:
    if not isinstance(audit, bool):
        raise InvalidArgument("audit must be true or false")
    if audit:
        if given is not None:
            raise InvalidArgument("audit sees as no caller does; leave out caller or audit")
        return None
    if not isinstance(given, dict | None):
        raise InvalidArgument('caller must be an object, such as {"project": "shop"}')
    return model.from_json(model.Caller, {"project": project} | without_nulls(given or {}))


def _about_provider(name: str, visit: Visit) -> object:
    answer = getattr(visit.gate, name)(visit.token)
    if unknown := next(iter(visit.fields()), None):
        raise InvalidArgument(f"unknown field {unknown!r:.80}; {name} takes none")
    return answer


def _endpoint(operation: Operation) -> Endpoint:
    return Endpoint(
        name=operation.name,
        method="POST",
        path=f"/v1/{operation.name}",
        answer=partial(_answer, operation),
        request=operation.request,
        result=operation.result,
        group=operation.extension or "core",
        description=f"{getdoc(operation.request)} Role: {operation.role}.",
    )


def _provider_endpoint(name: str, result: type) -> Endpoint:
    return Endpoint(
        name=name,
        method="POST",
        path=f"/v1/{name}",
        answer=partial(_about_provider, name),
        request=None,
        result=result,
        group="core",
        description=f"{(getdoc(getattr(MemoryProvider, name)) or '').partition('.')[0]}.",
    )


ENDPOINTS = (
    *map(_endpoint, OPERATIONS.values()),
    _provider_endpoint("get_capabilities", model.Capabilities),
    _provider_endpoint("describe", model.Description),
)
