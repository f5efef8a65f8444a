import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from memory_protocol import Memory
from memory_protocol._cli import main
from memory_protocol._client.doctor import Problem, apply, examine
from memory_protocol.grpc import Server

KEY = "ghp_" + "a1B2" * 9
MANUAL = "".join(f"## Step {n}\n\n{f'Check valve {n} twice. ' * 30}\n\n" for n in range(20))


def ago(days):
    return str(datetime.now(UTC) - timedelta(days=days))


def note(id, content, days=1, **more):
    return {"id": id, "type": "project", "content": content, "created_at": ago(days), **more}


UNTIDY = [
    note("key", f"CI logs in with {KEY} each night.", title=f"Use {KEY}"),
    note("port", "The staging database listens on port 5432.", 9),
    note("new-port", "The staging database listens on port 6543."),
    note("review", "Ask for two reviews before merging to main.", 9),
    note("review-again", "ask for two reviews before merging to main"),
    note("guide", "Read [[nowhere|the wiki]], [[new-prot]] and `[[nowhere]]`."),
    note("loader", "The loader is in src/loader.py, beside src/app.py."),
    note("freeze", "Code freeze until Friday.", 9, expires_at=ago(2)),
    note("manual", MANUAL),
    note("fax", "Orders arrive by fax.", 800),
    note("values", "We value candour.", 800, pinned=True),
]
EXPECTED = [
    ("secret", "key"),
    ("contradiction", "port"),
    ("duplicate", "review-again"),
    ("dangling-link", "guide"),
    ("dangling-link", "guide"),
    ("missing-file", "loader"),
    ("expired", "freeze"),
    ("oversized", "manual"),
    ("unused", "fax"),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "shop" / "src").mkdir(parents=True)
    (tmp_path / "shop" / "src" / "app.py").touch()
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.fixture
def untidy(store_url):
    with Memory.open(store_url, undoable=True) as memory:
        memory.load(UNTIDY)
        yield memory


def found(memory):
    return [(finding.kind, *finding.ids[:1]) for finding in examine(memory)]


def found_in(*contents):
    with Memory.open("memory:") as memory:
        memory.load(note(f"n{n}", text, 99 - n) for n, text in enumerate(contents))
        return examine(memory)


def state(memory):
    return [(r.id, r.content, r.title, r.archived, r.superseded_by) for r in memory.list()]


def test_it_finds_each_kind_and_changes_nothing(untidy):
    before = list(untidy.export())
    assert found(untidy) == EXPECTED
    assert list(untidy.export()) == before
    assert KEY not in repr(examine(untidy))


def test_every_mend_ends_its_finding_and_can_be_undone(untidy):
    before = state(untidy)
    changes = [change for finding in examine(untidy) for change in apply(untidy, finding.mend)]
    assert found(untidy) == []
    assert untidy.get("guide").content == "Read the wiki, [[new-port]] and `[[nowhere]]`."
    parts = [record.content for record in untidy.list() if record.id.startswith("manual")]
    assert "".join([parts[0].partition("Continued")[0], *parts[1:]]).split() == MANUAL.split()
    for change in reversed(changes):
        untidy.undo(change.id)
    assert state(untidy) == before


def test_mending_an_archived_record_leaves_it_archived(untidy):
    untidy.adjust("key", archived=True)
    before = state(untidy)
    changes = apply(untidy, examine(untidy)[0].mend)
    assert untidy.get("key").archived
    assert KEY not in repr(untidy.get("key"))
    for change in reversed(changes):
        untidy.undo(change.id)
    assert state(untidy) == before


def test_an_edit_does_not_make_the_stale_record_win(untidy):
    untidy.update("port", "The staging database listens on port 5432")
    (finding,) = (each for each in examine(untidy) if each.kind == Problem.CONTRADICTION)
    assert finding.mend is None


def test_it_works_through_a_server():
    with Memory.open("memory:") as local, Server(local.provider, ":0") as server:
        local.load(UNTIDY)
        with Memory.open(server.url) as remote:
            assert found(remote) == EXPECTED


