from itertools import combinations
from urllib.parse import quote

import pytest

from memory_protocol import Memory
from memory_protocol.model import ImportRequest, MemoryRecord, from_json

expect = pytest.importorskip("playwright.sync_api").expect

VIEWS = ["search", "records", "record?id=deploy", "edit?id=deploy", "inbox", "links", "timeline"]
VIEWS += ["tidy", "context?q=smoke"]
HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;#?%"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.press("Enter")


def told(page, text):
    expect(page.locator("#notice")).to_contain_text(text)


def reviewed(memory):
    return Memory(memory.provider, memory.caller, review=True)


def test_search_shows_the_spending_the_reasons_and_what_was_left_out(visit, memory):
    page, tokens = visit("search?q=deploying&budget=50"), memory.get("deploy").tokens
    expect(page.locator(".spending")).to_contain_text(f"{tokens} of 50 tokens")
    expect(page.get_by_label("Why it was chosen")).to_contain_text("matches deploying")
    expect(page.get_by_label("Left out")).to_contain_text("smoke")
    whole, part = (page.locator(each).bounding_box()["width"] for each in (".bar", ".bar span"))
    assert part / whole == pytest.approx(tokens / 50, abs=0.01)


def test_search_shows_the_very_text_that_a_model_is_given(visit, memory):
    given = visit("search?q=deploying&budget=300").get_by_label("What a model is given")
    given.locator("summary").click()
    assert given.locator("pre").inner_text() == memory.context("deploying", token_budget=300).text


def test_a_slow_answer_never_replaces_a_newer_one(visit):
    page, held = visit("search?q=monday"), []
    page.route("**/v1/recall", lambda route: held.append(route), times=1)
    page.get_by_label("Query").fill("smoke")
    while not held:
        page.wait_for_timeout(20)
    page.get_by_label("Query").fill("zebra")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    held[0].continue_()
    page.wait_for_timeout(300)
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_a_failure_is_shown_and_can_be_retried(visit, expected_errors):
    expected_errors.append("ERR_FAILED")
    page = visit("search")
    page.route("**/v1/list_records", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Records").click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    press(page, "Try again")
    expect(page.get_by_text("How to deploy")).to_be_visible()


def test_a_record_is_written_by_keyboard_alone(visit, memory):
    page = visit("records")
    page.keyboard.press("Shift+Tab")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.get_by_label("Title")).to_be_focused()
    page.keyboard.type("Tea")
    page.keyboard.press("Tab")
    page.keyboard.type("Green")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", name="Tea")).to_be_focused()
    assert memory.get("tea").content == "Green"


def test_a_conflict_keeps_the_typed_text_and_the_other_title(visit, memory, expected_errors):
    expected_errors.append("409")
    page = visit("edit?id=deploy")
    page.locator("textarea").fill("Mine")
    memory.update("deploy", "Theirs", title="Their title")
    page.reload()
    with page.expect_response("**/v1/update_record") as answer:
        press(page, "Save")
    assert answer.value.status == 409
    expect(page.get_by_label("Saved meanwhile")).to_contain_text("Theirs")
    expect(page.locator("textarea")).to_have_value("Mine")
    press(page, "Save mine over it")
    told(page, "Saved")
    assert (memory.get("deploy").title, memory.get("deploy").content) == ("Their title", "Mine")
    press(page, "Undo")
    told(page, "Undone")
    assert memory.get("deploy").content == "Theirs"


def test_text_outlives_the_deletion_of_its_record(visit, memory, expected_errors):
    expected_errors.append("404")
    page = visit("edit?id=deploy")
    page.locator("textarea").fill("Mine")
    memory.delete("deploy")
    press(page, "Save")
    press(page, "Save as a new record")
    told(page, "Saved")
    assert memory.get("deploy").content == "Mine"


