import pytest

from memory_protocol import Memory, errors


def ids(said, shown="whole"):
    return [note.id for note in said.notes if note.shown == shown]


def test_nothing_to_say_is_no_text(memory, add):
    assert (str(memory.context()), bool(memory.context())) == ("", False)
    add(a="Kiwi is a fruit.")
    assert str(memory.context("haiku")) == ""
    tiny = memory.context("kiwi", token_budget=5)
    assert (tiny.text, tiny.left_out_count) == ("", 1)


def test_it_says_what_it_holds_and_what_it_left_out(memory, add):
    add(**{f"k{n}": f"Kiwi fact number {n} is a short one." for n in range(60)})
    said = memory.context("kiwi", token_budget=300)
    assert ids(said) == [r.id for r in memory.recall("kiwi").records][: len(ids(said))]
    assert len(ids(said)) >= 18
    assert said.left_out_count == 60 - len(ids(said))


def test_it_changes_nothing(memory, add):
    add(a="Kiwi is a fruit.")
    before = list(memory.export())
    assert memory.context("kiwi")
    assert list(memory.export()) == before


def test_it_takes_the_filters_of_recall(memory, add):
    add(a={"content": "Kiwi one.", "tags": ["x"]}, b={"content": "Kiwi two.", "type": "user"})
    assert ids(memory.context("kiwi", tags="x")) == ["a"]
    assert ids(memory.context(types="user")) == ["b"]
    assert len(memory.context("kiwi", limit=1).notes) == 1
    with pytest.raises(errors.InvalidArgument, match="token_budget must be a whole number"):
        memory.context(token_budget=-1)


def test_a_superseded_note_gives_way_except_in_a_question_about_the_past(memory, add):
    add(old="We deploy with Jenkins.")
    memory.record("Releases go through Argo.", type="project", id="new", supersedes="old")
    assert ids(memory.context("jenkins")) == ids(memory.context()) == ["new"]
    past = memory.context("what did we deploy with before?")
    assert ids(past) == ["new", "old"]
    assert "[old 2026-03-01, superseded by new] We deploy" in past.text


def test_a_note_that_seems_to_be_changed_says_so(memory, add):
    later = {"content": "The return window is now 14 days.", "created_at": "2026-06-01T00:00:00Z"}
    add(old="The return window is 30 days from delivery.", new=later)
    text = memory.context("how long is the return window from delivery?").text
    assert "[old 2026-03-01, maybe changed by new] The return" in text
    assert "[new 2026-06-01] The return window is now 14 days." in text


def test_a_match_that_is_only_in_the_archive_is_named(memory, add):
    add(a={"content": "Kiwi is a fruit.", "archived": True})
    assert "\n[a, archived] Kiwi is a fruit.\n" in memory.context("kiwi").text


def test_what_was_seen_comes_again_only_if_it_changed(memory, add):
    add(a="Kiwi is a fruit.", b="Kiwi is a bird.")
    seen = memory.context("kiwi").marks
    assert not memory.context("kiwi", seen=seen)
    assert not memory.context(seen=seen)
    memory.update("b", "Kiwi is a bird that cannot fly.")
    assert ids(memory.context("kiwi", seen=seen)) == ["b"]


def test_the_frame_starves_no_type_of_its_share(memory):
    for number in range(60):
        memory.record(f"Rule {number}", type="feedback", importance=1)
        memory.record(f"Link {number}", type="reference", importance=0.2)
    shown = [id[:4] for id in ids(memory.context(token_budget=500))]
    assert min(shown.count("rule"), shown.count("link")) >= 20


@pytest.mark.parametrize(
    "count", [len, lambda text: len(text.split()), lambda text: len(text) ** 2 // 2000 + 1]
)
def test_a_hosts_own_counter_holds_the_budget(count):
    with Memory.open("memory:", count_tokens=count) as memory:
        memory.load({"content": f"Kiwi fact {n}.", "type": "user"} for n in range(200))
        memory.record("Kiwi pie is good.\n\n" * 400, type="user")
        said = memory.context("kiwi", token_budget=400)
    assert 200 < said.tokens == count(said.text) <= 400


def test_a_small_start_shows_the_note_that_fits(memory):
    memory.record("A long rule. " * 26, type="feedback", id="long", importance=1)
    memory.record("Prefers short answers. " * 4, type="user", id="short", importance=0.5)
    assert ids(memory.context(token_budget=110)) == ["short"]
