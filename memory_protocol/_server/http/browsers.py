"""Keeps other sites' pages out. A browser can reach loopback, and needs no token to try."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_protocol._server.http.responses import error_response
from memory_protocol._support.address import is_loopback
from memory_protocol.errors import PermissionDenied

_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class SameOriginOnly:
    """Middleware. With `any_host`, tokens guard the data, so the server may go by any name."""

    def __init__(self, app: ASGIApp, *, any_host: bool) -> None:
        self._app = app
        self._any_host = any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        objection = self._objection(scope["method"], Headers(scope=scope))
        app = error_response(PermissionDenied(objection)) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        # A site can point its own name at 127.0.0.1, which makes this server its origin.
        if not self._any_host and not is_loopback(_without_port(host)):
            return (
                "without tokens this server answers only to localhost; "
                "to serve another name, run `memp token create` and restart it"
            )
        if _is_from_another_site(method, host, headers):
            return "a page from another origin may not call this server"
        return None


def _is_from_another_site(method: str, host: str, headers: Headers) -> bool:
    # Pages cannot set Sec-Fetch-*. It holds behind a proxy that changes Host, so it comes first.
    if site := headers.get("sec-fetch-site"):
        followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not followed_link
    origin = headers.get("origin")
    return origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
