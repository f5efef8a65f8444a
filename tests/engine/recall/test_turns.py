import pytest


def load(memory, clock, lines, **fields):
    for line in lines:
        memory.record(line, type="project", **fields)
        clock.advance(seconds=20)


def scores(memory, query):
    return {r.content: r.score for r in memory.recall(query, explain=True).records}


def test_a_named_speaker_is_favoured_and_a_question_is_not(memory, clock):
    load(memory, clock, ["Ana: the ferry left", "Bo: the ferry left?", "Ana: yes", "Bo: oh dear"])
    found = scores(memory, "ferry, says Ana")
    assert found["Ana: the ferry left"].label > found["Bo: the ferry left?"].label == 1
    found = scores(memory, "ferry")
    assert found["Bo: the ferry left?"].text < found["Ana: the ferry left"].text


@pytest.mark.parametrize(
    "lines",
    [
        ["Error: disk full", "Fix: prune images", "Error: slow webhook", "Fix: add a queue"],
        ["Webhook: retried twice", "Webhook: signed", "Webhook: logged", "Billing: monthly"],
        ["Webhook: retried twice", "Billing: monthly", "Search: fuzzy", "Mail: queued"],
    ],
)
def test_the_labels_of_notes_are_not_speakers(memory, clock, lines):
    load(memory, clock, lines)
    assert {score.label for score in scores(memory, "the webhook error").values()} == {1}


def test_a_note_loses_nothing_by_asking(memory, clock):
    load(memory, clock, ["Why queues? Retries.", "Why queues: retries."])
    assert {score.text for score in scores(memory, "queues").values()} == {1}


def test_turns_never_crowd_out_a_note(memory, clock):
    note = "Allergic to peanuts, which rules out satay and most of the dessert menu with tea."
    memory.record(note, type="project", id="note")
    clock.advance(days=400)
    turn = {"type": "project", "tags": ["conversation:c1"]}
    memory.load(turn | {"content": f"User: peanuts {n}"} for n in range(150))
    first, second = memory.recall("peanuts", token_budget=40).records[:2]
    assert (first.id, second.tags) == ("note", ("conversation:c1",))
    assert [record.id for record in memory.recall().records] == ["note"]
