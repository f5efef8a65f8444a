"""What a write does to the folder, and what it leaves alone."""

import stat

import pytest

from memory_protocol import Memory
from memory_protocol.errors import InvalidArgument, NotFound
from memory_protocol.store import RECORD, default_store
from memory_providers import FileStore

THEIRS = """\
---
name: PR #12: the rule
description: `make test` first — déjà vu
# Keep this comment.
metadata: 
  node_type: memory
  type: feedback
  modified: 2026-01-01T00:00:00.000Z
status:   accepted
---

Old body.
"""  # noqa: W291


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_a_record_is_a_short_file_in_the_layout_that_agents_use(open_memory, folder):
    memory = open_memory(session=None)
    memory.record("Test first.", type="feedback", title="Tests", summary="Rule: test first")
    assert files_in(folder) == ["MEMORY.md", "tests.md"]
    assert (folder / "tests.md").read_text() == (
        '---\nname: Tests\ndescription: "Rule: test first"\nmetadata:\n  type: feedback\n'
        "  project_key: shop\n  created: 2026-03-18T12:00:00Z\n---\n\nTest first.\n"
    )
    assert (folder / "MEMORY.md").read_text("utf-8") == "- [Tests](tests.md) — Rule: test first\n"


@pytest.mark.parametrize(
    "content",
    [
        "a\n",
        "\n\na\n\n",
        "a\r\nb\r",
        "a\0b",
        " ",
        "\ufeffa",
        "---\nname: x\n---\nb",
        "---\ntype: x",
    ],
)
def test_any_content_reads_back_verbatim(memory, without_cache, content):
    written = memory.get(memory.record(content, type="project").id)
    assert written.content == content
    assert without_cache().get(written.id) == written


def test_verbatim_content_survives_a_checkout_that_changes_line_endings(memory, folder):
    memory.record("one\ntwo\n", type="project", id="x")
    (folder / "x.md").write_bytes((folder / "x.md").read_bytes().replace(b"\n", b"\r\n"))
    assert memory.get("x").content == "one\ntwo\n"


def test_the_largest_record_fits_in_a_file(memory, without_cache):
    payload = "\x01" * ((1 << 20) - 1)
    memory.record("x", type="project", id="big", payload=payload)
    assert without_cache().get("big").payload == payload


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_an_update_changes_only_the_lines_concerned(memory, put, codec, newline):
    def saved(text):
        return text.replace("\n", newline).encode(codec)

    path = put("rule.md", saved(THEIRS))
    memory.update("rule", "Café.")
    edited = THEIRS.replace("Old body.", "Café.")
    assert path.read_bytes() == saved(edited.replace("01-01T00:00:00.000Z", "03-18T12:00:00Z"))


def test_text_that_a_code_page_cannot_hold_turns_the_file_into_utf_8(memory, put, warnings):
    path = put("rule.md", THEIRS.encode("cp1252"))
    memory.update("rule", "部署")
    assert "— déjà vu" in path.read_text("utf-8")
    assert memory.get("rule").content == "部署"
    assert warnings() == []


def test_a_file_with_no_header_keeps_its_title_and_date_through_an_update(
    memory, read, without_cache
):
    before = read("# Plan\n\nOld.\n")
    memory.update("note", "New.")
    after = without_cache().get("note")
    assert (after.title, after.content, after.created_at) == ("Plan", "New.", before.created_at)


def test_an_update_keeps_the_mode_of_the_file(memory, put):
    path = put("rule.md", THEIRS)
    path.chmod(0o640)
    memory.update("rule", "New.")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_use_and_review_change_no_byte_and_outlive_the_cache(
    memory, open_memory, put, folder, clock, snapshot, without_cache
):
    put("theirs.md", THEIRS)
    memory.record("Run make test first.", type="feedback", id="ours", idempotency_key="k")
    before = snapshot(folder)
    clock.advance(days=3)
    for id in ("ours", "theirs"):
        memory.reinforce(id)
        open_memory(review=True).update(id, "Proposed.")
    memory.sleep()
    memory.adjust("theirs", archived=True)
    memory.record("For now.", type="project", scope="session", id="scratch")
    open_memory(review=True).record("Unreviewed.", type="project", id="pending")
    assert snapshot(folder) == before
    records = list(memory.list())
    assert [r.id for r in records] == ["ours", "pending", "scratch", "theirs"]
    assert (records[3].archived, records[3].usage.count) == (True, 1)
    assert list(without_cache().list()) == records


def test_vectors_stay_in_the_cache_until_the_text_changes(store, put, folder, snapshot):
    put("rule.md", THEIRS)
    before = snapshot(folder)
    entry = store.get("default", RECORD, "rule")
    assert store.replace(entry._replace(embedder="e", vector=b"\1\2"), entry.version)
    assert snapshot(folder) == before
    for text, vector in ((THEIRS + "\n", b"\1\2"), (THEIRS + "More.", b"")):
        put("rule.md", text)
        store.refresh("default")
        assert store.get("default", RECORD, "rule").vector == vector


