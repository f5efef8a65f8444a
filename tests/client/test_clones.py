"""Clones of one repository share project memory, and nobody types a name."""

import subprocess

import pytest

from memory_protocol import Caller, Memory, open_provider, project_key
from memory_protocol._support.repository import repository_at
from memory_protocol.grpc import Server


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


@pytest.fixture
def clone(tmp_path):
    def make(name, url="git@example.com:team/shop.git"):
        git("init", tmp_path / name)
        git("-C", tmp_path / name, "remote", "add", "origin", url)
        return tmp_path / name

    return make


def notes(url, project, text=""):
    with Memory.open(url, project=project) as memory:
        if text:
            memory.record(text, type="project")
        return sorted(record.content for record in memory.recall().records)


@pytest.mark.parametrize(
    "url",
    [
        *(
            "git@example.com:team/shop.git",
            "example.com:/team/shop",
            "git://example.com/team/shop/",
        ),
        *("https://me:p@ss@Example.com/Team/shop.git", "ssh://git@example.com:22/team/shop"),
    ],
)
def test_every_spelling_of_a_remote_is_one_repository(clone, url):
    assert repository_at(str(clone("a", url))) == "example.com/team/shop"


def test_two_clones_share_through_a_server_and_another_repository_does_not(clone):
    laptop, desktop = clone("laptop"), clone("desktop", "https://example.com/team/shop")
    with open_provider("memory:") as provider, Server(provider, "127.0.0.1:0") as server:
        Memory(provider, Caller(project=project_key(laptop))).record("Old.", type="project")
        assert notes(server.url, laptop, "New.") == ["New.", "Old."]
        assert notes(server.url, desktop) == ["New.", "Old."]
        assert notes(server.url, clone("blog", "git@example.com:team/blog.git")) == []
        assert notes(server.url, "a name") == []
        assert len(list(Memory(provider, Caller(project=project_key(laptop))).list())) == 2


def test_a_local_clone_shares_with_its_source(tmp_path):
    store = f"sqlite:{tmp_path / 'm.db'}"
    git("init", tmp_path / "a")
    git("clone", tmp_path / "a", tmp_path / "b")
    git("clone", (tmp_path / "b").as_uri(), tmp_path / "c")
    notes(store, tmp_path / "a", "From a.")
    assert notes(store, tmp_path / "c", "From c.") == ["From a.", "From c."]
    assert notes(store, tmp_path / "a") == notes(store, tmp_path / "b") == ["From a.", "From c."]


def test_a_folder_used_for_another_repository_stops_sharing(clone, tmp_path):
    store, reused = f"sqlite:{tmp_path / 'm.db'}", clone("app")
    notes(store, reused, "Shop.")
    git("-C", reused, "remote", "set-url", "origin", "git@example.com:team/blog.git")
    notes(store, reused, "Blog.")
    assert notes(store, clone("shop")) == []
