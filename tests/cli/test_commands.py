import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "memory"


def test_record_keeps_every_option(memp):
    memp.add("old", "Deploy on Mondays")
    options = "--type Feedback --scope global --id new --title T --summary S --tag a --tag b "
    options += "--payload P --sector procedural --kind decision --importance 0.4 --pin "
    options += "--supersedes old --idempotency-key k --suggest"
    result = memp.json("record", "Deploy on Tuesdays", *options.split())
    assert (result["id"], result["status"]) == ("new", "canonical")
    assert memp.json("record", "Deploy on Tuesdays", *options.split())["id"] == "new"
    expected = {"type": "feedback", "scope": "global", "title": "T", "summary": "S"}
    expected |= {"tags": ["a", "b"], "payload": "P", "sector": "procedural", "kind": "decision"}
    expected |= {"importance": 0.4, "pinned": True, "supersedes": "old"}
    assert memp.json("get", "new").items() >= expected.items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_from_standard_input(memp, encoding):
    id = memp("record", "--type", "user", input="Zoë\r\nleads\r\n".encode(encoding)).strip()
    assert memp.json("get", id)["content"] == "Zoë\nleads"


def test_empty_or_endless_standard_input_is_refused(memp):
    assert "empty" in memp.fails("record", "--type", "user", input=" \n")
    assert "too long" in memp.fails("record", "--type", "user", input="a" * 4_000_000)


@pytest.mark.parametrize("text", ["- a bullet", "--force is banned", "---\nname: x"])
def test_text_may_start_with_a_dash(memp, text):
    memp.add("a", text, "--title", "- a title")
    assert memp.json("get", "a").items() >= {"content": text, "title": "- a title"}.items()


def test_a_taken_id_is_reported(memp):
    memp.add("a", "one")
    result = memp.run("record", "two", "--type", "project", "--id", "a")
    assert result.stdout.strip() != "a"
    assert f"this one is {result.stdout.strip()!r}" in result.stderr


@pytest.mark.parametrize("option", ["project", "session", "namespace", "store"])
def test_shared_options_work_before_after_and_from_the_environment(memp, monkeypatch, option):
    memp.add("other", "Seen without the option")
    scope = "session" if option == "session" else "project"
    memp(f"--{option}", "x", "record", "text", "--type", "user", "--scope", scope, "--id", "a")
    assert "a" not in memp.ids("list")
    assert "a" in memp.ids("list", f"--{option}", "x")
    monkeypatch.setenv(f"MEMP_{option.upper()}", "x")
    assert '"id": "a"' in memp("--json", "list")
    assert "a" in memp.ids(f"--{option}", "y", "list", f"--{option}", "x")


def test_recall_on_an_existing_folder_changes_nothing(memp, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "notes")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = memp.run("recall", "payment", "webhook", "twice", "--store", folder, "--budget", 100)
    assert result.stdout.startswith("payment-webhooks ")
    assert "Left out for lack of room: payment-sandbox" in result.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_recall_filters_and_explains(memp):
    memp.add("a", "Deploy from the main branch", "--tag", "ops")
    memp("record", "Never deploy on Friday", "--type", "feedback", "--id", "b")
    assert memp.ids("recall", "deploy", "--tag", "ops") == ["a"]
    assert memp.ids("recall", "deploy", "--type", "feedback") == ["b"]
    assert memp.ids("recall", "deploy", "--until", "2001-01-01") == []
    assert memp.ids("recall", "deploy", "--budget", 1) == []
    assert "matched friday" in memp("recall", "friday", "--explain")


@pytest.mark.parametrize("store", ["missing", "sqlite:missing"])
@pytest.mark.parametrize("command", ["recall", "list", "status", "export", "delete a"])
def test_a_missing_store_is_not_an_empty_one(memp, tmp_path, store, command):
    assert f"no store at {tmp_path / 'missing'}" in memp.fails(*command.split(), "--store", store)
    assert not (tmp_path / "missing").exists()


def test_the_default_store_may_be_missing(memp, monkeypatch):
    monkeypatch.delenv("MEMP_STORE")
    assert memp.json("list") == {"records": []}
    assert "No records yet" in memp.run("recall").stderr


def test_a_folder_with_only_pending_records_exists(memp):
    memp.add("a", "text", "--review", "--store", "new")
    assert memp.ids("list", "--pending", "--store", "new") == ["a"]


def test_list_in_a_pipe_is_one_line_a_record(memp):
    memp.add("a", "first\n\tsecond")
    memp.add("b", "other", "--tag", "x")
    rows = [line.split("\t") for line in memp("list").splitlines()]
    assert [(row[0], row[5]) for row in rows] == [("a", "first second"), ("b", "other")]
    assert memp("list", "--names-only", "--tag", "x") == "b\n"


