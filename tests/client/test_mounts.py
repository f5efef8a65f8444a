"""Several stores as one memory."""

import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memory_protocol import Memory, model
from memory_protocol._client.mounts.configuration import DEFAULT_CONFIGURATION, url_of
from memory_protocol.errors import FailedPrecondition, InvalidArgument, NotFound
from memory_providers import FileStore


def note(folder, id, text, type="project"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{id}.md").write_text(f"---\ntype: {type}\n---\n\n{text}\n")


def git(*arguments):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path, monkeypatch, memp_home):
    """With a note in the team's folder and one in Claude Code's."""
    (root := tmp_path.resolve() / "my_shop").mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    (memp_home / "config.toml").write_text(DEFAULT_CONFIGURATION)
    (root / ".memp.toml").write_text('[mounts]\nteam = "docs/memory"\n')
    note(root / "docs" / "memory", "deploy", "Deploy with the blue script. See [[rollback]].")
    slug = re.sub("[^A-Za-z0-9]", "-", str(root))
    note(tmp_path / "claude" / "projects" / slug / "memory", "rollback", "Run make undo.")
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    return root


@pytest.fixture
def memory(repository):
    with Memory.open(undoable=True) as opened:
        yield opened


def seen(records):
    return [(record.id, record.mount) for record in records]


def test_one_recall_ranks_every_mount_and_follows_links_between_them(memory):
    memory.record("I like to deploy in the morning.", type="user", id="me")
    found = seen(memory.recall("blue deploy script").records)
    assert found[0] == ("deploy", "team")
    assert set(found[1:]) == {("rollback", "claude-code"), ("me", "own")}
    assert seen(memory.list()) == [("deploy", "team"), ("me", "own"), ("rollback", "claude-code")]


def test_scores_are_those_of_one_store(memory, tmp_path):
    note(Path(memory.provider.mounts[0].url), "whale", "A blue whale is blue.", "user")
    for mount in memory.provider.mounts[:3]:
        shutil.copytree(mount.url, tmp_path / "single", dirs_exist_ok=True)
    with Memory.open(tmp_path / "single") as single:
        scores = [
            {r.id: round(r.score.text, 9) for r in m.recall("blue undo", explain=True).records}
            for m in (memory, single)
        ]
    assert len(scores[0]) == 3
    assert scores[0] == scores[1]


def test_a_subfolder_and_a_worktree_see_the_same_and_another_project_nothing(repository, tmp_path):
    git("worktree", "add", str(tmp_path / "branch"))
    for folder in (repository / "docs", tmp_path / "branch"):
        command = [sys.executable, "-m", "memory_protocol", "list", "--json"]
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        assert [record["id"] for record in json.loads(listed)["records"]] == ["deploy", "rollback"]
    for elsewhere in (tmp_path, "blog"):
        with Memory.open(project=elsewhere) as other:
            assert not list(other.list())


def test_a_named_store_is_that_store_alone(repository, monkeypatch):
    with Memory.open("docs/memory") as memory:
        assert seen(memory.list()) == [("deploy", "")]
    monkeypatch.setenv("MEMP_STORE", "memory:")
    with Memory.open() as memory:
        assert not list(memory.list())


@pytest.mark.parametrize(
    ("type", "scope", "mount"),
    [
        *(("project", None, "team"), ("reference", None, "team"), ("project", "global", "own")),
        *(("user", None, "own"), ("user", "project", "own"), ("feedback", None, "own")),
    ],
)
def test_only_the_teams_business_lands_in_its_folder(memory, repository, type, scope, mount):
    assert memory.get(memory.record("Note.", type=type, scope=scope).id).mount == mount
    assert (repository / "docs" / "memory" / "note.md").exists() == (mount == "team")


@pytest.mark.parametrize("type", ["user", "feedback"])
def test_a_personal_note_cannot_follow_the_one_it_supersedes_there(memory, type):
    with pytest.raises(FailedPrecondition, match="no personal note"):
        memory.record("I deploy by hand.", type=type, supersedes="deploy")


