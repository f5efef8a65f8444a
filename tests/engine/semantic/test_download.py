import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memory_protocol._engine.semantic import download
from memory_protocol._engine.semantic.download import ModelFile, fetch_model, model_folder
from memory_protocol.errors import FailedPrecondition, InvalidArgument, SourceUnavailable

NETWORK = "onnx/model_quantized.onnx"
CONTENT = {"tokenizer.json": b'{"vocab": []}', NETWORK: bytes(range(256)) * 3000}
PREFIX = f"/{download.REPOSITORY}/resolve/{download.REVISION}/"


class HubHandler(BaseHTTPRequestHandler):
    """Like the real hub, answers with a redirect to where the bytes are."""

    def do_GET(self):
        if self.path.startswith(PREFIX):
            name = self.path.removeprefix(PREFIX)
            self.server.requested.append(name)
            self.send_response(302)
            self.send_header("Location", f"/blobs/{name}")
            self.end_headers()
        elif (body := self.server.files.get(self.path.removeprefix("/blobs/"))) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: self.server.hang_up_after])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """A local hub with two small files, pinned in place of the real ones."""
    for constant, (name, body) in zip(["TOKENIZER", "NETWORK"], CONTENT.items(), strict=True):
        pinned = ModelFile(name, len(body), hashlib.sha256(body).hexdigest())
        monkeypatch.setattr(download, constant, pinned)
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.requested, server.hang_up_after = dict(CONTENT), [], None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MEMP_MODEL", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my models" / "minilm"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_fetches_both_files_and_reports_progress(folder):
    calls = []
    assert fetch_model(folder, progress=lambda *call: calls.append(call)) == folder
    assert files_in(folder) == CONTENT
    total = sum(map(len, CONTENT.values()))
    assert len(calls) > 2
    assert calls == sorted(calls)
    assert calls[-1] == (total, total)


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
def test_only_a_damaged_file_is_fetched_again(hub, folder, damage):
    fetch_model(folder)
    hub.requested.clear()
    (folder / NETWORK).write_bytes(damage)
    fetch_model(folder)
    assert hub.requested == [NETWORK]
    assert files_in(folder) == CONTENT


@pytest.mark.parametrize(
    ("served", "reason"),
    [
        (None, "HTTP 404"),
        (CONTENT[NETWORK][::-1], "SHA-256"),
        (CONTENT[NETWORK] + b"!", "longer than the expected 768,000 bytes"),
        (b"<html>Sign in to the wifi</html>", "ended after 32 of 768,000 bytes"),
    ],
    ids=["absent", "altered", "too long", "a login page"],
)
def test_a_bad_answer_is_named_and_never_kept(hub, folder, served, reason):
    hub.files[NETWORK] = served
    with pytest.raises(SourceUnavailable, match=reason):
        fetch_model(folder)
    assert list(files_in(folder)) == ["tokenizer.json"]


def test_a_dropped_connection_can_be_retried(hub, folder):
    hub.hang_up_after = 1000
    with pytest.raises(SourceUnavailable, match="ended after 1,000"):
        fetch_model(folder)
    hub.hang_up_after = None
    fetch_model(folder)
    assert files_in(folder) == CONTENT


def test_a_silent_server_times_out(monkeypatch, folder):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.05)
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as never_served:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{never_served.server_port}")
        with pytest.raises(SourceUnavailable, match="timed out"):
            fetch_model(folder)


def test_an_interrupt_leaves_no_partial_file(folder):
    def interrupt(received, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch_model(folder, progress=interrupt)
    assert files_in(folder) == {}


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
