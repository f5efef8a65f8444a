"""Memory in the shapes that other tools keep it in, read where it is."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memory_protocol.errors import FailedPrecondition

INLINE = """\
# Memory

- [Role](role.md) — what I do

## Build
- Use pnpm, never npm.

```sh
# not a heading
pnpm install
```

## Deploy
- **[Steps](steps.md)**: in order
Ship on Tuesdays.

### Build
Images come from the runner.
"""
RULE = """\
---
description: Rules for request handlers
globs: **/*.ts,**/*.tsx
alwaysApply: false
---
Validate every body with zod.
"""


def found(memory, query, **options):
    return [record.id for record in memory.recall(query, token_budget=1000, **options).records]


def links_of(memory, id):
    return [link.target for link in memory.links(id) if link.source == id]


def test_each_section_of_an_index_is_a_record(memory, put, folder, snapshot, warnings):
    put("MEMORY.md", INLINE)
    before = snapshot(folder)
    assert [(r.id, r.title, r.content) for r in memory.list()] == [
        ("memory--build", "Build", INLINE[INLINE.index("- Use") : INLINE.index("\n\n## Deploy")]),
        ("memory--deploy", "Deploy", "Ship on Tuesdays."),
        ("memory--deploy-build", "Build", "Images come from the runner."),
    ]
    assert found(memory, "pnpm") == ["memory--build"]
    assert "memory--deploy-build" in found(memory, "deploy")
    assert (snapshot(folder), warnings()) == (before, [])


def test_each_subfolder_may_have_its_own(memory, put):
    put("a/MEMORY.md", "Apples.")
    put("b/MEMORY.md", "Pears.")
    assert [r.id for r in memory.list()] == ["a--memory--preamble", "b--memory--preamble"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_section_is_edited_in_place(memory, put, without_cache, newline):
    index = put("MEMORY.md", INLINE.replace("\n", newline))
    memory.update("memory--deploy", "Ship on Mondays.\nNever late.", tags=["ops"])
    memory.adjust("memory--deploy", pinned=True)
    memory.delete("memory--build")
    memory.record("New.", type="project", id="new")
    expected = INLINE.replace("Tuesdays.", "Mondays.\nNever late.") + "- [new](new.md) — New.\n"
    expected = expected[: expected.index("## Build")] + expected[expected.index("## Deploy") :]
    assert index.read_bytes() == expected.replace("\n", newline).encode()
    record = without_cache().get("memory--deploy")
    assert (record.tags, record.pinned) == (("ops",), True)
    assert record == memory.get("memory--deploy")


@pytest.mark.parametrize("change", [("A.\n## B\nC.", None), ("A.", "B")])
def test_what_a_section_cannot_hold_is_refused(memory, put, change):
    index = put("MEMORY.md", INLINE)
    with pytest.raises(FailedPrecondition, match="by hand"):
        memory.update("memory--deploy", change[0], title=change[1])
    assert index.read_text("utf-8") == INLINE


def test_one_file_is_a_store(open_memory, put, folder):
    path = put("AGENTS.md", "## Build\nUse pnpm.\n\n## Docs\n- [Style](style.md)\n")
    put("other.md", "Not in it: pnpm.")
    memory = open_memory(path)
    assert ([r.id for r in memory.list()], found(memory, "pnpm")) == (["build", "docs"], ["build"])
    memory.update("build", "Use bun.")
    with pytest.raises(FailedPrecondition, match="is one file"):
        memory.record("New.", type="project")
    assert path.read_text().startswith("## Build\nUse bun.\n\n## Docs")
    assert sorted(path.name for path in folder.iterdir()) == ["AGENTS.md", "other.md"]


def test_one_file_with_a_type_is_one_record(open_memory, put, folder):
    memory = open_memory(put("role.md", "---\ntype: user\n---\n# A\nOne.\n# B\nTwo.\n"))
    memory.update("role", "Three.")
    assert [(r.id, r.content) for r in memory.list()] == [("role", "Three.")]
    assert [path.name for path in folder.iterdir()] == ["role.md"]


@pytest.mark.parametrize("globs", ["**/*.ts,**/*.tsx", '"*.ts"', '["*.ts"]', "\n  - '*.ts'", ""])
def test_a_cursor_rule_keeps_its_name_and_header(memory, put, warnings, without_cache, globs):
    path = put("api.mdc", rule := RULE.replace("**/*.ts,**/*.tsx", globs))
    assert (found(memory, "zod"), warnings()) == (["api"], [])
    assert (memory.get("api").summary, memory.get("api").pinned) == (
        "Rules for request handlers",
        False,
    )
    memory.update("api", "Use valibot.")
    assert path.read_text() == rule[: rule.index("Validate")] + "\nUse valibot.\n"
    assert without_cache().get("api") == memory.get("api")


def test_a_rule_that_always_applies_is_pinned(memory, put, without_cache):
    path = put("api.mdc", RULE.replace("false", "true"))
    assert memory.get("api").pinned
    memory.adjust("api", pinned=False)
    assert not without_cache().get("api").pinned
    assert "alwaysApply: true" in path.read_text()


@pytest.fixture
def vault(put):
    put(".obsidian/app.json", "{}")
    put("Orchard.md", "---\nrating: 5\n---\nPrune in March.")
    put("Boiler.md", "# Maintenance\nBleed the radiators.")
    put("teams/Platform team.md", "We run the base layer.")
    header = 'aliases:\n  - k8s\nowner: "[[Platform team]]"\nvendor: Hetzner\ncssclasses: wide'
    put("infra/Kubernetes.md", f"---\n{header}\n---\nCluster upgrades are quarterly.")


@pytest.mark.parametrize(
    ("query", "id"),
    [
        ("orchard", "Orchard"),
        ("boiler", "Boiler"),
        ("k8s", "Kubernetes"),
        ("hetzner", "Kubernetes"),
    ],
)
def test_names_aliases_and_properties_are_searched(vault, memory, warnings, query, id):
    assert (found(memory, query)[0], found(memory, "wide"), warnings()) == (id, [], [])
    memory.reinforce(id)
    memory.update(id, "Rewritten.")
    memory.set_policy(replace(memory.policy(), superseded_factor=0.5))
    assert found(memory, query)[0] == id


@pytest.mark.parametrize(
    "link",
    [
        "[[k8s]]",
        "[[kubernetes#Upgrades|the cluster]]",
        "![[infra/Kubernetes]]",
        "[[../infra/Kubernetes.md]]",
        "[it](../infra/Kubernetes.md#Upgrades)",
    ],
)
def test_a_link_resolves_as_obsidian_means_it(vault, memory, put, link):
    put("notes/From.md", f"See {link}, but not `[this](Boiler.md)`.")
    assert links_of(memory, "From") == ["Kubernetes"]
    assert links_of(memory, "Kubernetes") == ["Platform team"]


def test_a_link_leads_to_the_nearest_namesake(memory, put):
    put("b/From.md", "See [[Plan]] and [[a/Plan]].")
    put("b/Plan.md", "B.")
    list(memory.list())
    put("a/Plan.md", "A.")
    assert links_of(memory, "From") == ["b--Plan", "a--Plan"]


def test_a_link_finds_a_permalink(memory, put, warnings):
    put("Queue.md", "---\ntitle: Queue Design\ntype: note\npermalink: design/qd\n---\nRetry.")
    put("From.md", "---\npermalink: from\n---\n- depends_on [[design/qd]] [[Queue Design]]")
    assert (links_of(memory, "From"), warnings()) == (["Queue", "Queue"], [])


@pytest.mark.parametrize(
    "path",
    [
        "memory/2026-03-17.md",
        "2026-03-17-1015.md",
        "2026-03-17-deploy.md",
        "deploy_2026_03_17.md",
        "20260317-x.md",
        "2026/03/17.md",
    ],
)
def test_a_date_in_a_name_dates_the_note(memory, put, without_cache, warnings, path):
    id = put(path, "Fixed the pump.").stem
    put("2026-03-01.md", "Oiled the gate.")
    day = datetime(2026, 3, 17, tzinfo=UTC)
    record = memory.get(id)
    assert (record.created_at, record.updated_at, record.date_estimated) == (day, day, False)
    assert (found(memory, "what happened yesterday?")[0], warnings()) == (id, [])
    memory.update(id, "Fixed the valve.")
    assert without_cache().get(id) == memory.get(id)
    assert memory.get(id).created_at == day


def test_a_header_wins_over_a_name_and_an_impossible_date_is_none(read):
    assert read("---\ndate: 2025-01-02\n---\nText.", "2026-03-17.md").created_at.year == 2025
    assert read("Text.", "2026-02-31.md").date_estimated
    assert read("Text.", "build-120260317.md").date_estimated


def test_a_day_is_written_as_a_day(memory, folder):
    memory.load([{"id": "a", "type": "user", "content": "A.", "created_at": "2026-03-14"}])
    assert "created: 2026-03-14\n" in (folder / "a.md").read_text()


@pytest.mark.parametrize("stem", ["deploy", "MEMORY"])
@pytest.mark.parametrize(
    "mark",
    [
        ".sync-conflict-20260301-101500-ABCDEF1",
        ".sync-conflict-20260301-101500",
        " (conflicted copy 2026-03-01 101500)",
        " (laptop's conflicted copy 2026-03-01)",
        " (Conflicted copy laptop 202603011015)",
    ],
)
def test_a_conflict_copy_is_set_aside_and_named(memory, put, warnings, stem, mark):
    put("deploy.md", "---\ntype: project\n---\nDeploy on Tuesdays.")
    copy = put(f"{stem}{mark}.md", "Deploy on Mondays.")
    assert found(memory, "deploy") == ["deploy"]
    [warning] = warnings()
    assert f"{copy} was skipped: it is a sync conflict copy" in warning


def test_what_a_gitignore_excludes_is_left_out(memory, put, without_cache):
    for path in ("a", "drafts/b", "c.tmp", "keep.tmp", "sub/d", "sub/e.tmp", "cache/f"):
        put(f"{path}.md", "Text.")
    assert len(list(memory.list())) == 7
    rules = put(".gitignore", "\ufeffdrafts/\r\n*.tmp.md\r\n!keep.tmp.md\r\n!\r\nx.md\r\n")
    put("sub/.gitignore", "/d.md\n!e.tmp.md\n")
    put("cache/.gitignore", "*\n")
    memory.record("Ours.", type="project", id="x")
    assert [r.id for r in without_cache().list()] == ["a", "e.tmp", "keep.tmp", "x"]
    rules.unlink()
    assert [r.id for r in memory.list()] == ["a", "b", "c.tmp", "e.tmp", "keep.tmp", "x"]


def test_a_folder_that_is_kept_out_of_git_is_still_read(memory, put):
    put(".gitignore", "*\n!.gitignore\n")
    put("a.md", "Text.")
    memory.record("Ours.", type="project", id="x")
    assert [record.id for record in memory.list()] == ["a", "x"]


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": "Text."},
        {".cursor/rules/api.mdc": RULE},
        {"MEMORY.md": "- [Gone](gone.md) — hint\n"},
        {"drafts/a.md": "Text.", ".gitignore": "drafts/"},
    ],
)
def test_a_folder_with_nothing_readable_does_not_look_empty(memory, put, caplog, files):
    for path, text in files.items():
        put(path, text)
    assert list(memory.list()) == []
    assert f"is not empty ({next(iter(files))}), but no note could be read" in caplog.text


def test_an_emptied_folder_is_just_empty(memory, warnings):
    memory.delete(memory.record("Text.", type="project").id)
    assert warnings() == []
