import pytest


def judged(memory, old, new):
    memory.record(old, type="project", id="old")
    memory.record("The team lunch is on Fridays at the canteen.", type="project")
    similar = memory.similar(new, type="project")
    return [r.id for r in similar.duplicates], [r.id for r in similar.may_supersede]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pin the parser to 1.2.3", "Pin the parser to 1.3.2"),
        ("Run the migrations before the deploy", "Run the deploy before the migrations"),
        ("Copy from staging to production", "Copy to staging from production"),
        ("Write the driver in C++", "Write the driver in C#"),
        ("Alert when load > 5", "Alert when load < 5"),
        ("Releases must be signed", "Releases might be signed"),
        ("Deploy with the cache", "Deploy without the cache"),
        ("Call curl with -v", "Call curl with -V"),
        ("The fallback is plan A", "The fallback is plan"),
        ("Ignore the .env folder", "Ignore the env folder"),
        ("Skip it when !ready", "Skip it when ready"),
        ("The fee is $5", "The fee is €5"),
        ("Use tabs in the Go code", "Use tabs in the Go code only"),
        ("先测试再部署", "先部署再测试"),
        ("Crash reports go to Bugsnag", "We replaced Bugsnag with Sentry last week"),
    ],
)
def test_other_meaning_is_offered_and_is_no_repeat(memory, old, new):
    assert judged(memory, old, new) == ([], ["old"])


@pytest.mark.parametrize(
    "new", ["pin parser to 1.2.3", "Please pin the `parser`\n to 1.2.3!", "PIN THE PARSER TO 1.2.3"]
)
def test_a_true_repeat_is_a_duplicate(memory, new):
    assert judged(memory, "Pin the parser to 1.2.3.", new) == (["old"], [])


def test_a_word_in_passing_offers_nothing(memory):
    assert judged(memory, "Pin the parser", "Deploys need two approvals from the team") == ([], [])


def test_at_most_three_are_offered_and_none_that_is_superseded(memory):
    ids = [memory.record(f"The quota is {n} jobs", type="project").id for n in range(5)]
    memory.adjust(ids[0], superseded_by=ids[1])
    offer = memory.record("The quota is 9 jobs", type="project", suggest=True)
    assert offer.may_supersede == tuple(ids[1:4])
