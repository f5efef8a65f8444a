"""The one check between a network door and a provider."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from memory_protocol import errors, model
from memory_protocol._engine.context.offering import WithContext
from memory_protocol._protocol.operations import OPERATIONS, Operation, Role
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._protocol.relay import Relay
from memory_protocol._server.access._failures import for_client, log
from memory_protocol._server.access._job import Encode, Job
from memory_protocol._server.access._metrics import Metrics
from memory_protocol._server.access._rate import RateLimit
from memory_protocol._server.access._readiness import Readiness
from memory_protocol._server.access._tokens import Token, Tokens
from memory_protocol._server.access._turns import Turns
from memory_protocol._support.address import is_loopback
from memory_protocol._support.secrets import warn_of_secrets
from memory_protocol.errors import MemoryProtocolError
from memory_protocol.rules._users import split_user

DEFAULT_MAX_REQUEST_BYTES = 8 << 20
DEFAULT_RATE_LIMIT = 1000.0
DEFAULT_WORKERS = 32
_METRICS_NAMESPACE = "metrics"

_RANK = {role: rank for rank, role in enumerate(Role)}
_Request = TypeVar("_Request", bound=model.Request)
# The value of `Authorization`, or the token that `authenticate` has just found for it.
Credential = str | Token | None


class Gate:
    """Authenticates, authorizes, limits, counts and logs calls. It raises only our own errors.

    With `tokens` it admits nobody without one, even when none is left. `rate_limit` is requests a
    second for each token; 0 is no limit, which is the default without tokens. `namespace` takes
    the requests that name none and carry no token. `elsewhere` does a job in another process.
    """

    def __init__(
        self,
        provider: MemoryProvider,
        *,
        tokens: Tokens | None = None,
        namespace: str = model.DEFAULT_NAMESPACE,
        max_request_bytes: int = DEFAULT_MAX_REQUEST_BYTES,
        rate_limit: float | None = None,
        configurable: bool = False,
        turns: Turns | None = None,
        elsewhere: Callable[[Job], Any] | None = None,
    ) -> None:
        if rate_limit is None:
            rate_limit = DEFAULT_RATE_LIMIT if tokens else 0
        self.provider = WithContext(provider)
        self.is_ready = Readiness(provider)
        self.turns = turns or Turns(DEFAULT_WORKERS)
        self._elsewhere = elsewhere
        self._namespace = namespace
        self.max_request_bytes = max_request_bytes
        self._tokens = tokens
        self._rate = RateLimit(rate_limit) if rate_limit else None
        self._configurable = configurable and not tokens
        self._metrics: Metrics | None = None
        with suppress(errors.Unsupported):
            self._metrics = Metrics()

    @property
    def requires_tokens(self) -> bool:
        return self._tokens is not None

    def namespaces(self) -> list[str]:
        """The server's own, and those of the tokens in force."""
        tokens = self._tokens.all() if self._tokens else []
        return sorted({self._namespace, *(t.namespace for t in tokens if t.is_in_force)})

    def check_exposure(self, host: str) -> None:
        """Every door calls this before it listens."""
        if not self._tokens and not is_loopback(host):
            raise errors.FailedPrecondition(
                f"listening on {host} without tokens would let anyone on the network in; "
                "run `memp token create` first, or listen on 127.0.0.1"
            )

    def authenticate(self, authorization: Credential) -> Token | None:
        """Refuse a bad `Authorization` value early. A gate without tokens returns None."""
        started = time.perf_counter()
        try:
            return self._token(authorization)
        except Exception as error:
            raise self._failed("authenticate", None, started, error) from None

    def call(
        self,
        operation: Operation,
        request: model.Request | Callable[[], model.Request],
        authorization: Credential,
        encode: Encode | None = None,
        is_awaited: Callable[[], bool] = lambda: True,
    ) -> Any:
        """Run one operation. Pass a function to have a request read only once it is admitted."""
        with self._admitted(operation.name, operation.role, authorization) as token:
            request = self._in_namespace(request() if callable(request) else request, token)
            for field in operation.traits.get("reviewed", ()):
                if getattr(request, field):
                    _require(Role.REVIEW, token, f"{operation.name} with {field}")
            result = self.do(Job(operation.name, request, bool(token), encode), is_awaited)
            if operation.role != Role.READ:
                warn_of_secrets(request)
            return result

    def do(self, job: Job, is_awaited: Callable[[], bool] = lambda: True) -> Any:
        """Do a job in its turn, with no question of who asks."""
        operation, (tenant, _) = OPERATIONS[job.operation], split_user(job.request.namespace)
        costly = operation.traits.get("costly", False)
        # Only this process has working memory, and the session of a request with no caller.
        can_leave = not operation.traits.get("volatile") and (job.request.caller or costly)
        with self.turns.taken(tenant, costly=costly, writes=operation.role != Role.READ):
            if not is_awaited():
                raise errors.DeadlineExceeded("the client left before its call's turn came")
            return self._elsewhere(job) if self._elsewhere and can_leave else job.do(self.provider)

    def get_capabilities(self, authorization: Credential) -> model.Capabilities:
        with self._admitted("get_capabilities", Role.READ, authorization):
            return self.provider.get_capabilities()

    def describe(self, authorization: Credential) -> model.Description:
        with self._admitted("describe", Role.READ, authorization):
            return self.provider.describe()

    def configure(
        self, read_request: Callable[[], model.ConfigureRequest], authorization: Credential
    ) -> None:
        """Any setting might name another store, so by default only an empty Configure passes."""
        with self._admitted("configure", Role.READ, authorization) as token:
            request = self._in_namespace(read_request(), token)
            if request.config and not self._configurable:
                raise errors.InvalidArgument(
                    "config: this server takes no settings from clients; set them where it starts"
                )
            if not token:  # Even an empty one might reset what all tenants share.
                self.provider.configure(request)

    def metrics(self, authorization: Credential) -> bytes:
        """The counts so far, in Prometheus's format. They cover all tenants, so none reads them."""
        token = self.authenticate(authorization)
        if token and token.namespace != _METRICS_NAMESPACE:
            raise errors.PermissionDenied(
                "metrics need their own token: "
                f"`memp token create --namespace {_METRICS_NAMESPACE} --role read`"
            )
        return (self._metrics or Metrics()).render()

    @contextmanager
    def _admitted(self, name: str, role: Role, authorization: Credential) -> Iterator[Token | None]:
        started, token = time.perf_counter(), None
        try:
            token = self._token(authorization)
            if self._rate:
                self._rate.take(token.id if token else "")
            _require(role, token, name)
            yield token
        except Exception as error:
            raise self._failed(name, token, started, error) from None
        self._note(name, token, started, "OK")

    def _token(self, authorization: Credential) -> Token | None:
        if not self._tokens:
            return None
        if isinstance(authorization, Token):
            return authorization
        scheme, _, secret = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer":
            raise errors.Unauthenticated(
                "this server needs a token: set MEMP_TOKEN, or send `Authorization: Bearer TOKEN`"
            )
        if not (token := self._tokens.verify(secret.strip())):
            raise errors.Unauthenticated("the token is unknown or revoked; ask for a new one")
        if token.has_expired:
            raise errors.Unauthenticated("the token has expired; ask for a new one")
        return token

    def _in_namespace(self, request: _Request, token: Token | None) -> _Request:
        home = token.namespace if token else self._namespace
        if request.namespace == home:
            return request
        (tenant, user), (own_tenant, own_user) = split_user(request.namespace), split_user(home)
        if request.namespace == model.DEFAULT_NAMESPACE:
            return replace(request, namespace=home)
        if tenant in (model.DEFAULT_NAMESPACE, own_tenant) and own_user in ("", user):
            return replace(request, namespace=own_tenant + user)
        if token:
            raise errors.PermissionDenied(
                f"this token is for the namespace {home!r}; name that one, or none"
            )
        return request

    def _failed(
        self, name: str, token: Token | None, started: float, error: Exception
    ) -> MemoryProtocolError:
        error = for_client(name, error, self._tokens.store if self._tokens else None)
        self._note(name, token, started, error.code)
        return error

    def _note(self, name: str, token: Token | None, started: float, code: str) -> None:
        seconds = time.perf_counter() - started
        if self._metrics:
            self._metrics.count(name, code, seconds)
        log.info("%s %s %.1fms token=%s", name, code, seconds * 1000, token.id if token else "-")


class Gated(Relay):
    """The gate's provider as one client has it, so that a door can hold a `Memory`."""

    def __init__(self, gate: Gate, authorization: Credential) -> None:
        self._gate = gate
        self._authorization = authorization

    def get_capabilities(self) -> model.Capabilities:
        return self._gate.get_capabilities(self._authorization)

    def _call(self, operation: Operation, request: model.Request) -> Any:
        return self._gate.call(operation, request, self._authorization)


def _require(role: Role, token: Token | None, what: str) -> None:
    if token and _RANK[token.role] < _RANK[role]:
        raise errors.PermissionDenied(f"{what} needs the {role} role; this token has {token.role}")
