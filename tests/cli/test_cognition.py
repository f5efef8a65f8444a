import json
from datetime import UTC, datetime, timedelta

import pytest


def load(memp, *records):
    memp("import", input=json.dumps([{"type": "project"} | record for record in records]))


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_reinforce_and_pin(memp):
    load(memp, {"id": "a", "content": "x", "sector": "episodic", "created_at": days_ago(46)})
    assert "importance 0.75 x salience 0.50" in memp("explain", "a")
    assert memp.json("reinforce", "a")["salience"] == pytest.approx(0.75, abs=0.01)
    assert memp.json("pin", "a")["pinned"]
    assert "it is pinned" in memp("explain", "a")
    assert not memp.json("unpin", "a")["pinned"]


def test_the_curve_falls_through_a_half_after_one_half_life(memp):
    memp.add("a", "text")
    rows = [line.partition("|")[2] for line in memp("explain", "a").splitlines() if "|" in line]
    assert [len(row) for row in rows] == sorted({len(row) for row in rows})
    # The chart spans five half-lives, and the rows above the middle end where salience is 0.5.
    assert len(rows[2]) == pytest.approx(60 / 5, abs=1)


def test_supersede_and_project_archive_lower_the_weight(memp):
    memp.add("old", "Use v1")
    memp.add("new", "Use v2")
    memp("supersede", "old", "new")
    memp("project", "archive")
    assert "superseded 0.30 x archived project 0.50" in memp("explain", "old")
    assert "did you mean 'new'" in memp.fails("supersede", "old", "neww")
    memp("supersede", "old", "--clear")
    memp("project", "restore")
    assert "No record with the key" in memp.run("project", "archive", "typo").stderr
    assert memp.json("explain", "old")["weight"] == pytest.approx(0.75, abs=0.01)


def test_sleep_archives_and_purge_asks(memp):
    load(memp, {"id": "a", "content": "x", "sector": "episodic", "created_at": days_ago(900)})
    assert "nothing changed" in memp("sleep", "--dry-run")
    assert memp.ids("recall") == ["a"]
    assert memp.json("sleep")["archived"] == 1
    assert memp.ids("recall") == []
    memp("restore", "a")
    assert memp.ids("recall") == ["a"]
    memp("archive", "a")
    for answer in ("", "n\n"):
        refused = memp.run("purge", input=answer)
        assert (refused.exit_code, memp.ids("list")) == (1, ["a"])
        assert "--yes" in refused.stderr
    assert memp.json("purge", "--dry-run") == {"count": 1}
    assert memp.json("purge", input="y\n") == {"count": 1}
    memp.add("b", "text")
    memp("archive", "b")
    memp("purge", "--yes")
    assert memp.ids("list") == []


def test_timeline(memp):
    steps = ["We began the auth refactor", "The auth refactor broke login", "Auth refactor merged"]
    event = {"sector": "episodic"}
    load(
        memp,
        *(
            event | {"id": f"e{n}", "content": text, "created_at": f"2026-03-02T12:0{n}:00Z"}
            for n, text in enumerate(steps)
        ),
    )
    assert memp.json("timeline", "auth")["markers"][0]["record_ids"] == ["e0", "e1", "e2"]
    assert "e0 and 2 more" in memp("timeline")
    assert memp.json("timeline", "--since", "2026-04-01") == {"markers": []}


def test_policy(memp):
    memp("policy", "set", "half_life_days.episodic=30", "ladder_days=30,90", "max_hops=2")
    policy = memp.json("policy", "show")
    assert (policy["half_life_days"]["episodic"], policy["ladder_days"]) == (30, [30, 90])
    assert "2 (default 3)" in memp("policy", "show")
    assert "did you mean 'max_hops'" in memp.fails("policy", "set", "maxhops=1")
    for bad in ("many", "1.5", "99", "nan"):
        assert "max_hops" in memp.fails("policy", "set", f"max_hops={bad}")
    assert memp.json("policy", "set", "--reset")["max_hops"] == 3


def test_without_the_model_catch_up_says_how_to_get_it(memp):
    pytest.importorskip("onnxruntime")
    memp.add("a", "text")
    assert "memp model fetch" in memp.fails("model", "catch-up")
