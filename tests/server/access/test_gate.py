import logging
import re
import threading
from pathlib import Path

import pytest

from memory_protocol import errors, model, open_provider
from memory_protocol._protocol.operations import OPERATIONS, Role
from memory_protocol._server.access import Gate, Tokens, sleep_every, tokens_of
from memory_protocol._server.access._rate import RateLimit

WRITE = model.RecordRequest(type="user", scope="global", content="my secret diary")
LIST = model.ListRecordsRequest()


@pytest.fixture
def provider(tmp_path):
    with open_provider(f"sqlite:{tmp_path / 'store.db'}") as opened:
        yield opened


@pytest.fixture
def tokens(provider):
    return Tokens(provider.store)


@pytest.fixture
def gate(provider, tokens):
    return Gate(provider, tokens=tokens)


@pytest.fixture
def bearer(tokens):
    return lambda role="review", namespace="acme": f"Bearer {tokens.create(namespace, role)[1]}"


def call(gate, name, request, authorization):
    return gate.call(OPERATIONS[name], request, authorization)


def test_only_the_exact_secret_is_admitted(gate, bearer):
    good = bearer()
    altered = good[:-1] + ("1" if good.endswith("0") else "0")
    for bad in (
        None,
        "",
        "Bearer",
        "Bearer é\0",
        altered,
        good[:-1],
        good.replace("Bearer", "Basic"),
    ):
        for attempt in (gate.authenticate, gate.get_capabilities, gate.describe):
            with pytest.raises(errors.Unauthenticated):
                attempt(bad)
        with pytest.raises(errors.Unauthenticated):
            call(gate, "record", lambda: pytest.fail("parsed before it was admitted"), bad)
    assert gate.authenticate(good.replace("Bearer ", "bearer  ")).namespace == "acme"


@pytest.mark.parametrize("role", Role)
def test_each_role_reaches_exactly_its_operations(role, gate, bearer):
    def reached():
        raise errors.Conflict("it got as far as reading the request")

    authorization = bearer(role)
    allowed = list(Role)[: list(Role).index(role) + 1]
    for operation in OPERATIONS.values():
        with pytest.raises(
            errors.Conflict if operation.role in allowed else errors.PermissionDenied
        ):
            gate.call(operation, reached, authorization)


def test_a_writer_cannot_set_the_policy_by_importing_it(gate, bearer):
    request = model.ImportRequest(entries=(model.SideEntry(kind="settings", key="k", body="{}"),))
    with pytest.raises(errors.PermissionDenied, match="review"):
        call(gate, "import_records", request, bearer("write"))


def test_the_token_picks_the_namespace(provider, gate, bearer):
    acme, other = bearer(), bearer(namespace="default")
    call(gate, "record", WRITE, acme)
    named = model.ListRecordsRequest(namespace="acme")
    assert len(provider.list_records(named).records) == 1
    assert len(call(gate, "list_records", named, acme).records) == 1
    assert not call(gate, "list_records", LIST, other).records
    with pytest.raises(errors.PermissionDenied):
        call(gate, "list_records", named, other)


def test_tokens_are_shared_hashed_and_revoked_at_once(store_url, tmp_path, memp_home):
    with open_provider(store_url) as one, open_provider(store_url) as two:
        two = one if store_url == "memory:" else two
        assert tokens_of(two) is None
        token, secret = Tokens(one.store).create("default", "review")
        gate = Gate(two, tokens=tokens_of(two))
        assert gate.authenticate(f"Bearer {secret}") == token
        exported = call(gate, "export_records", model.ExportRequest(), f"Bearer {secret}")
        assert exported == model.ExportResult()
        files = [path for folder in (tmp_path, memp_home) for path in folder.rglob("*")]
        assert not any(secret[-64:].encode() in f.read_bytes() for f in files if f.is_file())

        Tokens(one.store).revoke(token.id)
        for still_closed in (gate, Gate(two, tokens=tokens_of(two))):
            for authorization in (None, f"Bearer {secret}"):
                with pytest.raises(errors.Unauthenticated):
                    still_closed.authenticate(authorization)


def test_no_token_can_name_the_namespace_that_holds_tokens(tokens):
    with pytest.raises(errors.InvalidArgument, match="namespace"):
        tokens.create("\x01access", "read")


@pytest.mark.parametrize("id", ["", "nope", "\0", "\ud800"])
def test_revoking_an_unknown_token_is_an_error(id, tokens):
    with pytest.raises(errors.NotFound):
        tokens.revoke(id)