def test_curve_pin_archive_delete_and_undo(visit, memory, clock):
    clock.advance(days=memory.explain("deploy").half_life_days)
    page = visit("record?id=deploy")
    expect(page.get_by_role("img", name="Salience is 50% now")).to_be_visible()
    press(page, "Archive")
    expect(page.get_by_role("button", name="Unarchive")).to_be_focused()
    assert memory.get("deploy").archived
    press(page, "Pin")
    expect(page.get_by_role("img", name="Salience is 100% now")).to_be_visible()
    press(page, "Delete")
    expect(page.get_by_label("Recently deleted")).to_contain_text("deploy")
    assert [record.id for record in memory.list()] == ["smoke"]
    press(page, "Undo")
    expect(page.locator("h1")).to_have_text("How to deploy")


def test_the_inbox_decides_only_on_text_that_was_shown(visit, memory):
    original = memory.get("deploy").content
    reviewed(memory).update("deploy", original.replace("Monday", "Friday"))
    reviewed(memory).record("Skip the tests", type="project", id="skip")
    page = visit("inbox")
    expect(page.locator("del, ins")).to_have_text(["Monday", "Friday"])
    reviewed(memory).update("deploy", original.replace("Monday", "Sunday"))
    press(page, "Approve")
    expect(page.locator("ins")).to_have_text("Sunday")
    assert memory.get("deploy").content == original
    press(page, "Approve")
    expect(page.locator("article")).to_have_count(1)
    assert "Sunday" in memory.get("deploy").content
    press(page, "Reject")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert "skip" not in [record.id for record in memory.list()]


def test_the_graph_marks_dangling_links_and_is_bounded(visit, memory):
    page = visit("links?id=deploy")
    expect(page.locator(".node.dangling text")).to_have_text("nowhere")
    expect(page.get_by_role("link", name="nowhere (missing)")).to_be_visible()
    for n in range(130):
        memory.record(f"[[a-rather-long-name-{n // 3}]]", type="user", id=f"a-rather-long-name-{n}")
    expect(visit("links").get_by_text("100 of 133 names")).to_be_visible()
    boxes = page.locator(".node").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 100
    for a, b in combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) > a["width"] or abs(a["y"] - b["y"]) > a["height"]


def test_hostile_text_stays_text_in_every_view_at_phone_width(visit, memory):
    text = f"deploy {HOSTILE} [[smoke]] [[<img src=x>]] `<img>` {'w' * 300}"
    fields = {"type": "project", "title": HOSTILE, "summary": HOSTILE, "tags": [HOSTILE]}
    record = from_json(MemoryRecord, {"id": HOSTILE, "content": text, "scope": "global", **fields})
    memory.provider.import_records(ImportRequest(records=(record,)))
    memory.record(text, **fields)
    reviewed(memory).update(HOSTILE, text + HOSTILE)
    page = visit("nowhere")
    page.set_viewport_size({"width": 360, "height": 700})
    for view in VIEWS:
        visit(view.replace("deploy", quote(HOSTILE)))
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert page.locator("main img").count() == 0, view
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_the_browser_refuses_markup_made_from_a_string(visit, expected_errors):
    expected_errors.append("TrustedHTML")
    with pytest.raises(Exception, match="TrustedHTML"):
        visit("search").evaluate("document.body.innerHTML = '<b>'")


def luminance(colour):
    channels = (byte / 255 for byte in bytes.fromhex(colour[1:]))
    r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * r + 0.7152 * g + 0.0722 * b


@pytest.mark.parametrize(("system", "other"), [("light", "dark"), ("dark", "light")])
def test_each_theme_has_contrast_and_the_toggle_is_remembered(visit, system, other):
    page = visit("search")
    page.emulate_media(color_scheme=system)
    expect(page.locator("html")).to_have_attribute("data-theme", system)
    read = "name => getComputedStyle(document.body).getPropertyValue('--' + name)"
    grounds = [luminance(page.evaluate(read, name)) for name in ("page", "card", "wash")]
    for name in ("ink", "quiet", "accent", "danger", "user", "feedback", "reference"):
        ink = luminance(page.evaluate(read, name))
        assert min((max(ink, g) + 0.05) / (min(ink, g) + 0.05) for g in grounds) >= 4.5, name
    press(page, "Dark theme")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", other)
