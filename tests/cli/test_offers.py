def test_record_names_what_it_may_replace_or_repeats(memp):
    memp.add("old", "Pin the parser to 1.2.3")
    changed = memp.run("record", "Pin the parser to 1.3.2", "--type", "project", "--id", "new")
    assert (changed.stdout, "memp supersede old new" in changed.stderr) == ("new\n", True)
    assert "repeats" not in changed.stderr
    assert "repeats new" in memp.run("record", "pin parser to 1.3.2", "--type", "project").stderr


def test_recall_takes_a_limit_and_points_to_the_archive(memp):
    memp.add("a", "Ferry at nine")
    memp.add("b", "Ferry at ten")
    assert "Raise --limit" in memp.run("recall", "ferry", "--limit", "1").stderr
    memp("archive", "a")
    assert "archived: a." in memp.run("recall", "nine").stderr
