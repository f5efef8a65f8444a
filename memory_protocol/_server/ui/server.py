"""Serves the page's files beside the HTTP API, which is all that the page calls."""

import json
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memory_protocol._client.memory import Memory
from memory_protocol._server.access import Gate
from memory_protocol._server.http import HttpServer
from memory_protocol.model import to_json

_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`: some Windows registries call a script text/plain, which browsers refuse.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these the browser itself refuses to parse a string as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Referrer-Policy": "no-referrer"}


def ui_server(memory: Memory, port: int = 0) -> HttpServer:
    """A loopback server, not yet started, whose page sees and writes as `memory` does."""
    context = {"caller": to_json(memory.caller) | {"writer": "ui"}, "namespace": memory.namespace}
    routes = [_route("/context.json", json.dumps(context).encode(), "application/json")]
    for file in _STATIC.rglob("*"):
        if media_type := _MEDIA_TYPES.get(file.suffix):
            path = "/" + file.relative_to(_STATIC).as_posix().removesuffix("index.html")
            routes.append(_route(path, file.read_bytes(), media_type))
    gate = Gate(memory.provider, namespace=memory.namespace)
    return HttpServer(gate, "127.0.0.1", port, project=memory.caller.project, routes=routes)


def _route(path: str, body: bytes, media_type: str) -> Route:
    async def respond(request: Request) -> Response:
        return Response(body, headers=_HEADERS, media_type=media_type)

    return Route(path, respond)
