"""The page does once what was asked once, and what it says and offers is true."""

import re

import pytest

from memory_protocol import Memory, model
from memory_protocol._server.access import Tokens
from memory_protocol.grpc import Server

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize("second", [{"click_count": 2}, {}], ids=["double click", "two clicks"])
def test_a_second_click_does_not_approve_the_next_item(visit, memory, second):
    for id in "ab":
        Memory(memory.provider, memory.caller, review=True).record(id, type="project", id=id)
    page = visit("inbox")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
    box = page.get_by_role("button", name="Approve").first.bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(page.locator("article")).to_have_count(1)
    assert page.get_by_role("button", name="Approve").bounding_box() == box
    if second:
        page.clock.run_for(1000)
    page.mouse.down(**second)
    page.mouse.up(**second)
    assert page.locator("[aria-disabled]").count() == 0
    assert [record.id for record in memory.list(status="pending")] == ["b"]
    page.clock.resume()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_every_dangling_link_is_listed_beside_a_large_graph(visit, memory):
    hubs = " ".join(f"[[n{n}]]" for n in range(20))
    memory.load({"id": f"n{n}", "type": "user", "content": hubs} for n in range(250))
    memory.load({"id": f"z{n}", "type": "user", "content": f"[[lost-{n}]]"} for n in range(17))
    page = visit("links")
    expect(page.get_by_label("Dangling links").locator("a.dangling")).to_have_count(18)
    expect(page.get_by_text("18 dangling")).to_be_visible()


@pytest.mark.parametrize("role", ["read", "write", "review"])
class TestWithAToken:
    @pytest.fixture
    def served(self, memory, role):
        token = Tokens(memory.provider.store).create("default", role)[1]
        with (
            Server(memory.provider, ":0") as server,
            Memory.open(f"{server.url}?token={token}", project="shop") as remote,
        ):
            yield remote

    def test_only_what_it_may_do_is_offered(self, visit, memory, role):
        def offered(view):
            page = visit(view)
            names = page.locator("main button:visible, .button:visible").all_inner_texts()
            return set(names), page

        Memory(memory.provider, memory.caller, review=True).record("Held", type="project")
        assert ("Approve" in offered("inbox")[0]) == (role == "review")
        assert ("Mend link" in offered("tidy")[0]) == (role != "read")
        names, page = offered("record?id=deploy")
        if role == "read":
            assert not names
            return
        page.get_by_role("button", name="Delete").click()
        expect(page.locator("#notice")).to_contain_text("Deleted")
        expect(page.get_by_label("Recently deleted")).to_be_visible()
        undos = page.get_by_role("button", name=re.compile("Undo|Restore"))
        expect(undos).to_have_count(2 if role == "review" else 0)


def test_another_projects_records_are_announced_and_can_be_reached(visit, memory):
    Memory(memory.provider, model.Caller(project="/work/blog")).record("Draft", type="project")
    page = visit("records")
    expect(page.get_by_text("Other projects and sessions have 1 record")).to_be_visible()
    page.get_by_role("link", name="Show other projects").click()
    page.get_by_role("button", name="Show /work/blog").click()
    expect(page.locator(".choices > li")).to_have_text([re.compile("Draft")])
    page.reload()
    expect(page.locator("#where")).to_have_text("/work/blog")


def test_saved_is_gone_once_more_is_typed(visit):
    page = visit("edit?id=deploy")
    page.locator("textarea").fill("Mine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_contain_text("Saved.")
    page.get_by_role("link", name="Edit").click()
    page.locator("textarea").press("x")
    expect(page.locator("#notice")).to_be_empty()


def test_blank_text_is_refused_and_a_secret_is_pointed_out(visit, memory):
    page = visit("edit?id=deploy")
    page.locator("textarea").fill(" \n ")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("empty")
    assert "Monday" in memory.get("deploy").content
    page.locator("textarea").fill("Log in with ghp_" + "a1B2" * 9)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_contain_text("looks like a GitHub")


def test_a_count_that_may_be_short_says_so(visit, memory):
    expect(visit("search?q=deploy&budget=50").locator(".spending")).to_contain_text(", 1 left out")
    memory.load({"id": f"n{n}", "type": "user", "content": f"Deploy {n}"} for n in range(400))
    page = visit("search?q=deploy&budget=51")
    expect(page.locator(".spending")).to_contain_text(re.compile(r"at least \d+ left out"))
    expect(page.get_by_label("Left out")).to_contain_text("And at least")


def test_reasons_show_the_words_as_typed(visit, memory):
    memory.record("Our retry policies for queries in München", type="user")
    page = visit("search?q=Retry+policy,+query+münchen?")
    expect(page.locator(".hits > li").first.locator("mark")).to_have_text(
        ["Retry", "policy", "query", "münchen"]
    )
