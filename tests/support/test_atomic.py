import os
import sys
from contextlib import nullcontext

import pytest

from memory_protocol._support import atomic
from memory_protocol._support.atomic import flush_folder, write_atomically

fcntl = pytest.importorskip("fcntl")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "folder").mkdir()
    (path := tmp_path / "folder" / "file").write_bytes(b"old")
    yield path
    assert os.listdir(path.parent) == ["file"]


def test_a_file_keeps_its_mode(path):
    path.chmod(0o640)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o640)


def test_an_exclusive_write_replaces_nothing(path):
    with pytest.raises(FileExistsError):
        write_atomically(path, b"new", exclusive=True)
    assert path.read_bytes() == b"old"


def test_macos_is_asked_to_flush_the_drive(path, monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
        write_atomically(path, b"new")
        flush_folder(path.parent)
    assert asked == [51, 51]


@pytest.mark.parametrize(("refusals", "left"), [(3, b"new"), (99, b"old")])
def test_windows_waits_a_while_for_a_scanner(path, monkeypatch, refusals, left):
    held, replace = iter(range(1, refusals + 1)), os.replace

    def scanned(*paths):
        if next(held, 0):
            raise PermissionError
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(os, "replace", scanned)
        patch.setattr(atomic.time, "sleep", lambda _: None)
        with pytest.raises(PermissionError) if left == b"old" else nullcontext():
            write_atomically(path, b"new")
    assert path.read_bytes() == left
