import pytest

from memory_protocol import Memory

CONFLICT = "<<<<<<< HEAD\nimportance: 0.2\n=======\nimportance: 0.9\n>>>>>>> main\n"


@pytest.mark.parametrize(
    ("text", "is_warned_of"),
    [
        (f"---\nname: Deploy\n{CONFLICT}type: user\n---\nTuesdays.\n", True),
        (f"---\n{CONFLICT}type: user\n---\nTuesdays.\n", True),
        ("<<<<<<< HEAD\n---\ntype: user\n---\nTuesdays.\n=======\nMondays.\n>>>>>>> main\n", True),
        (f"---\ntype: user\n---\nTuesdays. A conflict looks like this:\n\n{CONFLICT}", False),
    ],
)
def test_a_merge_conflict_in_a_header_is_named(tmp_path, text, is_warned_of):
    (tmp_path / "deploy.md").write_text(text)
    with Memory.open(tmp_path, project="shop") as memory:
        assert "Tuesdays" in memory.get("deploy").content
        assert any("merge conflict" in w for w in memory.status().warnings) == is_warned_of
