"""Files as agents and people really write them."""

import os
import re
from datetime import UTC, datetime

import pytest

from memory_protocol import rules

CLEAN = """\
---
name: Deploy rule
description: Run the café’s tests — always
metadata:
  type: feedback
  created: 2026-03-01
---

Déployer après les tests.

**Why:** see [[other]].
"""


def header(*lines, body="Body."):
    return "\n".join(["---", *lines, "---", "", body, ""])


@pytest.mark.parametrize(
    "lines",
    [
        ["type: feedback"],
        ["metadata:", "  type: feedback"],
        ["metadata: ", "  node_type: memory", "  type: feedback", "  originSessionId: s-1"],
        ["metadata:", "\ttype: feedback"],
        ["metadata:", "    other:", "        type: user", "    type: feedback"],
        ["metadata: {type: feedback, node_type: memory}"],
        ["type: feedback", "originSessionId: s-1"],
        ['type: "feedback"  # or project'],
        ["Type : Feedback  "],
        ["type:feedback"],
        ["# a comment", "", "type: feedback", ""],
        ["  type: feedback"],
        ["type: note", "metadata:", "  type: feedback"],
    ],
)
def test_the_type_is_found_in_every_layout(read, warnings, lines):
    assert read(header(*lines)).type == "feedback"
    assert warnings() == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Rule: test first", "Rule: test first"),
        ("`make test` comes first", "`make test` comes first"),
        ('"Done" means deployed', '"Done" means deployed'),
        ('"Done" is not "merged"', '"Done" is not "merged"'),
        ("PR #12 broke the build", "PR #12 broke the build"),
        ("#12 broke it", "#12 broke it"),
        ("[WIP] new checkout", "[WIP] new checkout"),
        ("*always* & !never", "*always* & !never"),
        ("2026-03-01", "2026-03-01"),
        ("no", "no"),
        ('"Quoted: with \\"escapes\\""', 'Quoted: with "escapes"'),
        ('"In C:\\Users\\me"', "In C:\\Users\\me"),
        ("'It''s quoted'", "It's quoted"),
        ('"Quoted"  # and a comment', "Quoted"),
        ("wrapped\n  over two lines", "wrapped over two lines"),
        ("wrapped\nwith no indent", "wrapped with no indent"),
        ('"wrapped\n  in quotes"', "wrapped in quotes"),
        (">-\n  folded\n  text", "folded text"),
        ("|\n  kept\n  ---\n  type: user", "kept\n---\ntype: user"),
        ("Před nasazením 部署前 배포", "Před nasazením 部署前 배포"),
        ("", ""),
    ],
)
def test_a_description_reads_as_its_writer_meant_it(read, written, meant):
    record = read(header("name: n", f"description: {written}", "type: reference"))
    assert (record.summary, record.type, record.content) == (meant, "reference", "Body.")


@pytest.mark.parametrize("name", ["Fix #12: a/b?", "Nasazení do výroby", "x" * 80, "Some_Stem"])
def test_the_name_is_the_title_and_the_stem_is_the_id(read, name):
    record = read(header(f"name: {name}", "type: user"), "feedback_Some_Stem.md")
    assert (record.id, record.title, record.type) == ("feedback_Some_Stem", name, "user")


@pytest.mark.parametrize(
    "tags", [" [a, b c]", ' ["a", "b c"]', "\n- a\n- b c", "\n  - a\n  - 'b c'", " a, b c"]
)
def test_tags_read_in_every_list_form(read, tags):
    assert read(header(f"tags:{tags}", "type: user")).tags == ("a", "b c")


@pytest.mark.parametrize(
    "date", ["2026-03-01T10:00:00.000Z", '"2026-03-01 11:00:00+01:00"', "2026-03-01 10:00"]
)
def test_a_modified_date_dates_the_record(read, date):
    record = read(header("metadata:", "  type: user", f"  modified: {date}"))
    assert record.created_at == record.updated_at == datetime(2026, 3, 1, 10, tzinfo=UTC)


def test_a_file_with_no_scope_is_for_every_project(read, open_memory):
    record = read(header("type: user", "project: elsewhere", "status: draft"))
    assert (record.scope, record.owner, record.status) == ("project", "", "canonical")
    assert open_memory(project="another").get(record.id).content == "Body."


