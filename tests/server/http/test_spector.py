"""Spector's own Python client, unchanged."""

from pathlib import Path

import pytest

spector = pytest.importorskip("spector_client", reason="needs the spector-client package")
exceptions = pytest.importorskip("spector_client.exceptions")


def connect(api, **options):
    return spector.SpectorClient.builder().with_rest(api.url, **options).build().memory


def texts(matches):
    return [match.text for match in matches]


def test_remember_recall_and_forget(serve, store_url):
    client = connect(api := serve(store_url))
    text = "The user prefers dark mode"
    id = client.remember(text, tags=["ui", "taste"], interest=0.9, metadata={"n": None})["id"]
    client.remember("Dark roast is in the kitchen")

    best, other = client.recall("dark mode")
    assert (best.id, best.text, best.tags, best.importance) == (id, text, ["ui", "taste"], 0.9)
    assert 1 >= best.score > other.score > 0
    assert other.importance == 0.75
    assert texts(client.search("dark mode", top_k=1)) == [text]
    assert texts(client.recall("dark", tags=["ui"])) == [text]
    assert client.get(id).metadata == {"n": None}
    record = api.call("get_record", id=id)
    assert (record["type"], record["scope"], record["owner"]) == ("project", "project", "shop")

    client.forget(id, reason="outdated")
    assert client.find(id) is None
    assert client.recall("mode") == []
    with pytest.raises(exceptions.MemoryNotFoundError):
        client.forget(id)


@pytest.mark.parametrize("tier", ["WORKING", "EPISODIC", "SEMANTIC", "PROCEDURAL"])
def test_each_tier(api, tier):
    client = connect(api)
    id = client.remember("Rotating the signing keys", tier=tier, tags=["ops"])["id"]
    assert client.get(id).tier == client.recall("rotate key")[0].tier == tier
    assert client.recall("lunch") == client.recall("keys", tags=["food"]) == []
    status = client.status()
    assert getattr(status, f"{tier.lower()}_count") == status.extra["tierCounts"][tier] == 1
    assert status.total_memories == 1
    assert api.call("get_status")["records"] == (0 if tier == "WORKING" else 1)
    client.reinforce(id)
    client.forget(id)
    assert client.status().total_memories == 0


def test_working_memory_keeps_each_agents_latest_hundred(api):
    client = connect(api, agent_id="planner")
    ids = [client.remember(f"Step {n}", tier="WORKING")["id"] for n in range(101)]
    assert client.status().working_count == 100
    assert client.find(ids[0]) is None
    assert client.get(ids[1]).text == "Step 1"
    assert connect(api, agent_id="coder").recall("step") == []


def test_fading_reinforcing_and_reflecting(api, clock):
    client = connect(api)
    id = client.remember("The deploy failed", tier="EPISODIC")["id"]
    clock.advance(days=46)
    assert client.get(id).decay_factor == pytest.approx(0.5)
    assert client.recall("deploy", min_salience=0.6) == []
    client.reinforce(id)
    assert client.recall("deploy", min_salience=0.6)[0].decay_factor == pytest.approx(0.75)
    assert client.get(id).recall_count == 1
    clock.advance(days=2000)
    assert client.reflect()["archived"] == 1


@pytest.mark.parametrize("text", ["ダークモードが好き", "Status", "recall", "?!"])
def test_any_text_gets_an_id_that_the_client_can_send_back(api, text):
    client = connect(api)
    assert client.get(client.store(text)["id"]).text == text


def test_top_k_counts_records_whatever_their_size(api):
    client = connect(api)
    long = client.remember("Zebra migration notes. " * 2000, interest=1)["id"]
    for n in range(8):
        client.remember(f"Migration {n}")
    assert [match.id for match in client.recall("zebra migration", top_k=1)] == [long]
    assert len(client.recall("migration", top_k=9)) == 9


def test_tokens_namespaces_and_errors(serve):
    api = serve(tokens=True)
    connect(api, api_key=api.token).remember("Tea")
    client = connect(api, bearer_token=api.token, namespace="acme")
    assert texts(client.recall("tea")) == ["Tea"]
    for stranger in (connect(api), connect(api, api_key=api.token, namespace="other")):
        with pytest.raises(exceptions.SpectorAuthError):
            stranger.recall("tea")
    with pytest.raises(exceptions.SpectorValidationError, match="tier"):
        client.remember("Tea", tier="DEEP")


def test_remember_answers_202_with_the_id_that_was_asked_for(api):
    response = api.client.post("/api/v1/memory/remember", json={"text": "a", "id": "mine"})
    assert response.status_code == 202
    assert response.json() == {"id": "mine", "status": "accepted", "taskId": "mine"}


def test_the_guides_example(serve, capsys):
    guide = (Path(__file__).parents[3] / "docs/guides/http.md").read_text("utf-8")
    example = guide.partition("```python\n")[2].partition("```")[0]
    exec(example.replace("http://127.0.0.1:7070", serve().url), {})
    assert capsys.readouterr().out == "The user prefers dark mode\n"