def test_update_and_delete_can_be_undone(memp):
    memp.add("a", "one")
    memp("update", "a", input="two\n")
    memp("delete", "a")
    assert [c["action"] for c in memp.json("changes")["changes"]] == ["delete", "update"]
    assert "Undid the delete of a" in memp("undo")
    assert memp("get", "a", "--text") == "two\n"
    memp("undo", "a")
    assert memp("get", "a", "--text") == "one\n"


def test_erase_leaves_no_copy(memp):
    memp.add("a", "secret one")
    memp("update", "a", "secret two", "--erase")
    assert "secret one" not in memp("export")
    memp("update", "a", "secret three")
    memp("delete", "a", "--erase")
    assert "secret" not in memp("export")
    assert "nothing to undo" in memp.fails("undo")


def test_what_was_deleted_can_still_be_erased(memp):
    memp.add("a", "secret")
    memp("delete", "a")
    memp("delete", "a", "--erase")
    assert "secret" not in memp("export")


def test_update_expects_a_version(memp):
    memp.add("a", "one")
    version = memp.json("get", "a")["version"]
    memp("update", "a", "two", "--expect", version)
    assert "`memp get a`" in memp.fails("update", "a", "three", "--expect", version)
    assert memp("get", "a", "--text") == "two\n"


def test_update_of_details_keeps_the_text(memp):
    memp.add("a", "one", "--tag", "x")
    memp("update", "a", "--title", "New", "--tag", "")
    assert memp.json("get", "a").items() >= {"content": "one", "title": "New", "tags": []}.items()


def test_review(memp):
    memp.add("a", "one", "--review")
    assert memp.ids("recall") == []
    memp("approve", "a")
    memp("update", "a", "proposal", "--review", "--title", "Better")
    assert memp("get", "a").endswith("pending review:\ntitle  Better\nproposal\n")
    memp("reject", "a")
    assert memp.ids("list", "--pending") == []
    assert memp("get", "a", "--text") == "one\n"


def test_links(memp):
    memp.add("a", "See [[b]] and [[gone]]")
    memp.add("b", "text")
    assert memp.json("links", "b") == {"links": [{"source": "a", "name": "b", "target": "b"}]}
    assert memp("links", "--dangling") == "a\tgone (dangling)\t[[gone]]\n"


def test_a_renamed_project_is_found_and_moved(memp, tmp_path):
    old = str(tmp_path / "old-name")
    memp.add("a", "text", "--project", old)
    assert "other projects or sessions hold 1 record" in memp.run("list").stderr
    status = memp("status")
    assert old in status
    assert str(tmp_path / "store.db") in status
    assert memp.json("status").items() >= {"hidden": 1, "project": "shop"}.items()
    assert f"did you mean {old!r}" in memp.fails("project", "move", old[:-1])
    assert memp.json("project", "move", "old-name/") == {"count": 1}
    assert memp.ids("list") == ["a"]


@pytest.mark.parametrize("command", ["get", "delete", "pin", "approve", "explain", "links"])
def test_a_near_miss_gets_a_suggestion(memp, command):
    memp.add("deploy-steps", "text")
    assert memp.fails(command, "deploy-stpes").endswith("did you mean 'deploy-steps'?")
    assert "did you mean" not in memp.fails(command, "unrelated")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("recal", "did you mean 'recall'"),
        ("record text", "--type"),
        ("record text --type fact", "feedback"),
        ("recall --budget lots", "--budget"),
        ("recall --budget -1", "--budget"),
        ("recall --since 01/02/2026", "a date like 2026-03-18"),
        ("list --bogus", "--bogus"),
        ("list --store=", "empty"),
        ("import x --encoding hex", "not an encoding"),
        ("supersede a", "NEW"),
        ("project", "name a command: move, archive, restore"),
        ("policy set max_hops", "NAME=VALUE"),
    ],
)
def test_usage_errors(memp, line, cause):
    assert cause in memp.fails(*line.split(), status=2)


def test_over_grpc(memp):
    from memory_protocol import open_provider
    from memory_protocol.grpc import Server

    with Server(open_provider("memory:"), "127.0.0.1:0") as server:
        memp.add("a", "Deploy on Monday", "--store", server.url)
        memp("delete", "a", "--store", server.url)
        memp("undo", "--store", server.url)
        assert memp.ids("recall", "deploy", "--store", server.url) == ["a"]
        assert "where it is served" in memp.fails("model", "catch-up", "--store", server.url)
