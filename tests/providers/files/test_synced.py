import shutil

from memory_protocol import Memory


def test_another_clone_finds_the_records_in_a_synced_copy(git, folder, tmp_path, monkeypatch):
    for name, repository in [("laptop", "shop"), ("desktop", "shop"), ("blog", "blog")]:
        git(tmp_path, "init", name)
        git(tmp_path / name, "remote", "add", "origin", f"git@example.com:team/{repository}.git")
    with Memory.open(folder, project=tmp_path / "laptop") as memory:
        memory.record("Use pnpm.", type="project")
    shutil.copytree(folder, tmp_path / "synced")
    monkeypatch.setenv("MEMP_HOME", str(tmp_path / "another home"))
    for name, expected in [("desktop", ["Use pnpm."]), ("blog", [])]:
        with Memory.open(tmp_path / "synced", project=tmp_path / name) as memory:
            assert [record.content for record in memory.recall("pnpm").records] == expected
