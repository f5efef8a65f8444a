from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_protocol import errors


def found(memory, query, **options):
    return [record.id for record in memory.recall(query, **options).records]


def load(memory, **texts):
    memory.load({"type": "project", "id": id, "content": text} for id, text in texts.items())


@pytest.mark.parametrize(
    ("content", "query"),
    [
        ("部署前先运行测试", "测试"),
        ("部署前先运行测试", "测试 部署"),
        ("猫を飼っています", "猫が好き"),
        ("배포 전에 테스트를 실행", "테스트"),
        ("ทดสอบก่อนปล่อย", "ทดสอบ"),
        ("Café in Kraków", "cafe krakow"),
        ("Straße", "STRASSE"),
        ("Call getUserName first", "user name"),
        ("Call get_user_name first", "getUserName"),
        ("The bug is in src/app.py", "src/app.py"),
        ("Look in C:\\x", "C:\\x"),
        ("She bought two guitars", "buying a guitar"),
    ],
)
def test_words_are_found_however_they_are_written(memory, content, query):
    load(memory, wanted=content, other="Invoices go out monthly")
    assert found(memory, query) == ["wanted"]


@pytest.mark.parametrize(
    "query", ["a AND", '"', "'; DROP TABLE entries; --", "*", "NEAR(", "\0", "%"]
)
def test_a_query_is_plain_text(memory, query):
    load(memory, note="Invoices go out monthly")
    assert found(memory, query) == []
    assert found(memory, f"{query} invoices") == ["note"]


@settings(max_examples=40)
@given(st.text(), st.integers(1, 12))
def test_no_query_raises_or_overspends(memory, query, budget):
    load(memory, a="one 1 0", b="two words here 0", c="a much longer note 0 of some size")
    assert memory.recall(query, token_budget=budget).tokens <= budget


def test_a_query_has_a_limit_and_a_pasted_page_is_read_at_both_ends(memory):
    load(memory, note="Invoices go out monthly")
    pasted = " ".join(f"w{n}" for n in range(50_000))
    assert found(memory, f"invoices? {pasted}") == found(memory, f"{pasted} invoices?") == ["note"]
    with pytest.raises(errors.InvalidArgument, match="query"):
        memory.recall("x" * (1 << 20) + "x")


def test_an_old_exact_answer_beats_a_fresh_vague_one(memory, clock):
    memory.record("Rotate the signing key with vault rotate", type="project", id="exact")
    clock.advance(days=900)
    memory.record("The key to the cupboard is at reception", type="project", id="vague")
    assert found(memory, "rotate signing key") == ["exact", "vague"]


def test_age_settles_a_tie(memory, clock):
    for id in "ba":
        memory.record("The build is slow", type="project", id=id)
        clock.advance(days=30)
    assert found(memory, "build") == ["a", "b"]


def test_ties_break_by_id(memory):
    load(memory, **dict.fromkeys("ebdca", "same"))
    assert (
        found(memory, "same", token_budget=3) == found(memory, None, token_budget=3) == list("abc")
    )


def test_rank_not_position_decides(memory):
    load(memory, **{f"n{n:03}": f"routine note {n}" for n in range(249)}, z="note on the outage")
    assert found(memory, "outage note", token_budget=5) == ["z"]


def test_what_did_not_fit_is_counted_and_named(memory):
    load(memory, **{f"n{n}": f"note {n}" for n in range(10)})
    result = memory.recall("note", token_budget=6)
    assert (len(result.records), result.left_out_count) == (3, 7)
    assert [(r.id, r.summary) for r in result.left_out][:2] == [("n3", "note 3"), ("n4", "note 4")]


def test_an_ample_budget_gets_every_match(memory):
    load(memory, **{f"n{n}": f"note {n}" for n in range(400)})
    assert len(found(memory, "note", token_budget=9999)) == 400
    assert len(found(memory, None, token_budget=9999)) == 400


def test_files_boost_but_never_make_a_query(memory):
    load(memory, a="Slow code in cart.py", b="Slow code in checkout.py", c="checkout.py is new")
    assert found(memory, "slow", files_touched=["src/checkout.py"]) == ["b", "a"]


