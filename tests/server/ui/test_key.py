"""Only the browser that opened the launch address gets data."""

import os
import subprocess

import pytest

httpx = pytest.importorskip("httpx")
expect = pytest.importorskip("playwright.sync_api").expect
PageServer = pytest.importorskip("memory_protocol._server.ui").PageServer


@pytest.fixture
def server(memory):
    with PageServer(memory) as started:
        yield started


def test_no_route_answers_without_the_secret(server):
    with httpx.Client(base_url=f"http://{server.address}", trust_env=False) as client:
        for prefix in ("", "/none", f"/{'0' * 48}", "/é", "/app.js/.."):
            assert client.post(f"{prefix}/v1/list_records").status_code == 401
            for path in ("context.json", "api/v1/memory/deploy", "metrics"):
                assert client.get(f"{prefix}/{path}").status_code == 401
        assert "Monday" in client.post(f"{server.url}/v1/list_records").text


def test_plain_addresses_work_in_that_browser_alone(server, browser):
    plain = f"http://{server.address}/#/record?id=deploy"
    with browser.new_context() as mine, browser.new_context() as other:
        first = mine.new_page()
        first.goto(server.one_time_url)
        expect(first.locator("main")).to_contain_text("How to deploy")
        assert first.url == f"http://{server.address}/"
        assert mine.cookies() == []
        for context, shown in ((mine, "Monday"), (other, "address that memp ui printed")):
            page = context.new_page()
            page.goto(plain)
            expect(page.locator("main")).to_contain_text(shown)


def test_the_address_on_a_command_line_works_once(server):
    url = server.one_time_url
    assert [httpx.get(url, trust_env=False).status_code for _ in range(2)] == [303, 401]


@pytest.mark.skipif(
    not os.path.exists("/proc/net/tcp") or os.getuid(), reason="needs root on Linux"
)
def test_another_user_cannot_spend_that_address(server):
    curl = ["curl", "-qs", "--noproxy", "*", "-w", "%{http_code}", server.one_time_url]
    assert subprocess.run(curl, user="nobody", capture_output=True).stdout.endswith(b"401")
    assert httpx.get(server.one_time_url, trust_env=False).status_code == 303
