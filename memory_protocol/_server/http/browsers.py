"""Keeps other sites' pages out. A browser can reach loopback, and needs no token to try."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_protocol._server.http.responses import error_response
from memory_protocol._support.address import is_loopback
from memory_protocol.errors import PermissionDenied

_PROBES = ("/healthz", "/readyz")
_FORWARDING = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_DEFAULT_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class SameOriginOnly:
    """Middleware. With `any_host`, tokens or a proxy guard the data, so it may go by any name."""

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

        objection = self._objection(scope)
        app = error_response(PermissionDenied(objection)) if objection else self._app
        await app(scope, receive, send_with_headers)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        # A site can point its own name at 127.0.0.1, which makes this server its origin.
        if not self._any_host and not is_loopback(_without_port(host)):
            return (
                "without tokens this server answers only to localhost; "
                "to serve another name, run `memp token create` and restart it"
            )
        if not self._any_host and scope["path"] not in _PROBES and _is_proxied(scope, headers):
            return (
                "without tokens this server does not answer through a proxy; run `memp token "
                "create` and restart it, or give --behind-proxy if the proxy checks who calls"
            )
        if _is_from_another_site(scope["method"], host, headers):
            return "a page from another origin may not call this server"
        return None


def _is_proxied(scope: Scope, headers: Headers) -> bool:
    """A proxy may put this server's own address in `Host`, whatever name the client used."""
    as_nginx_does = scope["http_version"] == "1.0" and headers.get("connection") == "close"
    origin = headers.get("origin", "http://localhost").partition("://")[2]
    return (
        as_nginx_does
        or any(name in headers for name in _FORWARDING)
        or (
            headers.get("sec-fetch-site") == "same-origin"
            and not is_loopback(_without_port(origin))
        )
    )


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
