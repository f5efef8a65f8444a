import pytest

OTHERS = ["Invoices go out monthly.", "The office plants need water.", "Lunch is at noon."]


@pytest.fixture
def write(memory, clock):
    def write(**texts):
        for id, text in texts.items():
            memory.record(text, type="project", id=id)
            clock.advance(days=9)

    write(**{f"other{n}": text for n, text in enumerate(OTHERS)})
    return write


def ranked(memory, query, **options):
    records = memory.recall(query, explain=True, **options).records
    return [(record.id, record.score.changed_by) for record in records]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        (
            "Builds are kept for 14 days.",
            "To save disk on the runners, builds are kept for 5 days and then wiped.",
            "how long are builds kept?",
        ),
        (
            "Mara is the release captain.",
            "Since the reshuffle of the teams the release captain is now Ivo.",
            "who is the release captain?",
        ),
        ("I love hiking.", "After that wet weekend away I hate hiking.", "do I like hiking?"),
    ],
)
def test_a_later_value_goes_first_and_the_earlier_stays(memory, write, old, new, query, strict):
    write(old=old, new=new)
    assert ranked(memory, query, strict=strict) == [("new", ""), ("old", "new")]


def test_a_change_in_none_of_the_querys_words_is_shown_with_the_match(memory, write):
    write(old="Crash reports are collected in Bugsnag.", new="We replaced Bugsnag with Sentry.")
    assert ranked(memory, "where are crash reports collected?") == [("old", "new"), ("new", "")]


@pytest.mark.parametrize(
    "later",
    [
        "The staging cluster now has 2 nodes, unlike production.",
        "Ops asked whether the production cluster could have 9 nodes instead.",
        "The production cluster no longer mails us when its nodes restart overnight.",
    ],
)
def test_a_look_alike_changes_nothing(memory, write, later):
    write(fact="The production cluster has 6 nodes.", later=later)
    assert ranked(memory, "how many nodes has the production cluster?")[0] == ("fact", "")


@pytest.mark.parametrize(
    "query", ["how long were builds kept?", "builds kept originally", "builds kept before the move"]
)
def test_a_question_about_the_past_is_left_alone(memory, write, query):
    write(old="Builds are kept for 14 days.", new="To save disk, builds are now kept for 5 days.")
    assert ranked(memory, query) == [("old", ""), ("new", "")]


def test_a_guess_keeps_to_the_filters(memory, write, clock):
    write(old="Crash reports are collected in Bugsnag.")
    until = clock.now
    write(new="We replaced Bugsnag with Sentry.")
    assert ranked(memory, "where are crash reports collected?", until=until) == [("old", "")]
