import runpy
from pathlib import Path

import pytest

TestClient = pytest.importorskip("fastapi.testclient").TestClient
APP = Path(__file__).parents[2] / "examples/assistant/app.py"


def test_from_the_first_message_to_delete_my_account(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMP_STORE", f"sqlite:{tmp_path / 'assistant.db'}")
    with TestClient(runpy.run_path(str(APP))["app"]) as client:

        def send(user, method, path, text=None):
            response = client.request(method, path, headers={"X-User": user}, json={"text": text})
            return response.raise_for_status().json()

        def reply(user, conversation, text):
            return send(user, "POST", f"/chat/{conversation}", text)["reply"]

        assert reply("ann", "monday", "My parrot is called Zanzibar.") == "Noted."
        assert reply("bob", "monday", "What is my parrot called?") == "Noted."
        assert "Zanzibar" in reply("ann", "friday", "What is my parrot called?")
        for city in ("Rome", "Oslo"):
            send("ann", "PUT", "/profile/city", f"Lives in {city}.")
        assert "Oslo" in reply("ann", "friday", "Where do I live?")
        assert "Zanzibar" in str(send("ann", "GET", "/account"))

        assert send("ann", "DELETE", "/account") == {"erased": 7}
        assert send("ann", "GET", "/account") == []
        assert "parrot" in str(send("bob", "GET", "/account"))
        assert not any(b"Zanzibar" in path.read_bytes() for path in tmp_path.glob("assistant.db*"))
        assert client.get("/account", headers={"X-User": ""}).status_code == 422


def test_the_guides_python_checks_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = (APP.parents[2] / "docs/guides/applications.md").read_text("utf-8")
    exec(guide.partition("```python\n")[2].partition("```")[0], {})
