import json
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from memory_protocol import Memory, model
from memory_protocol._protocol.operations import OPERATIONS

ROOT = Path(__file__).parents[3]


def ids(result):
    return [record["id"] for record in result["records"]]


def test_an_answer_is_what_memory_gives(serve, store_url):
    api = serve(store_url)
    memory = Memory(api.provider, model.Caller(project="shop"))
    id = api.call("record", type="project", content="Déploy from main 🚀", tags=["ops"])["id"]
    assert memory.get(id).content == "Déploy from main 🚀"
    assert api.call("get_record", id=id) == model.to_json(memory.get(id))
    recalled = model.to_json(memory.recall("deploy", explain=True))
    assert ids(recalled) == [id]
    assert api.call("recall", query="deploy", explain=True) == recalled


@pytest.mark.parametrize(
    ("type", "scope", "owner"), [("user", "global", ""), ("feedback", "project", "shop")]
)
def test_the_scope_follows_from_the_type(api, type, scope, owner):
    id = api.call("record", type=type, content="Tea", sector="auto", title=None, scope=None)["id"]
    record = api.call("get_record", id=id)
    assert (record["scope"], record["owner"], record["sector_chosen"]) == (scope, owner, False)


def test_only_audit_sees_other_projects(api):
    api.call("record", id="ours", type="project", content="a")
    api.call("record", id="theirs", type="project", content="b", caller={"project": "blog"})
    assert ids(api.call("list_records")) == ids(api.call("list_records", caller=None)) == ["ours"]
    assert ids(api.call("list_records", caller={"session": "s1", "project": None})) == ["ours"]
    assert api.client.post("/v1/delete_record", json={"id": "theirs"}).status_code == 404
    assert ids(api.call("list_records", audit=True)) == ["ours", "theirs"]


def test_an_export_is_whole_and_imports_as_it_is(serve):
    source, target = serve(), serve()
    source.call("record", id="ours", type="project", content="a", undoable=True)
    source.call("record", id="theirs", type="project", content="b", caller={"project": "blog"})
    page = {"next_page_token": None}
    while page["next_page_token"] != "":
        page = source.call("export_records", page_token=page["next_page_token"])
        target.call("import_records", records=page["records"], entries=page["entries"])
    assert ids(everything := target.call("list_records", audit=True)) == ["ours", "theirs"]
    assert everything == source.call("list_records", audit=True)
    assert target.call("list_changes")["changes"] == source.call("list_changes")["changes"] != []
    assert ids(source.call("export_records", caller={"project": "blog"})) == ["theirs"]


def test_an_import_needs_only_content_and_type(api):
    records = [{"content": "Likes tea", "type": "User", "id": 7, "tags": "a, b", "title": None}]
    assert api.call("import_records", records=records)["imported"] == 1
    assert api.call("import_records", records=records)["skipped"] == 1
    assert api.call("get_record", id="7")["tags"] == ["a", "b"]


def test_projects_default_to_the_callers(api):
    api.call("record", id="old", type="project", content="a", caller={"project": "store"})
    assert api.call("move_project", old_project="store") == {"count": 1}
    assert ids(api.call("list_records")) == ["old"]
    assert api.call("archive_project")["archived_projects"] == ["shop"]


def test_working_memory_belongs_to_a_session(api):
    caller = {"session": "s1"}
    id = api.call("hold", content="Check the cache", caller=caller)["id"]
    assert api.call("list_held", caller={"session": "s2"}) == {"items": []}
    promoted = api.call("promote", id=id, type="project", caller=caller)
    assert ids(api.call("recall", query="cache")) == [promoted["id"]]


def test_a_post_needs_no_body_and_may_start_with_a_byte_order_mark(api):
    assert api.client.post("/v1/describe").json()["name"] == "memory"
    body = '{"type": "user", "content": "Tea"}\r\n'.encode("utf-8-sig")
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert api.client.post("/v1/record", content=body, headers=headers).json()["id"] == "tea"


def test_the_document_has_every_operation_and_fits_real_answers(api):
    document = api.client.get("/openapi.json").json()
    assert {f"/v1/{name}" for name in OPERATIONS} <= document["paths"].keys()
    for schema in document["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)

    def check(message, value):
        schema = message["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": document["components"]}).validate(value)

    for name, fields in {
        "record": {"type": "project", "content": "See [[b]]", "id": "a", "sector": "auto"},
        "import_records": {"records": [{"type": "user", "content": "Tea"}]},
        "update_record": {"id": "a", "content": "See [[tea]]", "review": True},
        "reinforce": {"id": "a"},
        "recall": {"query": "tea", "explain": True},
        "explain": {"id": "a"},
        "list_links": {"audit": True},
        "set_policy": {"policy": {"half_life_days": {"episodic": 9}}},
        "get_status": {},
    }.items():
        described = document["paths"][f"/v1/{name}"]["post"]
        check(described["requestBody"], fields)
        check(described["responses"]["200"], api.call(name, **fields))
    failure = api.client.post("/v1/explain", json={"id": "none"}).json()
    check(document["components"]["responses"]["Failure"], failure)


def test_the_generated_files_are_current(api):
    pytest.importorskip("pydantic", minversion="2.11", reason="older pydantic words them otherwise")
    command = [sys.executable, ROOT / "scripts" / "generate_openapi.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    published = json.loads((ROOT / "schemas" / "openapi.json").read_text("utf-8"))
    assert api.client.get("/openapi.json").json() == published
