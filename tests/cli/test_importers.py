import json
import os

import pytest

GRAPH = [
    {
        "type": "entity",
        "name": "Billing",
        "entityType": "service",
        "observations": ["On port 8100"],
    },
    {"type": "entity", "name": "Ledger", "entityType": "database", "observations": []},
    {"type": "entity", "name": "C#", "entityType": "language", "observations": ["Compiles"]},
    {"type": "entity", "name": "C++", "entityType": "language", "observations": ["Compiles"]},
    {"type": "relation", "from": "Billing", "to": "Ledger", "relationType": "writes_to"},
]
SEATS = {
    "id": "0b9e4c2a",
    "memory": "Prefers aisle seats",
    "hash": None,
    "metadata": {"trip": 7},
    "categories": ["travel"],
    "created_at": "2026-02-03T09:30:00.123456-08:00",
    "updated_at": None,
    "user_id": "u1",
}
TEA = {"id": "2", "memory": "Drinks tea", "user_id": "u2"}
QUEUE = """\
---
title: Queue Design
type: note
permalink: design/queue-design
tags: ops, queues
created: 2026-03-02
vendor: Rabbit
---
- [decision] Retry three times #reliability
- depends_on [[Broker Setup]]
"""


def lines(values):
    return "\n".join(map(json.dumps, values))


def records(memp, *options):
    return memp.json("list", *options)["records"]


def recalled(memp, query):
    return [record["content"] for record in memp.json("recall", query)["records"]]


def counts(memp, *arguments, **options):
    result = memp.json("import", *arguments, **options)
    return result["imported"], result["skipped"]


@pytest.mark.parametrize(
    "text", [lines(GRAPH), json.dumps({"entities": GRAPH[:4], "relations": GRAPH[4:]})]
)
def test_a_graph(memp, text):
    assert counts(memp, input=text) == (8, 0)
    assert recalled(memp, "8100")[0] == "[[Billing]]: On port 8100"
    assert {"[[Billing]]: On port 8100", "[[Billing]] writes_to [[Ledger]]"} < {
        *recalled(memp, "billing")
    }
    assert counts(memp, input=text) == (0, 8)
    grown = GRAPH[0] | {"observations": ["On port 8100", "Written in Go"]}
    assert counts(memp, input=lines([grown, *GRAPH[1:]])) == (1, 8)


@pytest.mark.parametrize(
    "text", [json.dumps({"results": [SEATS], "total": 1}), json.dumps([SEATS])]
)
def test_one_person_of_mem0(memp, text):
    assert (counts(memp, input=text), counts(memp, input=text)) == ((1, 0), (0, 1))
    [record] = records(memp)
    assert (record["id"], record["type"], record["tags"]) == ("0b9e4c2a", "user", ["travel"])
    assert record["created_at"].startswith("2026-02-03T17:30:00.123456")
    assert record["metadata"] == {"trip": "7", "user_id": "u1"}


def test_several_people_of_mem0_are_kept_apart(memp):
    relations = [
        {"source": "user_id:_u2", "relationship": "lives_in", "target": "oslo"},
        {"source": "oslo", "relationship": "is_in", "destination": "norway"},
    ]
    results = [SEATS, TEA | {"mood": "calm"}, {"id": "3", "memory": None}]
    text = json.dumps({"results": results, "relations": relations})
    trial = memp.json("import", "--dry-run", input=text)
    assert (trial["records"], trial["users"]) == (3, ["u1", "u2"])
    assert trial["not_carried"] == [
        "the field 'mood' (result 2)",
        "a memory with no text (result 3)",
        "a relation that does not show whose it is (relation 2)",
    ]
    assert memp.run("import", input=text).stderr.count("not carried over") == 3
    assert records(memp) == []
    assert [record["content"] for record in records(memp, "--user", "u1")] == [SEATS["memory"]]
    theirs = {record["content"] for record in records(memp, "--user", "u2")}
    assert theirs == {"Drinks tea", "user_id:_u2 lives_in oslo"}


def test_metadata_past_the_limits_is_kept_in_the_payload(memp):
    memp("import", input=json.dumps([TEA | {"metadata": {"log": "x" * 5000}}]))
    assert json.loads(records(memp)[0]["payload"])["log"] == "x" * 5000


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines([*GRAPH, {"type": "relation", "from": "A"}]), "line 6: relationType is missing"),
        (lines([*GRAPH, 7]), "line 6: expected an object"),
        (json.dumps({"results": [TEA, TEA | {"created_at": "May"}]}), "result 2: "),
        (json.dumps({"results": [TEA, ["x"]]}), "result 2: expected an object"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(memp, text, cause):
    assert cause in memp.fails("import", input=text)
    assert records(memp) == []


def test_a_basic_memory_folder(memp, tmp_path):
    (folder := tmp_path / "theirs").joinpath("design").mkdir(parents=True)
    (folder / "design/Queue.md").write_text(QUEUE, "utf-16", newline="\r\n")
    (folder / "Broker Setup.md").write_text("Three nodes.\n- part_of [[design/queue-design]]\n")
    (folder / "Broker Setup (conflicted copy 2026-03-01).md").write_text("Two nodes.")
    (folder / "plan.png").write_bytes(b"\x89PNG")
    os.utime(folder / "Broker Setup.md", (1e9, 1e9))
    assert len(memp.json("import", folder, "--dry-run")["not_carried"]) == 2
    assert counts(memp, folder) == (2, 0)
    (folder / "Broker Setup.md").touch()
    assert counts(memp, folder) == (0, 2)
    broker, queue = records(memp)
    assert (broker["links"], queue["links"]) == ([queue["id"]], [broker["id"]])
    assert (broker["created_at"][:10], queue["created_at"][:10]) == ("2001-09-09", "2026-03-02")
    assert (queue["title"], queue["tags"]) == ("Queue Design", ["ops", "queues"])
    assert recalled(memp, "rabbit")[0] == QUEUE.split("---\n")[2].strip()
