"""Sorting, filtering and choosing records; findings; context; mounts."""

import pytest

from memory_protocol import Memory

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.full


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.press("Enter")


def names(page):
    return page.locator(".choices strong")


@pytest.fixture
def many(memory):
    memory.load(
        {
            "id": f"n{n:02}",
            "type": "user",
            "content": f"Note {n} " + "on tea " * n,
            "pinned": n == 7,
        }
        for n in range(60)
    )
    return memory


def test_sorting_and_filters_cover_every_record_and_outlive_a_reload(visit, many):
    page = visit("records?type=user")
    page.get_by_label("Sort by").select_option("largest")
    expect(names(page).first).to_have_text("n59")
    press(page, "Show more")
    expect(names(page)).to_have_count(60)
    page.get_by_label("Containing").fill("NOTE 7")
    expect(names(page)).to_have_text(["n57", "n47", "n37", "n27", "n17", "n07"])
    page.get_by_label("State").select_option("pinned")
    page.reload()
    expect(names(page)).to_have_text(["n07"])


@pytest.mark.parametrize("action", ["Delete", "Archive"])
def test_one_undo_takes_back_a_whole_batch(visit, many, action):
    def in_force():
        return [record.id for record in many.list() if not record.archived]

    before, page = in_force(), visit("records?type=user")
    page.get_by_label("Select all 60").press("Space")
    press(page, action)
    expect(page.locator("#notice")).to_contain_text("60 records")
    assert in_force() == ["deploy", "smoke"]
    many.update("deploy", "Changed by someone else")
    press(page, "Undo")
    expect(page.locator("#notice")).to_contain_text("Undone")
    assert in_force() == before
    assert many.get("deploy").content == "Changed by someone else"


def test_shift_chooses_a_range_and_a_failure_stops_no_other(visit, many):
    page = visit("records?type=user")
    page.get_by_label("Select n01").click()
    page.get_by_label("Select n04").click(modifiers=["Shift"])
    many.delete("n02")
    press(page, "Pin")
    expect(page.locator("#notice")).to_contain_text("Pinned 3 records. 1 failed")
    assert [record.id for record in many.list() if record.pinned] == ["n01", "n03", "n04", "n07"]


def test_tidy_mends_one_finding_or_many(visit, memory):
    memory.load({"id": id, "type": "user", "content": "Drinks green tea."} for id in "abc")
    for record in memory.list():
        memory.adjust(record.id, pinned=True)  # So that none is long unused by today's date.
    page = visit("tidy")
    press(page, "Mend link")
    expect(page.get_by_text("2 findings")).to_be_visible()
    assert memory.get("deploy").content.endswith("[[smoke]] and nowhere.")
    page.get_by_text("Compare").first.press("Enter")
    expect(page.get_by_label("The other")).to_contain_text("green tea")
    page.get_by_label("Select all 2").check()
    press(page, "Mend selected")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert sum(record.archived for record in memory.list()) == 2
    press(page, "Undo")
    expect(page.get_by_text("2 findings")).to_be_visible()


def test_context_is_exactly_what_a_prompt_gets(visit, memory):
    shown = visit("context?q=deploy&budget=400").get_by_label("The text").text_content()
    assert "Monday" in shown
    assert shown == str(memory.context("deploy", token_budget=400))


def test_each_earlier_version_is_shown_beside_the_next(visit, memory, clock):
    writer = Memory(memory.provider, memory.caller, undoable=True)
    for city in ("Oslo", "Bergen", "Tromsø"):
        clock.advance(days=1)
        writer.put("city", f"Lives in {city}.", type="user")
    versions = visit("record?id=city").get_by_label("Earlier versions")
    expect(versions.locator("summary")).to_have_count(2)
    versions.locator("summary").last.press("Enter")
    expect(versions.locator("del, ins")).to_have_text(["Oslo", "Bergen"])


class TestWithMounts:
    @pytest.fixture
    def served(self, memp_home, tmp_path):
        (tmp_path / "wiki").mkdir()
        (tmp_path / "wiki" / "oncall.md").write_text("Page the payments team first.")
        (memp_home / "config.toml").write_text(f"[mounts]\nwiki = '{tmp_path / 'wiki'}'\n")
        with Memory.open(project="shop") as mounted:
            mounted.record("Likes tea", type="user")
            yield mounted

    def test_each_mount_is_named_and_leads_to_its_records(self, visit):
        page = visit("stores")
        page.get_by_label("Mounts").get_by_role("link", name="wiki").click()
        expect(names(page)).to_have_text(["oncall"])
        expect(page.locator(".badge.mount")).to_have_text("wiki")
