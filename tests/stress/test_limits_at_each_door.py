"""Each stated limit from both sides: through `Memory`, `memp` and gRPC, on a folder."""

import json
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from memory_protocol import Memory, open_provider
from memory_protocol._cli import main
from memory_protocol.errors import InvalidArgument

MIB = 1 << 20
# What is given at a limit of `n`. Each character takes several bytes, in JSON above all.
LIMITS = {
    "content": (MIB, lambda n: {"content": "😀" * (MIB // 4 - 1) + "\x01" * (n - MIB + 4)}),
    "payload": (MIB, lambda n: {"content": "a", "payload": "\x01" * (n - 1)}),
    "title": (1000, lambda n: {"title": "😀" * n}),
    "summary": (4000, lambda n: {"summary": "😀" * n}),
    "tags": (64, lambda n: {"tags": [f"{i:😀>200}" for i in range(n)]}),
    "tags must": (200, lambda n: {"tags": ["😀" * n]}),
}


def memp(url, *arguments, input=None):
    result = CliRunner().invoke(main, [*arguments, "--store", url, "--project", "shop"], input)
    if result.exit_code:
        raise InvalidArgument(result.stderr)
    return result.stdout


@pytest.fixture(params=["python", "memp", "grpc"])
def door(request, tmp_path):
    """A function that records through the door, and a memory to read the store with."""
    url = str(tmp_path / "store")

    def by_python(content, **fields):
        memory.record(content, type="user", **fields)

    def by_command(content, tags=(), **fields):
        options = [f"--{name}={value}" for name, value in fields.items()]
        memp(url, "record", "--type=user", *options, *(f"--tag={t}" for t in tags), input=content)

    with ExitStack() as stack:
        if request.param == "grpc":
            pytest.importorskip("grpc")
            from memory_protocol.grpc import Server

            provider = stack.enter_context(open_provider(url))
            url = stack.enter_context(Server(provider, "127.0.0.1:0")).url
        memory = stack.enter_context(Memory.open(url, project="shop"))
        yield (by_command if request.param == "memp" else by_python), memory


@pytest.mark.parametrize("field", LIMITS)
def test_the_limit_is_kept_whole_and_one_more_is_refused_by_name(
    door, field, tmp_path, monkeypatch
):
    record, memory = door
    limit, given = LIMITS[field]
    with pytest.raises(InvalidArgument, match=field) as refusal:
        record(**{"content": "a"} | given(limit + 1))
    assert len(str(refusal.value)) < 200
    record(**{"content": "a"} | given(limit))
    [stored] = memory.export()
    assert {name: stored[name] for name in given(limit)} == given(limit)

    monkeypatch.setenv("MEMP_HOME", str(tmp_path / "another machine"))
    with Memory.open(tmp_path / "store", project="shop") as clone:
        assert [record.version for record in clone.list()] == [stored["version"]]


def test_an_id_is_cut_to_200_bytes_with_its_suffix(door):
    record, memory = door
    for id in ("é" * 100, "é" * 101):
        record(content="a", id=id)
    assert {record.id for record in memory.list()} == {"é" * 100, "é" * 99 + "-2"}


def test_a_record_keeps_its_first_thousand_links(door):
    record, memory = door
    record(content=" ".join(f"[[n{n}]]" for n in range(1001)), id="hub")
    assert [link.name for link in memory.links("hub")] == [f"n{n}" for n in range(1000)]


def test_the_largest_history_can_be_backed_up_and_restored_over_grpc(tmp_path):
    pytest.importorskip("grpc")
    from memory_protocol.grpc import Server

    old, new = ("a" + character * (MIB - 1) for character in "\x01\x02")
    url = f"sqlite:{tmp_path / 'store'}"
    memp(url, "record", "--type=user", "--id=log", input=old)
    memp(url, "update", "log", input=new)
    with open_provider("memory:") as provider, Server(provider, "127.0.0.1:0") as server:
        memp(server.url, "import", input=memp(url, "export"))
        memp(server.url, "undo")
        assert json.loads(memp(server.url, "get", "log", "--json"))["content"] == old