def test_a_change_and_its_undo_reach_the_mount_that_holds_the_record(memory, repository):
    memory.update("rollback", "Run make revert.")
    memory.delete("deploy")
    assert not (repository / "docs" / "memory" / "deploy.md").exists()
    assert not list(memory.export())
    memory.undo(memory.changes("rollback")[0].id)
    assert memory.get("rollback").content == "Run make undo."
    memory.undo("deploy")
    assert memory.reinforce("deploy").mount == "team"
    newer = memory.record("Run make back.", type="project", supersedes="rollback").id
    assert (memory.get(newer).mount, memory.get("rollback").superseded_by) == ("claude-code", newer)
    memory.undo()
    with pytest.raises(NotFound):
        memory.get(newer)


def test_an_id_in_two_mounts_is_told_apart(memory):
    assert memory.record("Deploy calmly.", type="user", id="deploy").id == "deploy"
    assert memory.record("Another.", type="project", id="deploy-b").id == "deploy-b"
    assert memory.update("deploy@team", "Deploy with the green script.").id == "deploy@team"
    assert memory.get("deploy").content == "Deploy calmly."
    assert seen(memory.recall("green").records)[0] == ("deploy@team", "team")
    ids, token = [], ""
    for _ in range(4):
        page = memory.provider.list_records(
            model.ListRecordsRequest(caller=memory.caller, page_size=1, page_token=token)
        )
        ids, token = [*ids, page.records[0].id], page.next_page_token
    assert (ids, token) == (["deploy", "deploy-b", "deploy@team", "rollback"], "")


def test_history_answers_a_query_and_stays_out_of_lists(memory):
    with Memory.open(url_of("history")) as history:
        history.record("We chose Kafka.", type="project", id="turn")
    assert seen(memory.recall("kafka").records) == [("turn", "history")]
    assert "history" not in {record.mount for record in (*memory.list(), *memory.recall().records)}


@pytest.mark.parametrize("place", ["gone", "sqlite:broken.db"])
def test_a_mount_that_is_down_is_named_and_the_rest_answer(repository, memp_home, caplog, place):
    (repository / "broken.db").write_text("not a database" * 100)
    url = place.replace(":", f":{repository}/") if ":" in place else repository / place
    (memp_home / "config.toml").write_text(f"[mounts]\nvault = '{url}'")
    with Memory.open() as memory:
        assert seen(memory.recall("deploy").records) == [("deploy", "team")]
        assert "the mount vault is down" in memory.status().warnings[0]
    assert caplog.text.count("the mount vault is down") == 1


@pytest.mark.parametrize(
    "line",
    [
        *(f'team = "{to}"' for to in ("..", "/etc", "~", ".", ".git/hooks", "link", "os:getcwd")),
        *('team = "sqlite:x.db"', 'own = "docs"', "team = 3", "team = [", r'team = "\u0000"'),
    ],
)
def test_a_repository_can_mount_only_a_folder_inside_itself(repository, tmp_path, caplog, line):
    (repository / "link").symlink_to(tmp_path)
    (repository / ".memp.toml").write_text(f"[mounts]\n{line}")
    with Memory.open() as memory:
        assert [mount.name for mount in memory.provider.mounts] == ["own", "claude-code", "history"]
    assert ".memp.toml is ignored" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[mounts\n", "cannot be read"),
        ("mounts = 1", "as a table"),
        ("[mounts]\nvault = 'notes'", "must start with"),
        ("[mounts]\nvault = true", "must be a folder"),
        ("[mounts]\nown = false", "cannot be turned off"),
        ("[mounts]\n'a b' = '/x'", "name a mount"),
    ],
)
def test_a_mistake_in_the_users_configuration_is_named(memp_home, text, cause):
    (memp_home / "config.toml").write_text(text)
    with pytest.raises(InvalidArgument, match=f"config.toml.*{cause}"):
        Memory.open()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_saved_on_windows_reads_the_same(repository, memp_home, encoding):
    (memp_home / "config.toml").write_text(DEFAULT_CONFIGURATION, encoding, newline="\r\n")
    with Memory.open() as memory:
        assert memory.get("rollback").mount == "claude-code"


def test_put_history_and_erasure_reach_the_teams_record(memory):
    for city in ("Oslo", "Bergen"):
        assert memory.put("Home City", city, type="project").id == "home-city"
    assert [version.content for version in memory.history("home-city")] == ["Bergen", "Oslo"]
    memory.delete("Home City")
    Memory(memory.provider, memory.caller).delete("home-city")
    assert not memory.changes()