def test_approval_moves_a_record_into_a_file(memory, open_memory, folder, without_cache):
    open_memory(review=True).record("Unreviewed.", type="project", id="x")
    assert not folder.exists()
    memory.approve("x")
    assert files_in(folder) == ["MEMORY.md", "x.md"]
    assert [(r.id, r.status) for r in without_cache().list()] == [("x", "canonical")]


def test_another_namespace_stays_out_of_the_folder(memory, open_memory, folder, without_cache):
    memory.record("Ours.", type="project", id="x")
    open_memory(namespace="../tenant").record("Theirs.", type="project", id="x")
    assert files_in(folder) == ["MEMORY.md", "x.md"]
    assert [record.content for record in memory.list()] == ["Ours."]
    assert without_cache(namespace="../tenant").get("x").content == "Theirs."


def test_a_repository_stores_names_of_projects_but_no_paths(open_memory, folder, tmp_path):
    (tmp_path / ".git").mkdir()
    open_memory(project=tmp_path).record("By path.", type="project", id="path")
    open_memory(project="shop").record("By name.", type="project", id="name")
    assert str(tmp_path) not in (folder / "path.md").read_text()
    assert [(r.id, r.owner) for r in open_memory(project="/a/clone").list()] == [("path", "")]


def test_the_default_store_keeps_projects_apart_even_in_a_repository(memp_home):
    (memp_home / ".git").mkdir()
    with Memory.open(project="/code/a") as a, Memory.open(project="/code/b") as b:
        id = a.record("Only for a.", type="project").id
        assert (default_store() / f"{id}.md").exists()
        assert list(b.list()) == []


def test_ids_that_no_file_could_be_named_after_are_kept(memory, folder, without_cache):
    ids = ["Deploy", "deploy", "a:b?", "con", "e\u0301", "\u00e9"]
    assert memory.load({"id": id, "content": id, "type": "project"} for id in ids).imported == 6
    assert len({name.casefold() for name in files_in(folder)}) == 7
    assert not {"a:b?.md", "con.md", "\u00e9.md"} & set(files_in(folder))
    assert {r.id: r.content for r in without_cache().list()} == {id: id for id in ids}


def test_an_unreadable_file_is_never_overwritten(memory, put):
    path = put("plan.md", "---\nname: unclosed\n")
    id = memory.record("Ours.", type="project", id="plan").id
    assert path.read_text() == "---\nname: unclosed\n"
    put("plan.md", "Mended.")
    assert memory.get(id).content == "Ours."
    assert {record.content for record in memory.list()} == {"Ours.", "Mended."}


def test_only_our_own_lines_of_the_index_change(memory, put):
    put("rule.md", THEIRS)
    put("gone.md", THEIRS)
    theirs = "# Index\r\n\r\nSee **[it](gone.md)**.\r\n- [Rule](rule.md) — my own hint\r\n"
    index = put("MEMORY.md", f"{theirs}- [Gone](./gone.md) — stale\r\n## End".encode("utf-16"))
    memory.record("First [draft](rule.md).\nMore.", type="project", id="new")
    memory.update("new", "Second.")
    memory.update("rule", "Changed.")
    memory.delete("gone")
    assert index.read_bytes().decode("utf-16") == f"{theirs}## End\r\n- [new](new.md) — Second.\r\n"


def test_a_delete_reaches_the_index_of_a_subfolder(memory, put, folder):
    put("agent/my rule.md", THEIRS)
    index = put("agent/MEMORY.md", "# Agent\n- [Rule](my%20rule.md) — hint\n")
    memory.delete("my rule")
    assert index.read_text() == "# Agent\n"
    assert files_in(folder) == ["agent", "agent/MEMORY.md"]
    with pytest.raises(NotFound):
        memory.get("my rule")


def test_an_index_that_cannot_be_edited_does_not_stop_a_write(memory, folder, tmp_path, caplog):
    folder.mkdir()
    (tmp_path / "elsewhere.md").write_text("Not ours.")
    (folder / "MEMORY.md").symlink_to(tmp_path / "elsewhere.md")
    assert memory.get(memory.record("Stored.", type="project").id).content == "Stored."
    assert (tmp_path / "elsewhere.md").read_text() == "Not ours."
    assert "MEMORY.md was not updated" in caplog.text


def test_a_clone_reads_the_same_records(memory, open_memory, folder, tmp_path, git):
    memory.record("Test first.", type="feedback", tags=["ci"], kind="decision", pinned=True)
    memory.record("Likes tea.", type="user", sector="semantic", importance=0.2)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Remember")
    git(tmp_path, "clone", "-c", "core.autocrlf=true", folder, "clone")
    assert list(open_memory(tmp_path / "clone").list()) == list(memory.list())


@pytest.mark.parametrize("url", ["{}/a b", "file:{}/a b", "file://{}/a%20b", "file:a b", "~/a b"])
def test_every_way_to_name_a_folder(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert FileStore.from_url(url.format(tmp_path)).places()["folder"] == str(tmp_path / "a b")


def test_a_file_that_is_not_markdown_is_not_a_store(put):
    with pytest.raises(InvalidArgument, match="is not a folder"):
        FileStore(put("one.txt", THEIRS))
