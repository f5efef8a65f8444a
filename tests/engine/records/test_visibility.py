import subprocess

import pytest

from memory_protocol import Caller, Memory, errors, project_key


def as_caller(memory, namespace="default", **caller):
    return Memory(memory.provider, Caller(**caller), namespace=namespace, undoable=True)


def seen_by(memory):
    listed = sorted(record.id for record in memory.list())
    assert sorted(record.id for record in memory.recall().records) == listed
    assert sorted(record.id for record in memory.recall("note").records) == listed
    return listed


def test_each_scope_reaches_its_own_audience(memory):
    for scope in ("session", "project", "global"):
        memory.record("note", type="project", scope=scope, id=scope)
    everything = ["global", "project", "session"]
    assert seen_by(memory) == everything
    assert seen_by(as_caller(memory, project="shop", session="s2", ancestors=["s1"])) == everything
    assert seen_by(as_caller(memory, project="shop", session="s2")) == ["global", "project"]
    assert seen_by(as_caller(memory, project="blog")) == ["global"]
    assert seen_by(as_caller(memory, "tenant", project="shop", session="s1")) == []


def test_session_scope_needs_a_session(memory):
    with pytest.raises(errors.InvalidScope, match="session"):
        as_caller(memory, project="shop").record("x", type="project", scope="session")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("n", "a/b-c"), ("n", "a-b/c")),
        (("n", "u1"), ("n", "u10")),
        (("n", "u%"), ("n", "u_")),
        (("a", "b:c"), ("a:b", "c")),
    ],
)
def test_look_alike_owners_neither_see_nor_harm_each_other(memory, ours, theirs):
    we, they = (as_caller(memory, space, project=project) for space, project in (ours, theirs))
    id = they.record("note", type="project", id="theirs").id
    for call in (we.get, we.delete, we.reinforce, we.undo, lambda id: we.update(id, "x")):
        with pytest.raises(errors.NotFound):
            call(id)
    we.delete(we.record("note", type="project").id)
    assert (seen_by(we), seen_by(they)) == ([], ["theirs"])


def test_a_limit_never_hides_a_visible_record(memory):
    other = as_caller(memory, project="blog")
    memory.record(
        "note, and much else besides that makes it a weak match", type="project", id="ours"
    )
    other.load({"type": "project", "id": f"b{n}", "content": "note"} for n in range(300))
    assert seen_by(memory) == ["ours"]


def test_a_link_reaches_the_visible_record_that_asked_for_the_name(memory):
    as_caller(memory, project="blog").record("theirs", type="project", id="deploy")
    ours = memory.record("ours", type="project", id="deploy").id
    memory.record("See [[Deploy]] and [[nowhere]].", type="project", id="index")
    assert [(link.name, link.target) for link in memory.links("index")] == [
        ("deploy", ours),
        ("nowhere", ""),
    ]
    assert [link.source for link in memory.links(ours)] == ["index"]
    assert [link.name for link in memory.links(dangling_only=True)] == ["nowhere"]
    assert memory.get("deploy", as_link=True).content == "ours"


def test_one_call_reattaches_a_renamed_project(memory):
    memory.record("note", type="project", id="kept")
    renamed = as_caller(memory, project="shop-2")
    assert (seen_by(renamed), renamed.status().hidden) == ([], 1)
    assert renamed.move_project("shop") == 1
    assert (seen_by(renamed), seen_by(memory)) == (["kept"], [])


def test_subfolders_and_worktrees_share_a_project_key(tmp_path):
    main, linked = tmp_path / "main", tmp_path / "linked"
    (main / "src").mkdir(parents=True)
    git = ["git", "-C", main, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", linked]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    assert {project_key(folder) for folder in (main, main / "src", linked)} == {str(main.resolve())}
    (main / ".memp-project").write_text("shop\r\n", encoding="utf-16")
    assert {project_key(folder) for folder in (main / "src", linked)} == {"shop"}
    assert project_key(tmp_path) == str(tmp_path.resolve())


def test_one_project_cannot_weaken_a_record_that_all_recall(memory):
    old = memory.record("Prefers tabs", type="user").id
    with pytest.raises(errors.InvalidArgument, match="cannot supersede the global"):
        memory.record("Prefers spaces", type="user", scope="project", supersedes=old)
    new = memory.record("Spaces here", type="feedback").id
    with pytest.raises(errors.InvalidArgument, match="cannot supersede the global"):
        memory.adjust(old, superseded_by=new)
    assert (memory.get(old).superseded_by, len(list(memory.list()))) == ("", 2)
