"""The OpenAPI document, made from the endpoints and the dataclasses that they name."""

import json
from functools import cache
from typing import Any, get_args

from memory_protocol import model
from memory_protocol._server.http.endpoint import Endpoint
from memory_protocol._server.http.operations import CLASSIFIED, FROM_CALLER
from memory_protocol._server.http.responses import Failure
from memory_protocol.model._schemas import definitions_of

_Schema = dict[str, Any]
_SCHEMAS = "#/components/schemas/"
_INTRODUCTION = (
    "Memory for AI agents. In a request, a null is a field left out and an unknown field is "
    "refused. An answer has every field, and may gain more."
)
_CALLER = "Who is calling. Its project defaults to the server's."
_AUDIT = "Act as no caller, and so see the records of every project and session."


@cache
def openapi_document(endpoints: tuple[Endpoint, ...]) -> _Schema:
    outputs = definitions_of(Failure, *(e.result for e in endpoints), kept_at=_SCHEMAS)
    inputs = definitions_of(*(e.request for e in endpoints if e.request), kept_at=_SCHEMAS)
    for schema in outputs.values():
        _describe_output(schema)
    for name, schema in inputs.items():
        _describe_input(getattr(model, name, None), schema)
    # What goes both ways may leave fields out on the way in, so it is described twice.
    for name in sorted(inputs.keys() & outputs.keys()):
        if "properties" in inputs[name]:
            inputs = json.loads(json.dumps(inputs).replace(f'/{name}"', f'/{name}Input"'))
            inputs[f"{name}Input"] = inputs.pop(name) | {"title": f"{name}Input"}

    paths: dict[str, _Schema] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, inputs)
    return {
        "openapi": "3.1.0",
        "info": {"title": "memory-protocol", "version": "1", "description": _INTRODUCTION},
        "security": [{"token": []}, {}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "responses": {"Failure": {"description": "A failure.", "content": _content(Failure)}},
            "schemas": dict(sorted((inputs | outputs).items())),
        },
    }


def _describe_output(schema: _Schema) -> None:
    if "properties" in schema:
        schema["required"] = list(schema["properties"])
        for field in schema["properties"].values():
            field.pop("default", None)


def _describe_input(kind: type | None, schema: _Schema) -> None:
    """Add what `operations` adds to the model. Spector's shapes are no part of the model."""
    if not kind or "properties" not in schema:
        return
    fields = schema["properties"]
    schema["additionalProperties"] = False
    defaults = {"scope": "`global` for the type `user`, and else `project`"} | {
        name: f"the caller's {source}" for name, source in FROM_CALLER.items()
    }
    if kind is model.Caller:
        defaults["project"] = "the server's"
    for name in fields.keys() & defaults.keys():
        fields[name].pop("default", None)
        fields[name]["description"] = f"By default {defaults[name]}."
    if required := [name for name in schema.pop("required", ()) if name not in defaults]:
        schema["required"] = required
    if kind in CLASSIFIED:
        fields["sector"]["anyOf"].append({"const": "auto"})
    if issubclass(kind, model.Request):
        fields["caller"]["description"] = _CALLER
        fields["audit"] = {"type": "boolean", "description": _AUDIT}
    if kind is model.ExportRequest:
        fields["audit"]["description"] += " It is the default here, unless `caller` is given."


def _operation(endpoint: Endpoint, inputs: dict[str, _Schema]) -> _Schema:
    operation: _Schema = {
        "operationId": endpoint.name,
        "tags": [endpoint.group],
        "description": endpoint.description,
    }
    if "{id}" in endpoint.path:
        id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
        operation["parameters"] = [id]
    if endpoint.request:
        operation["requestBody"] = {
            "required": "required" in inputs[endpoint.request.__name__],
            "content": _content(endpoint.request),
        }
    operation["responses"] = {
        str(endpoint.status): {"description": "Success.", "content": _content(endpoint.result)},
        "default": {"$ref": "#/components/responses/Failure"},
    }
    return operation


def _content(kind: Any) -> _Schema:
    item, *_ = get_args(kind) or (kind,)
    schema: _Schema = {"$ref": _SCHEMAS + item.__name__}
    if item is not kind:
        schema = {"type": "array", "items": schema}
    return {"application/json": {"schema": schema}}
