import json
import logging
from contextlib import closing
from http.client import HTTPConnection

import pytest

from memory_protocol import errors

JSON = {"Content-Type": "application/json"}
TEA = {"type": "user", "content": "Tea"}


def failure(response, status):
    assert response.status_code == status, response.text
    assert response.json().keys() == {"code", "category", "retryable", "message"}
    return response.json()


@pytest.mark.parametrize(
    ("operation", "fields", "named"),
    [
        ("recall", {"qury": "tea"}, "'qury'; did you mean 'query'"),
        ("recall", {"caller": {"user": "me"}}, "'caller.user'; the fields are project, session"),
        ("recall", {"project": "shop"}, "'project'; it goes in the caller"),
        ("recall", {"caller": "me"}, "caller must be an object"),
        ("recall", {"caller": {}, "audit": True}, "audit"),
        ("recall", {"audit": "no"}, "audit"),
        ("recall", {"token_budget": 10**30}, "token_budget"),
        ("recall", {"since": "10000-01-01T00:00:00Z"}, "since"),
        ("recall", {"since": 1e30}, "since"),
        ("describe", {"verbose": True}, "'verbose'"),
        ("record", {"content": "Tea"}, "type must be one of user, feedback"),
        ("record", {"type": "user"}, "content"),
        ("record", TEA | {"importance": "NaN"}, "importance"),
        ("update_record", {"id": "a", "content": "b", "scope": "global"}, "'scope'"),
        ("set_policy", {"policy": {"half_life_days": {"x": 1}}}, "'policy.half_life_days.x'"),
        ("set_policy", {"policy": {"lasting_factor": "inf"}}, "lasting_factor"),
        ("import_records", {"records": [TEA, TEA | {"txt": "a"}]}, "'records.1.txt'"),
        ("import_records", {"records": [TEA, {"content": "a"}]}, "item 2: type"),
        ("import_records", {"records": [TEA | {"created_at": "0001-01-01T00:00+14:00"}]}, "date"),
    ],
)
def test_a_bad_field_is_refused_by_name(api, operation, fields, named):
    assert named in failure(api.client.post(f"/v1/{operation}", json=fields), 400)["message"]
    assert api.call("get_status")["records"] == 0


@pytest.mark.parametrize(
    "body",
    [
        b"[" * 200_000,
        b'{"metadata": ' + b"[" * 900 + b"]" * 900 + b"}",
        b'{"type": "user", "content": "a", "text": "a", "importance": NaN}',
        b'{"type": "user", "content": "\\ud800", "text": "\\ud800"}',
        b'{"\\udfff": 1}',
        b'{"importance": ' + b"9" * 5000 + b"}",
        b'{"text": "a", "metadata": {"n": 1e999}}',
        b'{"content": "caf\xe9"}',
        json.dumps(TEA).encode("utf-16"),
        b"[]",
        b"{'type': 'user'}",
    ],
    ids=lambda body: repr(body[-16:]),
)
def test_a_malformed_body_is_a_400(api, body):
    for path in ("/v1/record", "/api/v1/memory/remember"):
        refused = failure(api.client.post(path, content=body, headers=JSON), 400)
        assert refused["code"] == "INVALID_ARGUMENT"


def test_wrong_paths_methods_and_media_types(api):
    assert failure(api.client.post("/v1/remember"), 404)["category"] != "not_found"
    assert "POST" in failure(wrong := api.client.get("/v1/recall"), 405)["message"]
    assert wrong.headers["Allow"] == "POST"
    assert "body" in failure(api.client.post("/v1/purge?dry_run=true"), 400)["message"]
    for media_type in ("text/plain", "application/x-www-form-urlencoded", ""):
        response = api.client.post("/v1/record", json=TEA, headers={"Content-Type": media_type})
        assert "application/json" in failure(response, 415)["message"]


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (errors.NotFound, 404),
        (errors.InvalidScope, 400),
        (errors.Conflict, 409),
        (errors.RatificationUnsupported, 409),
        (errors.BudgetExceeded, 500),
        (errors.StoreDamaged, 500),
        (errors.Unsupported, 501),
        (errors.SourceUnavailable, 503),
        (errors.DeadlineExceeded, 504),
    ],
)
def test_an_error_keeps_its_category(api, error, status):
    def fail(request):
        raise error("why")

    api.provider.recall = fail
    assert failure(api.client.post("/v1/recall"), status) == {
        "code": error.code,
        "category": error.category,
        "retryable": error.retryable,
        "message": "why",
    }


@pytest.mark.parametrize(
    ("header", "start"),
    [
        (("Content-Length", "2000"), b""),
        (("Transfer-Encoding", "chunked"), b"7d0\r\n" + b" " * 2000),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(serve, header, start):
    api = serve(max_request_bytes=1024)
    with closing(HTTPConnection(api.server.address, timeout=30)) as connection:
        connection.request("POST", "/v1/record", headers=JSON | dict([header]))
        connection.send(start)
        response = connection.getresponse()
        assert response.status == 413
        assert "1,024 bytes" in json.load(response)["message"]
    assert api.client.post("/v1/recall", content=b"{}".ljust(1024), headers=JSON).is_success


def test_a_client_that_sends_it_all_still_hears_why(api):
    failure(api.client.post("/v1/record", json=TEA | {"content": "a" * (9 << 20)}), 413)


def test_tokens_and_roles(serve):
    api = serve(tokens=True)
    reader, secret = api.tokens.create("acme", "read")
    as_reader = {"Authorization": f"Bearer {secret}"}
    assert api.client.post("/v1/recall", headers=as_reader).is_success
    failure(api.client.post("/v1/record", json=TEA, headers=as_reader), 403)
    failure(api.client.post("/api/v1/memory/remember", json={"text": "a"}, headers=as_reader), 403)
    api.tokens.revoke(reader.id)
    failure(response := api.client.post("/v1/recall", headers=as_reader), 401)
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_past_the_rate_limit(serve):
    api = serve(rate_limit=0.001)
    api.call("recall")
    assert failure(response := api.client.post("/v1/recall"), 429)["retryable"]
    assert int(response.headers["Retry-After"]) >= 1


def test_logs_hold_no_text_id_or_token(serve, caplog):
    api = serve(tokens=True)
    caplog.set_level(logging.DEBUG)
    api.call("record", type="user", content="Private words", id="private-id")
    api.client.get("/api/v1/memory/private-id")
    api.client.post("/v1/import_records", json={"records": [TEA | {"private": 1}]})
    api.provider.recall = lambda request: int(request.query)
    crashed = failure(api.client.post("/v1/recall", json={"query": "private query"}), 500)

    logged = [r.getMessage() for r in caplog.records if not r.name.startswith("http")]
    assert any(line.startswith("get_record OK") for line in logged)
    assert "private" not in str([logged, crashed]).lower()
    assert api.token not in str(logged)