def test_a_conversation_and_its_facts_stay_out_of_the_teams_folder(memory):
    answer = json.dumps([{"text": "The salary review is in May.", "type": "project", "turns": [1]}])
    said = [{"role": "user", "content": "My salary review is in May."}]
    memory.ingest(said, conversation="c1", extract=lambda prompt: answer)
    assert [record.mount for record in memory.list() if "salary" in record.content] == ["own"] * 2


def test_an_applications_items_stay_out_of_the_teams_folder(memory):
    store = pytest.importorskip("memory_protocol.langgraph").MemoryStore(memory)
    store.put(("users", "u1"), "health", {"text": "Is allergic to peanuts."})
    assert [record.mount for record in memory.list() if "peanuts" in record.content] == ["own"]


def test_claudes_memory_files_stay_out_of_the_teams_folder(memory):
    tool = pytest.importorskip("memory_protocol.adapters.anthropic").MemoryTool(memory)
    tool.call({"command": "create", "path": "/memories/ann.md", "file_text": "No peanuts."})
    assert [record.mount for record in memory.list() if "peanuts" in record.content] == ["own"]


def test_namesakes_in_two_mounts_keep_their_own_pasts(memory):
    memory.put("db", "MySQL db.", type="project")
    then = datetime.now(UTC)
    memory.put("db", "Postgres db.", type="project")
    [old] = memory.recall("mysql", as_of=then).records
    assert (old.id, old.mount) == ("db", "team")
    memory.record("Mine.", type="user", id="db")
    assert [version.content for version in memory.history("db")] == ["Mine."]
    assert seen(memory.history("db@team")) == [("db@team", "team")] * 2
    assert len(memory.changes("db@team")) == 2


def test_a_call_opens_each_mount_once_and_a_personal_note_only_its_own(memory, monkeypatch):
    opened, refresh = [], FileStore.refresh
    monkeypatch.setattr(FileStore, "refresh", lambda *a: opened.append(a[0]) or refresh(*a))

    def counts(call, *arguments, **options):
        opened.clear()
        call(*arguments, **options)
        return [opened.count(store) for store in dict.fromkeys(opened)]

    assert counts(memory.record, "I like tea.", type="user") == [1]
    assert counts(memory.record, "We ship weekly.", type="project") == [1, 1, 1]
    assert counts(memory.undo) == [1, 1, 1]
    assert counts(memory.context, "deploy", as_of=datetime.now(UTC)) == [1, 1, 1]


def test_the_past_has_the_records_of_other_clones_too(repository, tmp_path):
    git("clone", ".", str(clone := tmp_path / "clone"))
    with Memory.open(project=clone) as other:
        other.record("Squash before merging.", type="feedback", id="squash")
    with Memory.open() as memory:
        for as_of in (None, datetime.now(UTC)):
            assert seen(memory.recall("squash", as_of=as_of).records) == [("squash", "own")]


def test_only_clusters_that_can_be_crystallized_are_offered(memory):
    told = ("timed out on orders", "lock timed out", "hung and timed out")
    for type in ("project", "feedback"):  # The first go to the team.
        for how in told:
            memory.record(f"The deploy failed: its migration {how}", type=type, sector="episodic")
    [cluster] = memory.clusters()
    lesson = memory.crystallize("Migrate first.", sources=[e.id for e in cluster.episodes])
    assert memory.get(lesson.id).mount == "own"


def test_a_server_asks_for_the_tokens_of_an_own_store_that_is_elsewhere(memp_home, tmp_path):
    (memp_home / "config.toml").write_text(f"[mounts]\nown = 'sqlite:{tmp_path / 'own.db'}'\n")
    memp = [sys.executable, "-m", "memory_protocol"]
    subprocess.run([*memp, "token", "create", "--role=read"], check=True, capture_output=True)
    with subprocess.Popen([*memp, "serve", "--grpc=:0"], stderr=subprocess.PIPE) as server:
        said = server.stderr.readline()
        server.kill()
    assert said.strip() == b"Every call needs a token."