def test_an_unstated_sector_is_classified(read):
    text = "To deploy: first tag the release, then run make migrate, then run make promote."
    record = read(header("type: project", body=text))
    assert (record.sector, record.sector_chosen) == (rules.classify_sector(text), False)
    record = read(header("type: project", "sector: emotional", body=text), "chosen.md")
    assert (record.sector, record.sector_chosen) == ("emotional", True)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# Release notes\n\nShip on Mondays.", "Release notes"),
        ("Ship on Mondays.", "note"),
        ("---\nShip on Mondays.\n\n---\nNever on Fridays.", "note"),
    ],
)
def test_a_file_with_no_header_is_all_content(read, warnings, text, title):
    record = read(text + "\n")
    assert (record.title, record.type, record.content) == (title, "project", text)
    assert "note.md has no header" in warnings()[0]


def test_an_unknown_type_reads_as_project_and_keeps_its_text(read, memory, folder, warnings):
    assert read(header("name: n", "type: decision", "status: accepted")).type == "project"
    assert "unknown type 'decision'" in warnings()[0]
    memory.update("note", "New body.")
    assert "type: decision\nstatus: accepted\n" in (folder / "note.md").read_text()


def test_a_value_that_makes_no_sense_is_ignored_with_a_warning(read, warnings):
    record = read(header("type: user", "scope: team", "importance: high", "created: 01/02/2026"))
    assert (record.scope, record.importance, record.date_estimated) == ("project", 0.75, True)
    assert len(warnings()) == 3


def test_two_stacked_headers_are_read_as_one(read):
    on_top = "---\ntitle: note\ntype: note\npermalink: notes/note\n---\n\n"
    record = read(on_top + header("name: Real", "description: Rule: test", "type: feedback"))
    assert (record.title, record.summary, record.type) == ("Real", "Rule: test", "feedback")
    assert record.content == "Body."


def test_rules_in_the_body_stay_in_it(read):
    body = "---\n\nOne.\n\n---\nname: not a header\n---\n\n    indented"
    assert read(header("type: user", body=body)).content == body


def test_a_stray_nul_does_not_cost_a_memory(read):
    assert read(header("type: user", body="Pasted\0text.")).content == "Pasted\0text."


def test_a_header_with_no_body_still_has_something_to_recall(read):
    assert read("---\ndescription: Likes tea\ntype: user\n---").content == "Likes tea"


SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "mixed": CLEAN.replace("\n", "\r\n", 3).encode(),
    "no-final-newline": CLEAN.rstrip().encode(),
    "blank-lines-around": f"\n{CLEAN}\n \n".encode(),
    "no-blank-line": CLEAN.replace("---\n\n", "---\n").encode(),
    "spaces-after-fences": CLEAN.replace("---\n", "--- \n").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16-unmarked": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "cp1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "two-marks": ("\ufeff" + CLEAN).encode("utf-8-sig"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_same_record_however_it_was_saved(read, folder, form):
    clean = read(CLEAN)
    assert clean.content == "Déployer après les tests.\n\n**Why:** see [[other]]."
    assert read(SAVED_AS[form]) == clean
    assert (folder / "note.md").read_bytes() == SAVED_AS[form]


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", "São Paulo não é ação"),
        ("cp1252", "Blåbær på øya"),
        ("cp1252", "Müller met José and François; 30°C"),
        ("cp1250", "Před nasazením vždy spusťte testy, jinak se může něco rozbít"),
        ("cp1250", "Proszę uruchomić testy przed wdrożeniem"),
        ("cp1254", "Dağıtımdan önce testleri çalıştırın"),
        ("cp1251", "Перед развёртыванием запустите тесты"),
        ("cp1253", "Εκτελέστε τις δοκιμές πριν από την ανάπτυξη"),
        ("cp1256", "قم بتشغيل الاختبارات قبل النشر"),
        ("cp932", "デプロイの前にテストを実行してください"),
        ("gbk", "部署前先运行测试，不要在周五发布新的版本。"),
        ("cp949", "배포하기 전에 테스트를 실행하세요"),
    ],
)
def test_a_windows_code_page_is_recognised_and_named(read, warnings, codec, text):
    assert read(header("type: user", body=text).encode(codec)).content == text
    assert "save it as UTF-8" in warnings()[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"---\nname: x\ntype: user\n\nThe body.\n", "never closed"),
        (b"---\nname: x\ntype: user\n\nThe body.\n\n---\nMore.\n", "never closed"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("---\ntype: user\n---\nx".encode("utf-16")[:-1], "cut short"),
        (b"x" * (rules.MAX_CONTENT_BYTES + 1), "split it"),
        (b"x" * (9 << 20), "split it"),
        (header("metadata:", "  type: user", "  format: 2").encode(), "upgrade"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_an_unreadable_file_is_named_with_the_cause(memory, put, warnings, data, cause):
    put("good.md", CLEAN)
    put("bad.md", data)
    assert [record.id for record in memory.list()] == ["good"]
    [warning] = warnings()
    assert "bad.md was skipped" in warning
    assert cause in warning


def test_a_folder_per_type_opens_with_its_other_files(memory, put):
    for path in ("user/role.md", "README.md", "_template.md", "_archive/old.md", "LOUD.MD"):
        put(path, CLEAN)
    for path in ("log.txt", ".obsidian/x.md", "._role.md"):
        put(path, CLEAN)
    for path in ("MEMORY.md", "user/Memory.md"):
        put(path, "# Index\n- [Role](user/role.md) — what I do\n")
    assert {r.id for r in memory.list()} == {"role", "README", "_template", "old", "LOUD"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_links_and_pipes_are_named_and_not_followed(memory, put, folder, tmp_path, warnings):
    put("good.md", CLEAN)
    (tmp_path / "secret.md").write_text(CLEAN)
    (folder / "outside.md").symlink_to(tmp_path / "secret.md")
    (folder / "dangling.md").symlink_to("nowhere")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.md")
    assert [record.id for record in memory.list()] == ["good"]
    named = [re.search(r"([\w.]+) was skipped", warning)[1] for warning in warnings()]
    assert named == ["dangling.md", "loop", "outside.md", "pipe.md"]


def test_a_name_that_cannot_be_an_id_is_slugged_and_printed_safely(memory, put, warnings):
    put("red\x1b[31m alert.md", "No header.")
    assert [record.id for record in memory.list()] == ["red-31m-alert"]
    assert "\x1b" not in warnings()[0]


def test_links_resolve_by_name_stem_and_folded_form(memory, put):
    put("by_stem.md", header("name: First", "type: project", body="Alpha."))
    put("second.md", header("name: By Name", "type: project", body="Beta."))
    put("from.md", header("type: project", body="Zebra: [[By-Stem.md]] and [[by name]]."))
    put("other.md", header("type: project", body="Gamma."))
    found = memory.recall("zebra", token_budget=1000).records
    assert {record.id for record in found} == {"from", "by_stem", "second"}


def line_by_line(path):
    """Name, description and type, as someone who knows no YAML would read them."""
    found = {}
    for line in path.read_text(encoding="utf-8").split("\n---")[0].splitlines():
        key, _, value = (part.strip() for part in line.partition(":"))
        if value[:1] == value[-1:] == '"':
            value = value[1:-1].replace('\\"', '"').replace("\\\\", "\\")
        found.setdefault(key, value)
    return found["name"], found["description"], found["type"]


def test_real_folders_open_in_place_with_no_byte_changed(shared_data, open_memory, snapshot):
    roots = sorted((shared_data / "memory-folders").iterdir())
    assert roots
    for root in roots:
        before = snapshot(root)
        expected = [line_by_line(path) for path in root.rglob("*.md") if path.name != "MEMORY.md"]
        memory = open_memory(root)
        files = [r for r in memory.list() if "memory--" not in r.id]
        assert sorted((r.title, r.summary, r.type) for r in files) == sorted(expected)
        assert memory.recall(expected[0][1], token_budget=20_000).records
        assert snapshot(root) == before


def test_the_example_folder_is_clean(request, open_memory, caplog):
    memory = open_memory(request.config.rootpath / "examples" / "memory")
    records = list(memory.list())
    assert {link for record in records for link in record.links} < {r.id for r in records}
    assert "deploy-steps" in [r.id for r in memory.recall("deploy", token_budget=300).records]
    assert caplog.messages == []
