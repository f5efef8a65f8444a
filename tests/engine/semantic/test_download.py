import hashlib
import subprocess
import sys
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memory_protocol._engine.semantic import download
from memory_protocol._engine.semantic.download import ModelFile, fetch_model, model_folder
from memory_protocol.errors import FailedPrecondition, InvalidArgument, SourceUnavailable

hub_constants = pytest.importorskip("huggingface_hub.constants", reason="needs the semantic extra")

NETWORK = "onnx/model_quantized.onnx"
CONTENT = {"tokenizer.json": b'{"vocab": []}', NETWORK: bytes(range(256)) * 3000}
PREFIX = f"/{download.REPOSITORY}/resolve/{download.REVISION}/"


class HubHandler(BaseHTTPRequestHandler):
    """Describes a file on HEAD and sends it on GET, as the real hub does."""

    def do_HEAD(self):
        self.server.logins.add(self.headers["Authorization"])
        if (body := self.server.files.get(self.path.removeprefix(PREFIX))) is None:
            self.send_error(404)
            return None
        self.send_response(200)
        self.send_header("X-Repo-Commit", download.REVISION)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        if body := self.do_HEAD():
            self.server.requested.append(self.path.removeprefix(PREFIX))
            self.wfile.write(body[: self.server.cuts.pop() if self.server.cuts else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """A local hub with two small files, pinned in place of the real ones."""
    for constant, (name, body) in zip(["TOKENIZER", "NETWORK"], CONTENT.items(), strict=True):
        pinned = ModelFile(name, len(body), hashlib.sha256(body).hexdigest())
        monkeypatch.setattr(download, constant, pinned)
    monkeypatch.setattr(hub_constants, "HF_HUB_CACHE", str(tmp_path / "shared"))
    monkeypatch.setattr(hub_constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.requested, server.cuts, server.logins = dict(CONTENT), [], [], set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my models" / "minilm"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def failed_fetch():
    """In a process of its own, since the hub's client reads its variables once."""
    command = [sys.executable, "-m", "memory_protocol", "model", "fetch"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode
    return done.stdout + done.stderr


def test_fetches_both_files(folder):
    assert fetch_model(folder) == folder
    assert files_in(folder) == CONTENT


def test_another_folder_is_filled_from_the_shared_cache(hub, folder, tmp_path):
    fetch_model(tmp_path / "first")
    hub.files.clear()
    assert files_in(fetch_model(folder)) == CONTENT


def test_a_second_fetch_asks_for_nothing(hub, folder):
    fetch_model(folder)
    fetch_model(folder)
    assert hub.requested == list(CONTENT)


def test_a_good_flat_folder_is_left_alone(hub, folder):
    folder.mkdir(parents=True)
    for name, body in CONTENT.items():
        (folder / name.removeprefix("onnx/")).write_bytes(body)
    fetch_model(folder)
    assert hub.requested == []


@pytest.mark.parametrize("damage", [b"", CONTENT[NETWORK][::-1], CONTENT[NETWORK] + b"\n"], ids=len)
def test_only_a_damaged_file_is_fetched_again(hub, folder, tmp_path, damage):
    fetch_model(folder)
    hub.requested.clear()
    for copy in (folder / NETWORK, *(tmp_path / "shared").rglob(NETWORK)):
        copy.write_bytes(damage)
    fetch_model(folder)
    assert hub.requested == [NETWORK]
    assert files_in(folder) == CONTENT


@pytest.mark.parametrize(
    ("served", "reason"),
    [
        (None, "404"),
        (CONTENT[NETWORK][::-1], "SHA-256"),
        (CONTENT[NETWORK] + b"!", "SHA-256"),
        (b"<html>Sign in to the wifi</html>", "SHA-256"),
    ],
    ids=["absent", "altered", "too long", "a login page"],
)
def test_a_bad_answer_is_named_and_never_kept(hub, folder, served, reason):
    hub.files[NETWORK] = served
    with pytest.raises(SourceUnavailable, match=reason):
        fetch_model(folder)
    assert list(files_in(folder)) == ["tokenizer.json"]


def test_a_dropped_connection_is_retried(hub, folder):
    hub.cuts.append(5)
    assert files_in(fetch_model(folder)) == CONTENT


def test_the_users_token_is_sent(hub, folder, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    fetch_model(folder)
    assert hub.logins == {"Bearer hf_example"}


def test_a_mirrors_password_is_sent_and_never_printed(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://ann:hunter%402@127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("HF_HUB_VERBOSITY", "debug")
    hub.files.clear()
    printed = failed_fetch()
    assert "404" in printed
    assert "hunter" not in printed
    assert hub.logins == {f"Basic {b64encode(b'ann:hunter@2').decode()}"}


def test_offline_mode_asks_for_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE" in failed_fetch()
    assert not hub.logins


def test_fetches_at_the_same_time_all_succeed(folder):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fetch_model, [folder] * 4)) == [folder] * 4
    assert files_in(folder) == CONTENT


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").write_text("a file")
    with pytest.raises(FailedPrecondition, match=r"Cannot save .*taken"):
        fetch_model(tmp_path / "taken")


def test_an_endpoint_needs_a_scheme(monkeypatch, folder):
    monkeypatch.setenv("HF_ENDPOINT", "mirror")
    with pytest.raises(InvalidArgument, match="HF_ENDPOINT"):
        fetch_model(folder)


def test_the_folder_is_the_argument_then_the_variable_then_the_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MEMP_HOME", str(tmp_path))
    assert fetch_model() == tmp_path / "cache" / "models" / "all-MiniLM-L6-v2"
    monkeypatch.setenv("MEMP_MODEL", str(tmp_path / "chosen"))
    assert fetch_model() == tmp_path / "chosen"
    assert model_folder(tmp_path / "given") == tmp_path / "given"
