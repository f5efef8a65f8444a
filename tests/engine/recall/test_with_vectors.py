import os

import pytest

from memory_protocol import Memory, StoreProvider

pytest.importorskip("simsimd", reason="needs the semantic extra")


class Topics:
    """An embedder with one dimension for each topic."""

    def __init__(self, name="topics", topics=("automobile sedan", "physician nurse", "")):
        self.name, self.topics, self.calls = name, topics, 0

    def embed(self, texts):
        self.calls += len(texts)
        return [[0.01 + any(w in text for w in t.split()) for t in self.topics] for text in texts]


@pytest.fixture
def with_embedder(memory):
    def reopen(embedder, **options):
        provider = StoreProvider(memory.provider.store, semantic=embedder, **options)
        return Memory(provider, memory.caller)

    return reopen


def found(memory, query, **options):
    return [record.id for record in memory.recall(query, **options).records]


def test_meaning_finds_what_words_cannot(memory, with_embedder):
    semantic = with_embedder(Topics())
    semantic.record("a sedan", type="user", id="car")
    semantic.record("a nurse", type="user", id="care")
    assert (found(memory, "automobile"), found(semantic, "automobile")) == ([], ["car"])
    assert found(semantic, "automobile", types="project") == []


def test_vectors_follow_writes_made_without_them(memory, with_embedder):
    semantic = with_embedder(embedder := Topics())
    memory.record("a sedan", type="user", id="note")
    assert found(semantic, "automobile") == ["note"]
    memory.update("note", "a nurse")
    assert (found(semantic, "automobile"), found(semantic, "physician")) == ([], ["note"])
    memory.reinforce("note")
    calls = embedder.calls
    assert found(semantic, "physician") == ["note"]
    assert embedder.calls == calls + 1
    memory.delete("note")
    assert found(semantic, "physician") == []


def test_two_embedders_are_never_mixed(with_embedder, caplog):
    with_embedder(Topics()).load({"type": "user", "content": f"sedan {n}"} for n in range(40))
    other = with_embedder(Topics("other", ("physician", "automobile sedan")))
    assert found(other, "automobile") == found(other, "automobile") == []
    assert caplog.text.count("made by 'topics'") == 1
    steps = []
    assert other.provider.catch_up(progress=lambda *step: steps.append(step)) == 40
    assert steps == [(32, 40), (40, 40)]
    assert (len(found(other, "automobile")), other.status().embedder) == (40, "other")


def test_without_the_model_recall_works_and_says_why_once(store_url, monkeypatch, caplog):
    monkeypatch.setenv("MEMP_SEMANTIC", "1")
    with Memory.open(store_url) as memory:
        id = memory.record("a sedan", type="user").id
        assert found(memory, "sedan") == found(memory, "sedan") == [id]
    assert caplog.text.count("memp model fetch") == 1


@pytest.mark.skipif(
    not os.environ.get("MEMP_TEST_MODEL"), reason="set MEMP_TEST_MODEL to the model"
)
def test_the_local_model_finds_a_paraphrase(monkeypatch):
    monkeypatch.setenv("MEMP_MODEL", os.environ["MEMP_TEST_MODEL"])
    with Memory.open("memory:", semantic=True) as memory:
        memory.record("The user is allergic to peanuts", type="user", id="allergy")
        memory.record("Deploys go through the staging cluster", type="project")
        assert found(memory, "which foods are unsafe?") == ["allergy"]


@pytest.mark.parametrize("english_only", [False, True])
def test_an_english_only_embedder_is_not_trusted_on_other_languages(english_only):
    class AllAlike:
        name = "all-alike"

        def embed(self, texts):
            return [[0, 1] if text.isascii() else [1, 0] for text in texts]

    AllAlike.english_only = english_only
    with Memory.open("memory:", project="shop", semantic=AllAlike()) as memory:
        for text in ("Сервер упал ночью", "Кошка любит рыбу", "Lunch is at noon"):
            memory.record(text, type="project")
        assert bool(memory.recall("погода завтра").records) is not english_only
        assert bool(memory.sleep().waypoints) is not english_only