def test_filters_combine_with_and(memory, clock):
    memory.record("note", type="user", tags=["a", "b"], id="old")
    clock.advance(days=1)
    for id, type, tags in (("both", "user", "ab"), ("one", "user", "a"), ("type", "project", "ab")):
        memory.record("note", type=type, tags=list(tags), id=id)
    for query in ("note", None):
        assert found(memory, query, types="user", tags=["a", "b"], since=clock.now) == ["both"]
        assert found(memory, query, until=clock.now) == ["old"]


def test_related_words_widen_a_question_but_not_a_keyword(memory):
    load(memory, a="We took the printer for a walk", b="We took the puppy for a walk", c="A puppy")
    assert found(memory, "who took the dog for a walk") == ["b", "a"]
    assert found(memory, "dog") == []


def test_a_date_favours_its_time_and_alone_recalls_it(memory, clock):
    memory.record("Deployed the cart", type="project", id="march")
    memory.record("Team lunch", type="project", id="lunch")
    clock.advance(days=60)
    memory.record("Deployed the cart", type="project", id="may")
    assert found(memory, "cart deploy") == ["may", "march"]
    assert found(memory, "cart deploy in March") == ["march", "may"]
    assert sorted(found(memory, "what happened in March?")) == ["lunch", "march"]


@pytest.mark.parametrize(("minutes_apart", "answer_is_found"), [(1, True), (90, False)])
def test_an_answer_is_found_through_its_burst(memory, clock, minutes_apart, answer_is_found):
    talk = ["The ferry is late", "The ferry has a new pier", "When does the ferry go?", "At nine"]
    lines = [*(f"filler {n}" for n in range(40)), *talk, *(f"padding {n}" for n in range(40))]
    step = timedelta(minutes=minutes_apart)
    memory.load(
        {"type": "project", "content": line, "created_at": clock.now - step * (99 - n)}
        for n, line in enumerate(lines)
    )
    assert ("at-nine" in found(memory, "ferry")) is answer_is_found


def test_a_score_explains_itself(memory):
    memory.record("Ana: the deploy is in [[runbook]]", type="project", id="hit")
    memory.record("Step one", type="project", id="runbook")
    hit, linked = memory.recall("ana deploys", explain=True).records
    assert (set(hit.score.terms), hit.relevance_score) == ({"ana", "deploy"}, 1)
    assert (linked.score.via, linked.relevance_score) == ("hit", pytest.approx(0.8))
    for s in (hit.score, linked.score):
        own = (s.text + s.vector + s.context + s.date) * s.label
        assert s.total == pytest.approx(max(own, s.link) * s.files * s.weight)
    assert memory.get("hit").relevance_score is memory.recall("ana").records[0].score is None


def test_strict_is_silent_on_a_chance_match(memory):
    filler = {f"n{n}": " ".join(f"w{n}x{i}" for i in range(40)) for n in range(60)}
    load(memory, key="Rotate the signing key with vault every spring", **filler)
    chance = "write a haiku about spring rain falling on a quiet mountain village"
    assert found(memory, chance) == ["key"]
    assert found(memory, chance, strict=True) == []
    assert found(memory, "how do I rotate the signing key?", strict=True) == ["key"]


@pytest.mark.parametrize(
    ("notes", "query"), [(3, "can you help me deploy this branch?"), (300, "the deploy checklist")]
)
def test_strict_answers_when_every_note_is_on_the_subject(memory, notes, query):
    load(memory, **{f"n{n}": f"Deploy checklist, item {n}" for n in range(notes)})
    assert found(memory, query, strict=True)


def test_a_limit_keeps_the_best_and_names_the_next(memory):
    load(memory, **{f"n{n}": f"note {n}" for n in range(10)})
    for query in ("note", None):
        result = memory.recall(query, limit=2)
        assert [record.id for record in result.records] == ["n0", "n1"]
        assert (result.left_out[0].id, result.left_out_count) == ("n2", 8)
    with pytest.raises(errors.InvalidArgument, match="limit"):
        memory.recall("note", limit=-1)
