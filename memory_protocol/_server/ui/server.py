"""Serves the page's files beside the HTTP API."""

import json
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memory_protocol._client.memory import Memory
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import Gate
from memory_protocol._server.http import HttpServer
from memory_protocol._server.http.app import route_to
from memory_protocol._server.ui.key import Key
from memory_protocol._server.ui.questions import Questions
from memory_protocol._support.address import LOOPBACK
from memory_protocol.errors import MemoryProtocolError, PermissionDenied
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


class PageServer(HttpServer):
    """A loopback server whose page sees and writes as `memory` does. Port 0 picks a free one."""

    def __init__(self, memory: Memory, port: int = 0) -> None:
        routes = [
            _route(_path_of(file), file.read_bytes(), _MEDIA_TYPES[file.suffix])
            for file in _STATIC.rglob("*")
            if file.suffix in _MEDIA_TYPES
        ]
        self._key = Key(public={"/healthz", *(route.path for route in routes)})
        context = {
            "caller": to_json(memory.caller) | {"writer": "ui"},
            "namespace": memory.namespace,
            "role": _role_of(memory),
        }
        routes.append(_route("/context.json", json.dumps(context).encode(), "application/json"))
        gate = Gate(memory.provider, namespace=memory.namespace)
        project = memory.caller.project
        routes += (route_to(each, gate, project) for each in Questions(memory, gate).endpoints())
        super().__init__(gate, LOOPBACK, port, project=project, routes=routes, wrap=self._key.guard)

    @property
    def url(self) -> str:
        """It holds the secret, so whoever has it has the store."""
        return f"{super().url}/{self._key.secret}"

    @property
    def one_time_url(self) -> str:
        return f"{super().url}/{self._key.ticket}"


def _role_of(memory: Memory) -> Role:
    """A server checks the role before the id, so a record that cannot exist tells it harmlessly."""
    if not isinstance(memory.provider, StoreProvider):
        for attempt, otherwise in ((memory.delete, Role.READ), (memory.reject, Role.WRITE)):
            with suppress(MemoryProtocolError):
                try:
                    attempt(f"none-{uuid4().hex}")
                except PermissionDenied:
                    return otherwise
    return Role.REVIEW


def _path_of(file: Path) -> str:
    return "/" + file.relative_to(_STATIC).as_posix().removesuffix("index.html")


def _route(path: str, body: bytes, media_type: str) -> Route:
    async def respond(request: Request) -> Response:
        return Response(body, headers=_HEADERS, media_type=media_type)

    return Route(path, respond)
