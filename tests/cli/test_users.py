"""An operator's commands for an application's users."""


def test_a_user_is_listed_exported_and_erased(memp):
    memp("record", "Likes tea.", "--type=user", "--user=Ana Lima")
    assert memp("user", "list") == "Ana Lima\n"
    assert "Likes tea." in memp("export", "--user=Ana Lima")
    assert memp.json("user", "erase", "Ana Lima", "--yes") == {"count": 1}
    assert not memp("user", "list")


def test_a_tenants_backup_and_purge_say_that_they_leave_users_out(memp):
    memp("record", "Shared.", "--type=user")
    assert not memp.run("export").stderr
    memp("record", "Likes tea.", "--type=user", "--user=ana")
    assert "--user NAME" in memp.run("export").stderr
    assert "--user NAME" in memp.run("purge", "--dry-run").stderr