@pytest.mark.parametrize(
    ("earlier", "later", "kind"),
    [
        ("Pin the parser to version 1.2.3", "Pin the parser to version 1.3.2", "contradiction"),
        ("The engine is written in C++", "The engine is written in C#", "contradiction"),
        ("Install packages with npm.", "We now install packages with pnpm.", "contradiction"),
        ("Squash commits when merging.", "Don't squash commits when merging.", "contradiction"),
        ("Run migrations before the deploy.", "Run migrations after the deploy.", "contradiction"),
        ("Сервер слушает порт 8080.", "Сервер слушает порт 9090.", "contradiction"),
        ("Run the linter and the tests.", "Run the tests and the linter.", "duplicate"),
        ("Invoices are stored in cents.", "Note: invoices are stored in cents!", "duplicate"),
        ("部署之前必须运行全部测试。", "部署之前必须运行全部测试", "duplicate"),
        ("Staging listens on port 5432.", "Production listens on port 6543.", None),
        ("Staging listens on port 5432.", "Production listens on port 5432.", None),
        ("Sprint 3 ends on day 14 of May.", "Sprint 4 ends on day 28 of May.", None),
        ("Lock after 10 failed logins.", "Maybe lock after 5 failed logins.", None),
        ("🙂", "🙁", None),
    ],
)
def test_pairs(earlier, later, kind):
    assert [finding.kind for finding in found_in(earlier, later)] == ([kind] if kind else [])


def test_a_list_of_like_records_is_no_contradiction_but_one_inside_it_is():
    names = ["otter", "heron", "lynx", "stoat", "viper", "wren"]
    notes = [f"The timeout of {name} is 30 seconds." for name in names]
    (finding,) = found_in(*notes, "The timeout of lynx is 45 seconds.")
    assert finding.ids == ("n2", "n6")


def test_of_many_copies_one_is_kept():
    findings = found_in(*["Deploy from main."] * 30)
    assert len(findings) == 29
    assert len({finding.ids[1] for finding in findings}) == 1


def test_only_the_projects_own_files_can_be_missing():
    assert not found_in(
        "See src/app.py:12, ./src/app.py, src/*.ts, src/<name>.py and https://x.example/src/a.js.",
        "We use Node.js, github.com/acme/tool.git, /etc/acme/app.conf and/or other/repo.py.",
        "We deleted src/old.py.",
    )


def test_git_tells_a_moved_file_from_a_deleted_one(project):
    def git(*arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], check=True, capture_output=True)

    (project / "deploy.sh").touch()
    for step in ("init", "add .", "commit -m one", "mv src lib", "rm deploy.sh", "commit -m two"):
        git(*step.split())
    with Memory.open("memory:") as memory:
        memory.load([note("a", "Start at `src/app.py`."), note("b", "Ship with deploy.sh.")])
        moved, deleted = examine(memory)
        apply(memory, moved.mend)
        assert memory.get("a").content == "Start at `lib/app.py`."
    assert "deploy.sh" in deleted.reason


def test_an_unreadable_file_is_named(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "broken.md").write_bytes(bytes(range(256)) * 4)
    (folder / "sound.md").write_text("Deploy from main.")
    with Memory.open(folder) as memory:
        (finding,) = examine(memory)
    assert finding.kind == Problem.UNREADABLE
    assert "broken.md" in finding.reason


def test_the_command_prints_mends_and_undos_that_run(tmp_path, monkeypatch):
    def memp(line):
        done = CliRunner().invoke(main, line.split()[1:])
        assert done.exit_code == 0, done.output
        return done.stdout

    def findings():
        return json.loads(memp("memp doctor --json"))["findings"]

    monkeypatch.setenv("MEMP_STORE", f"sqlite:{tmp_path / 'db'}")
    with Memory.open() as memory:
        memory.load(UNTIDY)
    before = findings()
    assert all(each["command"] in memp("memp doctor") for each in before[:2])
    undos = memp(f"{before[1]['command']} --mend dangling-link").splitlines()
    assert len(findings()) == len(before) - 3
    for line in undos:
        memp(line)
    assert findings() == before
    assert "no finding" in CliRunner().invoke(main, ["doctor", "--mend", "nope"]).output
