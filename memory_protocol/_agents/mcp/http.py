"""MCP's streamable HTTP transport, as a route of `memp serve`. It keeps no state between calls."""

from collections.abc import Collection
from dataclasses import replace

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memory_protocol._agents.mcp import messages
from memory_protocol._agents.mcp.messages import Connection, Json, failure, member, revision_of
from memory_protocol._agents.mcp.tools import Toolbox
from memory_protocol._protocol.operations import Role
from memory_protocol._server.access import Gate, Gated
from memory_protocol._server.http.app import _authorization, _route
from memory_protocol._server.http.parsing import check_declared_body, parse_object, read_body
from memory_protocol._server.http.responses import json_response
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import DEFAULT_NAMESPACE, Caller, Extension

_IN_URL = ("project", "session")


def mcp_route(gate: Gate, project: str, *, review: bool = False) -> Route:
    """`POST /mcp?project=NAME&session=NAME`. Every call passes the gate with its own token."""

    async def respond(request: Request) -> Response:
        authorization = _authorization(request)
        token = await run_in_threadpool(gate.authenticate, authorization)
        check_declared_body(request, gate.max_request_bytes)
        if request.query_params.keys() - set(_IN_URL):
            raise HTTPException(400, f"the URL can name only: {', '.join(_IN_URL)}")
        named = request.query_params
        caller = Caller(project=named.get("project") or project, session=named.get("session", ""))
        try:
            message = parse_object(await read_body(request, gate.max_request_bytes))
        except InvalidArgument as error:
            return json_response(failure(None, messages.PARSE_ERROR, str(error)), 400)
        toolbox = Toolbox(read_only=bool(token and token.role == Role.READ), review=review)
        namespace = token.namespace if token else DEFAULT_NAMESPACE
        connection = _Remote(toolbox, Gated(gate, authorization), caller, namespace)
        reply = _mismatch(request, message) or await run_in_threadpool(connection.answer, message)
        return json_response(reply, _status(message, reply)) if reply else Response(None, 202)

    return _route("/mcp", {"POST": respond})


class _Remote(Connection):
    def __init__(self, toolbox: Toolbox, provider: Gated, caller: Caller, namespace: str) -> None:
        super().__init__(toolbox)
        self._provider, self._caller, self._namespace = provider, caller, namespace

    def extensions(self) -> Collection[Extension]:
        return self._provider.get_capabilities().extensions

    def run(self, tool: str, given: Json, writer: str) -> str:
        caller = replace(self._caller, writer=writer)
        return self.toolbox.run(tool, given, self._provider, caller, self._namespace)


def _mismatch(request: Request, message: Json) -> Json | None:
    """A proxy may route or authorize by these headers, so they must say what the body says."""
    if revision := revision_of(message):
        expected = {"mcp-protocol-version": revision, "mcp-method": message.get("method")}
        if message.get("method") == "tools/call":
            expected["mcp-name"] = member(message, "params").get("name")
        for header, value in expected.items():
            if request.headers.get(header) != value:
                said = f"the {header} header does not match the body"
                return failure(message.get("id"), messages.HEADER_MISMATCH, said)
    return None


def _status(message: Json, reply: Json) -> int:
    code = member(reply, "error").get("code")
    if code == messages.NO_SUCH_METHOD:  # After a handshake, 404 would mean "begin again".
        return 404 if revision_of(message) else 200
    return 400 if code else 200
