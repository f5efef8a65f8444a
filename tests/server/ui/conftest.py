import shutil
from contextlib import ExitStack

import pytest

from memory_protocol import Memory

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("starlette")
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    api.expect.set_options(timeout=20_000)
    with (
        api.sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=FLAGS) as launched,
    ):
        yield launched


@pytest.fixture
def memory(clock):
    with Memory.open("memory:", project="shop", clock=clock, semantic=False) as opened:
        opened.record(
            "Deploy on Monday, after [[smoke]] and [[nowhere]].",
            type="project",
            id="deploy",
            title="How to deploy",
        )
        opened.record("Run smoke tests before a deploy. " * 20, type="feedback", id="smoke")
        yield opened


@pytest.fixture
def expected_errors():
    """Parts of the console errors that a test provokes. Any other fails it."""
    return []


@pytest.fixture
def served(memory):
    """What the page is started for."""
    return memory


@pytest.fixture
def visit(browser, served, expected_errors):
    from memory_protocol._server.ui import PageServer

    errors, urls = [], []
    with ExitStack() as stack:
        server = stack.enter_context(PageServer(served))
        page = stack.enter_context(browser.new_context()).new_page()
        page.on("console", lambda said: said.type == "error" and errors.append(said.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())

        def open_view(view):
            page.evaluate("document.querySelector('main')?.replaceChildren()")
            page.goto(f"{server.url}/#/{view}")
            page.locator("h1").wait_for()
            page.locator("[aria-busy]").first.wait_for(state="detached")
            return page

        yield open_view
    assert [text for text in errors if not any(part in text for part in expected_errors)] == []
    assert [url for url in urls if not url.startswith(f"http://{server.address}/")] == []
