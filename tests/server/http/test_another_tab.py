import shutil

import pytest

# A page may send a bodyless POST anywhere unasked. It just cannot read the answer.
PURGE = "url => fetch(`${url}/v1/purge`, {method: 'POST', mode: 'no-cors'}).catch(() => {})"
RECALL = """url => fetch(`${url}/v1/recall`, {
    method: 'POST', headers: {'Content-Type': 'application/json'}, body: '{}',
}).then(response => response.status, () => 'blocked')"""


def test_a_real_browser_lets_only_the_servers_own_page_in(serve):
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    api, elsewhere = serve(), serve()
    api.call("import_records", records=[{"type": "user", "content": "Tea", "archived": True}])

    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        for origin, recalled, left in ((elsewhere.url, "blocked", 1), (api.url, 200, 0)):
            page.goto(f"{origin}/healthz")
            assert page.evaluate(RECALL, api.url) == recalled
            page.evaluate(PURGE, api.url)
            assert api.call("get_status")["records"] == left
