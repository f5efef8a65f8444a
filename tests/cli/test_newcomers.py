"""Slips that people make on their first day."""


def test_importing_a_note_points_to_opening_it(memp, tmp_path):
    (tmp_path / "AGENTS.md").write_text("# Build\n\nRun make.\n")
    assert "with --store" in memp.fails("import", "AGENTS.md")
    assert memp.ids("list", "--store", "AGENTS.md") == ["build"]


def test_status_names_the_store_that_an_agent_was_given(memp, monkeypatch):
    monkeypatch.delenv("MEMP_STORE")
    memp("install", "claude-code", "--store", "postgresql://ann:hunter2@127.0.0.1/notes")
    masked = "postgresql://***@127.0.0.1/notes"
    assert f"wired in (hooks, tools) with --store {masked};" in memp("status")
    assert [agent["store"] for agent in memp.json("status")["agents"]] == [masked, "", "", ""]
