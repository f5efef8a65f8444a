"""Keeps the machine's other users out: data is served only under a secret path.

A cookie would not do, since a browser sends it to every port of the host, whoever listens there.
"""

import os
import secrets
from pathlib import Path

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from memory_protocol._server.http.responses import error_response
from memory_protocol.errors import Unauthenticated

_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


class Key:
    """`/SECRET/path` reaches `/path`. The `public` paths, which hold no data, need no secret."""

    def __init__(self, public: set[str]) -> None:
        self.secret = secrets.token_hex(24)
        self.ticket = secrets.token_hex(24)
        """Leads to the secret once, so it may stand on a browser's command line."""
        self._public = public

    def guard(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            first, _, rest = scope["path"][1:].partition("/")
            answer = app
            if _same(first, self.secret):
                scope = {**scope, "path": f"/{rest}"}
            elif _same(first, self.ticket) and not _is_from_another_user(scope):
                self.ticket = secrets.token_hex(24)
                answer = RedirectResponse(f"/{self.secret}/", 303)
            elif scope["path"] not in self._public:
                answer = error_response(Unauthenticated("Open the address that memp ui printed."))
            await answer(scope, receive, send)

        return guarded


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_from_another_user(scope: Scope) -> bool:
    """Linux shows everyone each command line, but it also says who owns each connection."""
    ends = [f"{scope[end][1]:04X}" for end in ("client", "server")]
    tables = (table.read_text() for table in _SOCKET_TABLES if os.access(table, os.R_OK))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    owners = {int(row[7]) for row in rows if [row[1][-4:], row[2][-4:]] == ends}
    return any(owner not in (0, os.getuid()) for owner in owners)
