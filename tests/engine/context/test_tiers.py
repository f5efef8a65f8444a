"""With `strict`, as the prompt hook asks: the text, a pointer, or silence."""

import pytest

PADDING = " ".join(f"detail{n}" for n in range(150))
POOLING = f"Pgbouncer runs in transaction pooling mode, so prepared statements break. {PADDING}"
LOG = "\n".join(
    f"2026-03-01 10:00:{n:02} INFO {word} step {n} of the mode check finished without a failure"
    for n, word in enumerate(["statement", "renderer", "webpack", "sidebar", "thumbnail", "font"])
)


@pytest.fixture
def said(memory, add):
    add(
        pooling=POOLING,
        testing=f"Run each test file before you fix an error, and check the build. {PADDING}",
        german="Die Rechnungen werden am Ende des Monats mit der Post verschickt.",
        **{f"other-{n}": f"Unrelated subject{n}. {PADDING}" for n in range(12)},
    )
    return lambda prompt, **more: memory.context(prompt, strict=True, **more)


def extents(result):
    return {note.id: note.shown for note in result.notes}


def test_a_strong_match_is_shown(said):
    assert POOLING in said("why do prepared statements break with pgbouncer?").text


def test_a_weaker_match_is_one_line_and_can_come_in_full_later(said):
    weak = "make a diagram of the servers, pgbouncer included"
    pointed = said(weak)
    assert extents(pointed) == {"pooling": "pointer"}
    assert "\n[pooling] Pgbouncer runs in transaction pooling mode" in pointed.text
    assert pointed.tokens < 45
    assert not said(weak, seen=pointed.marks)
    full = said("why do prepared statements break with pgbouncer?", seen=pointed.marks)
    assert extents(full) == {"pooling": "whole"}
    assert not said(weak, seen=full.marks)


@pytest.mark.parametrize(
    "prompt",
    [
        "fix the test in this file",
        "run the build and check for errors",
        "write a haiku about autumn",
        "kannst du mir die Funktion mit der Schleife erklären und das am Beispiel zeigen?",
        f"what does this mean?\n{LOG}",
        f"what does this mean?\n```\n{LOG.replace(':', '')}\n```",
    ],
)
def test_everyday_words_function_words_and_logs_bring_silence(said, prompt):
    assert said(prompt).text == ""


def test_a_question_beside_a_log_is_answered_as_if_it_stood_alone(said):
    question = "why do prepared statements break with pgbouncer?"
    for prompt in (f"{question}\n{LOG}", f"{LOG}\n{question}"):
        assert extents(said(prompt)) == {"pooling": "whole"}


def test_a_log_of_the_very_error_that_a_note_explains_points_to_it(said):
    log = "\n".join(["ERROR pgbouncer: prepared statement is gone in transaction pooling"] * 3)
    assert "pooling" in extents(said(f"help\n{log}"))


def test_a_short_note_is_shown_where_a_long_one_would_be_pointed_to(memory, add):
    add(pooling="Pgbouncer runs in transaction mode.", other="Lunch is at noon.")
    result = memory.context("make a diagram of the servers, pgbouncer included", strict=True)
    assert extents(result) == {"pooling": "whole"}


def test_what_was_only_said_needs_a_strong_match(memory, add):
    turn = "User: pgbouncer breaks prepared statements in transaction pooling mode."
    add(turn={"content": turn, "tags": ["conversation:c1"]}, other="Lunch is at noon.")
    assert not memory.context("make a diagram of the servers, pgbouncer included", strict=True)
    assert turn in memory.context("pgbouncer transaction pooling and statements", strict=True).text


def test_the_successor_of_a_strong_match_is_shown_in_its_place(memory, said):
    memory.record(
        "We connect straight to the database now.", type="project", id="new", supersedes="pooling"
    )
    result = said("why do prepared statements break with pgbouncer?")
    assert extents(result) == {"new": "whole"}


def test_a_word_related_to_everyday_ones_tells_no_more_than_they_do(memory, add):
    add(mocks="Never mock the database: a mock hid a dropped index, and no test saw it.")
    assert not memory.context("fix the test in this file", strict=True)