def test_each_token_has_its_own_rate(provider, tokens, bearer):
    gate, busy = Gate(provider, tokens=tokens, rate_limit=0.001), bearer()
    call(gate, "list_records", LIST, busy)
    with pytest.raises(errors.RateLimited, match="retry in"):
        call(gate, "record", WRITE, busy)
    assert not call(gate, "list_records", LIST, bearer()).records


def test_the_rate_limit_refills_up_to_its_burst():
    now = 0.0
    limit = RateLimit(4, clock=lambda: now)
    for wait, admitted in [(0, 8), (0.5, 2), (3600, 8)]:
        now += wait
        for _ in range(admitted):
            limit.take("key")
        with pytest.raises(errors.RateLimited):
            limit.take("key")


def test_configure_cannot_move_the_store(provider, tokens, bearer, monkeypatch):
    monkeypatch.setattr(provider, "configure", lambda _: pytest.fail("it reached the provider"))
    guarded = Gate(provider, tokens=tokens, configurable=True)
    for gate in (Gate(provider), guarded):
        with pytest.raises(errors.InvalidArgument, match="config"):
            gate.configure(lambda: model.ConfigureRequest(config={"store": "other"}), bearer())
    guarded.configure(model.ConfigureRequest, bearer("read"))


def test_a_token_holder_learns_no_path(provider, gate, bearer, tmp_path, monkeypatch, caplog):
    path = next(iter(provider.store.places().values()))
    monkeypatch.setattr(provider.store, "warnings", lambda _: [f"{path} is odd"])
    assert path in repr(call(Gate(provider), "get_status", model.StatusRequest(), None))
    assert tmp_path.name not in repr(call(gate, "get_status", model.StatusRequest(), bearer()))

    for kind in (errors.SourceUnavailable, errors.StoreDamaged, errors.FailedPrecondition):

        def fail(request, kind=kind):
            raise kind(f"{path} is broken")

        monkeypatch.setattr(provider, "record", fail)
        with pytest.raises(kind) as caught:
            call(gate, "record", WRITE, bearer())
        assert tmp_path.name not in str(caught.value)
    assert f"{path} is broken" in caplog.text


def test_logs_and_metrics_count_calls_and_hold_no_text_or_secret(gate, bearer, caplog):
    pytest.importorskip("prometheus_client")
    authorization = bearer()
    with caplog.at_level(logging.DEBUG):
        call(gate, "record", WRITE, authorization)
        with pytest.raises(errors.NotFound):
            call(gate, "get_record", model.GetRecordRequest(id="secret-plan"), authorization)
        with pytest.raises(errors.Unauthenticated):
            gate.authenticate(authorization + "0")
    with pytest.raises(errors.PermissionDenied):
        gate.metrics(authorization)
    metrics = gate.metrics(bearer("read", "metrics")).decode()
    for name, code in [
        ("record", "OK"),
        ("get_record", "NOT_FOUND"),
        ("authenticate", "UNAUTHENTICATED"),
    ]:
        assert f'memp_requests_total{{code="{code}",operation="{name}"}} 1.0' in metrics
        assert f"{name} {code}" in caplog.text
    for private in ("secret", authorization[-64:], "acme"):
        assert private not in metrics + caplog.text


def test_the_timer_sleeps_every_namespace_and_outlives_a_failure(provider, tokens, monkeypatch):
    for namespace in ("broken", "shop"):
        tokens.create(namespace, "read")
    tokens.revoke(tokens.create("gone", "read")[1])
    steps, stopping = [], threading.Event()

    def sleep(request):
        steps.append(f"{request.namespace} {request.page_token}".strip())
        if len(steps) == 6:
            stopping.set()
        if request.namespace == "broken":
            raise errors.SourceUnavailable("busy")
        return model.SleepReport(next_page_token="" if request.page_token else "more")

    monkeypatch.setattr(provider, "sleep", sleep)
    sleep_every(0.001, Gate(provider, tokens=tokens, namespace="own"), stopping)
    assert steps == ["broken", "own", "own more", "shop", "shop more", "broken"]


def test_without_tokens_a_request_goes_where_it_says_or_to_the_servers_namespace(provider):
    gate = Gate(provider, namespace="own")
    call(gate, "record", WRITE, None)
    for namespace, count in [("own", 1), ("other", 0)]:
        request = model.ListRecordsRequest(namespace=namespace)
        assert len(call(gate, "list_records", request, None).records) == count


def test_the_reference_gives_each_operation_its_role():
    page = (Path(__file__).parents[3] / "docs" / "reference" / "access.md").read_text("utf-8")
    rows = re.findall(r"^\| `(read|write|review)` \|(.*)", page, re.MULTILINE)
    documented = {name: role for role, names in rows for name in re.findall(r"\w+", names)}
    assert documented == {name: operation.role for name, operation in OPERATIONS.items()}
