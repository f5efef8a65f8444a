def test_failures_of_one_thing_make_a_lesson_even_with_no_other_word_in_common(memory, clock):
    for text in (
        "Deploy to staging failed: missing DATABASE_URL env var",
        "Production deployment failed because the STRIPE_KEY environment variable was missing",
        "Friday's deploy crashed, an env var was not set",
    ):
        memory.record(text, type="project", sector="episodic")
        clock.advance(days=10)
        memory.sleep()
    assert [len(record.sources) for record in memory.list() if record.sources] == [3]
