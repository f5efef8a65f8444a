"""Every way to call a server, read from its route list and its gRPC descriptors."""

import re
from contextlib import ExitStack
from typing import NamedTuple

import grpc
import httpx
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from memory_protocol import model, open_provider
from memory_protocol._protocol.operations import OPERATIONS
from memory_protocol._server.access import Gate, Tokens
from memory_protocol._server.http import HttpServer
from memory_protocol._server.http.app import ENDPOINTS, build_app
from memory_protocol.grpc import Server, _methods
from memory_protocol.grpc._metadata import write_metadata

PROJECT = "shop"
# The calls that are neither operations nor endpoints, with the request that each takes.
OTHER_CALLS = {
    "GET /healthz": None,
    "GET /readyz": None,
    "GET /metrics": None,
    "GET /openapi.json": None,
    "Configure": model.ConfigureRequest,
    "Describe": None,
    "Discover": None,
    "GetCapabilities": None,
    "Render": None,
}


class Answer(NamedTuple):
    ok: bool
    said: object


class Route(NamedTuple):
    method: str
    path: str

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def request(self):
        known = {f"{each.method} {each.path}": each.request for each in ENDPOINTS}
        return (known | OTHER_CALLS)[str(self)]

    def send(self, site, token, fields):
        body, headers = dict(fields), {"Authorization": f"Bearer {token}"}
        path = self.path.format(id=body.pop("id")) if "{id}" in self.path else self.path
        if not path.startswith("/v1/") and "namespace" in body:
            headers["X-Spector-Namespace"] = body.pop("namespace")
        response = site.http.request(self.method, path, json=body or None, headers=headers)
        return Answer(response.is_success, (response.status_code, response.text))


class Rpc(NamedTuple):
    descriptor: object

    def __str__(self):
        return f"/{self.descriptor.containing_service.full_name}/{self.descriptor.name}"

    @property
    def request(self):
        operation = OPERATIONS.get(re.sub("(?<!^)(?=[A-Z])", "_", self.descriptor.name).lower())
        return operation.request if operation else OTHER_CALLS[self.descriptor.name]

    def send(self, site, token, fields):
        request = model.from_json(self.request or model.Request, fields)
        methods = (*_methods.CORE.values(), *_methods.EXTENDED.values(), _methods.CONFIGURE)
        writer = next((method for method in methods if method.path == str(self)), None)
        metadata = write_metadata(request.namespace, None if "audit" in fields else request.caller)
        try:
            data = site.channel.unary_unary(str(self))(
                writer.write_request(request) if writer else b"",
                metadata=(*metadata, ("authorization", f"Bearer {token}")),
                timeout=60,
            )
        except grpc.RpcError as error:
            return Answer(False, (error.code(), error.details()))
        response = GetMessageClass(self.descriptor.output_type).FromString(data)
        return Answer(True, MessageToDict(response))


def all_calls():
    with open_provider("memory:", project=PROJECT) as provider:
        routes = build_app(Gate(provider), PROJECT).routes
    services = (_methods.CORE_SERVICE, _methods.EXTENDED_SERVICE)
    return [
        *(Route(method, r.path) for r in routes for method in sorted(r.methods - {"HEAD"})),
        *(Rpc(rpc) for service in services for rpc in service.methods),
    ]


class Site(ExitStack):
    """One provider behind both doors, with tokens."""

    def __init__(self, provider):
        super().__init__()
        self.provider = self.enter_context(provider)
        self.tokens = Tokens(provider.store)
        gate = Gate(provider, tokens=self.tokens, rate_limit=0)
        url = self.enter_context(HttpServer(gate, "127.0.0.1", 0, project=PROJECT)).url
        self.http = self.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
        address = self.enter_context(Server(gate, "127.0.0.1:0")).address
        direct = [("grpc.enable_http_proxy", 0)]
        self.channel = self.enter_context(grpc.insecure_channel(address, direct))
