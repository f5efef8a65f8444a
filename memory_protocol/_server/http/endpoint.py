"""What an endpoint is. The router and the OpenAPI document are both made from these."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memory_protocol._server.access import Gate, Token
from memory_protocol._server.http.parsing import parse_object, without_nulls


class Visit(NamedTuple):
    """One request, as an endpoint sees it."""

    gate: Gate
    project: str
    """The project of a request that names none."""
    token: Token | None
    headers: Mapping[str, str]
    id: str
    """The path's `{id}`, if it has one."""
    body: bytes

    def fields(self) -> dict[str, Any]:
        return without_nulls(parse_object(self.body))


class Endpoint(NamedTuple):
    name: str
    method: str
    path: str
    answer: Callable[[Visit], object]
    """It may block, so it runs on a thread."""
    request: type | None
    result: Any
    group: str
    description: str
    status: int = 200
