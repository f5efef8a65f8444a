"""The routes, and the way of a request from the socket to the gate."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from memory_protocol._server.access import Gate, internal_error
from memory_protocol._server.http import operations, spector
from memory_protocol._server.http.browsers import SameOriginOnly
from memory_protocol._server.http.endpoint import Endpoint, Visit
from memory_protocol._server.http.openapi import openapi_document
from memory_protocol._server.http.parsing import check_declared_body, read_body
from memory_protocol._server.http.responses import error_response, json_response, refusal_response
from memory_protocol.errors import MemoryProtocolError, SourceUnavailable

ENDPOINTS = (*operations.ENDPOINTS, *spector.ENDPOINTS)

_Handler = Callable[[Request], Awaitable[Response]]


def build_app(
    gate: Gate, project: str, extra_routes: Sequence[BaseRoute] = (), *, behind_proxy: bool = False
) -> Starlette:
    by_path: dict[str, dict[str, _Handler]] = {
        "/healthz": {"GET": _health},
        "/readyz": {"GET": partial(_readiness, gate)},
        "/metrics": {"GET": partial(_metrics, gate)},
        "/openapi.json": {"GET": _openapi},
    }
    for endpoint in ENDPOINTS:
        handler = partial(_serve, endpoint, gate, project)
        by_path.setdefault(endpoint.path, {})[endpoint.method] = handler
    app = Starlette(
        routes=[*(_route(path, handlers) for path, handlers in by_path.items()), *extra_routes],
        middleware=[Middleware(SameOriginOnly, any_host=gate.requires_tokens or behind_proxy)],
        exception_handlers={HTTPException: _unrouted},
    )
    app.router.redirect_slashes = False
    return app


def route_to(endpoint: Endpoint, gate: Gate, project: str) -> Route:
    """For an endpoint that is no part of the API."""
    return _route(endpoint.path, {endpoint.method: partial(_serve, endpoint, gate, project)})


def _route(path: str, handlers: dict[str, _Handler]) -> Route:
    async def respond(request: Request) -> Response:
        try:
            return await handlers["GET" if request.method == "HEAD" else request.method](request)
        except MemoryProtocolError as error:
            return error_response(error)
        except HTTPException as refusal:
            return refusal_response(refusal)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:  # Left to uvicorn, its message would be logged.
            return error_response(internal_error(path, error))

    return Route(path, respond, methods=list(handlers))


async def _serve(endpoint: Endpoint, gate: Gate, project: str, request: Request) -> Response:
    token = None
    if gate.requires_tokens:  # No stranger's body is read.
        token = await run_in_threadpool(gate.authenticate, _authorization(request))
    check_declared_body(request, gate.max_request_bytes)
    if request.query_params:
        raise HTTPException(400, "fields go in the JSON body, not in the URL")
    body = await read_body(request, gate.max_request_bytes)
    id = request.path_params.get("id", "")
    visit = Visit(gate, project, token, request.headers, id, body)
    return await run_in_threadpool(lambda: json_response(endpoint.answer(visit), endpoint.status))


def _authorization(request: Request) -> str | None:
    key = request.headers.get("x-api-key")  # Spector's clients may send the token so.
    return request.headers.get("authorization") or (key and f"Bearer {key}")


async def _health(request: Request) -> Response:
    return json_response({"status": "ok"})


async def _readiness(gate: Gate, request: Request) -> Response:
    if not await run_in_threadpool(gate.is_ready):
        raise SourceUnavailable("the store does not answer")
    return await _health(request)


async def _metrics(gate: Gate, request: Request) -> Response:
    counts = await run_in_threadpool(gate.metrics, _authorization(request))
    return Response(counts, media_type=CONTENT_TYPE_LATEST)


async def _openapi(request: Request) -> Response:
    return json_response(await run_in_threadpool(openapi_document, ENDPOINTS))


def _unrouted(request: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, HTTPException)
    if refusal.status_code in (404, 405):
        refusal.detail = (
            f"there is no {request.method} {request.scope['path']!r:.100}; "
            "calls look like POST /v1/recall, and GET /openapi.json lists them"
        )
    return refusal_response(refusal)
