"""Many users over one provider: each is alone in it."""

import logging
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol import Caller, Memory, Store, StoreProvider, model
from memory_protocol.errors import InvalidArgument, MemoryProtocolError, NotFound
from memory_protocol.grpc import Server
from memory_protocol.rules._users import split_user, user_name, user_namespace

ODD_NAMES = ["alice", "Alice", "alice ", " ", "a/b", "a/@b", "a%2f;b", "\xe9", "e\u0301", "\0\n"]
ODD_NAMES += ["x" * 5000, "x" * 5001]


class Plain(Store):
    """Five methods and no more."""

    def __init__(self):
        self.entries = {}

    def insert(self, entry):
        return self.entries.setdefault(entry[:3], entry) is entry

    def replace(self, entry, expected_version):
        if held := self._at(entry, expected_version):
            self.entries[entry[:3]] = entry
        return held

    def remove(self, entry):
        return self._at(entry, entry.version) and bool(self.entries.pop(entry[:3]))

    def get(self, *place):
        return self.entries.get(place)

    def scan(self, selection):
        return selection.apply(list(self.entries.values()))

    def _at(self, entry, version):
        return entry[:3] in self.entries and self.entries[entry[:3]].version == version


def leave_every_kind_of_trace(user, word):
    for host in "abc":
        text = f"Deploy failed on host {host}: {word} timed out"
        user.record(text, type="project", sector="episodic", idempotency_key=word + host)
    user.record(f"Lives in {word}.", type="user", id="city")
    user.update("city", f"Lives near {word}.")
    user.delete(user.record(f"Was in {word}.", type="user", scope="session").id)
    user.set_policy(model.Policy(working_items=3))
    user.hold(word)
    user.sleep()


def test_any_text_is_a_name_and_no_two_meet(memory):
    for number, name in enumerate(ODD_NAMES):
        assert memory.for_user(name).record(f"No. {number}", type="user", id="me").id == "me"
    for number, name in enumerate(ODD_NAMES):
        assert [record.content for record in memory.for_user(name).list()] == [f"No. {number}"]
    assert not list(memory.list())
    assert set(ODD_NAMES[:-2]) < set(memory.users())


@given(st.text(min_size=1, max_size=40), st.sampled_from(["default", "a/b", "@", "a/@b/c"]))
def test_a_name_comes_back_from_its_namespace(name, tenant):
    owner, rest = split_user(user_namespace(tenant, name))
    assert (owner, user_name(rest)) == (tenant, name)


@pytest.mark.parametrize("name", ["", None, 7, b"alice"])
def test_what_is_no_name_is_refused(name):
    with Memory.open("memory:") as memory, pytest.raises(InvalidArgument, match="user's name"):
        memory.for_user(name)


def test_a_users_memory_leads_to_no_other_and_closes_nothing(memory):
    with memory.for_user("alice") as alice, pytest.raises(InvalidArgument, match="already"):
        alice.for_user("bob")
    assert memory.record("Still open.", type="user").id


def test_an_empty_namespace_is_still_the_default_but_warns(caplog):
    with caplog.at_level(logging.WARNING), Memory.open("memory:", namespace="") as memory:
        assert memory.namespace == "default"
    assert "for_user" in caplog.text


def test_the_shared_memory_cannot_be_erased(memory):
    memory.record("Keep me.", type="user")
    with pytest.raises(InvalidArgument, match="only a user"):
        memory.erase()
    assert len(list(memory.list())) == 1


def test_a_late_change_does_not_bring_an_erased_user_back(memory):
    id = (alice := memory.for_user("alice")).record("Likes tea.", type="user").id
    alice.erase()
    for change in (alice.delete, alice.reinforce, alice.approve, lambda id: alice.update(id, "x")):
        with pytest.raises(NotFound):
            change(id)
    assert (alice.purge(), list(memory.users())) == (0, [])


def test_erasing_leaves_no_entry_in_a_store_of_five_methods():
    store = Plain()
    memory = Memory(StoreProvider(store), Caller(project="app", session="s"), undoable=True)
    leave_every_kind_of_trace(memory.for_user("bob"), "Bergen")
    before = dict(store.entries)
    leave_every_kind_of_trace(alice := memory.for_user("alice"), "Oslo")
    assert alice.erase() >= 4
    assert store.entries == before
    assert (list(memory.users()), alice.held(), alice.erase()) == (["bob"], (), 0)


@pytest.mark.parametrize("scheme", ["file", "sqlite"])
def test_erasing_leaves_no_byte_of_the_text_or_the_name(scheme, tmp_path, memp_home):
    with Memory.open(f"{scheme}:{tmp_path / 'store'}", session="s", undoable=True) as memory:
        leave_every_kind_of_trace(memory.for_user("bob"), "bergen")
        leave_every_kind_of_trace(memory.for_user("zzalice"), "zzoslo")
        memory.for_user("zzalice").recall("zzoslo")
        memory.for_user("zzalice").erase()
        files = [path for root in (tmp_path, memp_home) for path in root.rglob("*")]
        written = b"".join(path.read_bytes() for path in files if path.is_file())
    assert [word in written for word in (b"bergen", b"zzoslo", b"zzalice")] == [True, False, False]


def test_users_come_in_pages_over_the_wire_and_move_by_export():
    with Memory.open("memory:") as local, Server(local.provider, "127.0.0.1:0") as server:
        names = [f"user {number:03}" for number in range(520)]
        for name in names:
            local.for_user(name).record(f"I am {name}.", type="user")
        with Memory.open(server.url) as remote:
            assert list(remote.users()) == names
            remote.for_user("copy").load(remote.for_user(names[0]).export())
            assert remote.for_user(names[0]).erase() == 1
            assert list(remote.users()) == ["copy", *names[1:]]
            assert remote.for_user("copy").recall().records[0].content == "I am user 000."


def act(user, chance):
    id, words = chance.choice("abc"), " ".join(chance.choices(["tea", "oslo", "cat", "[[a]]"], k=3))
    call = chance.choice(
        [
            *[lambda: user.record(words, type="user", id=id, idempotency_key=words)] * 3,
            *[lambda: user.recall(words, explain=True)] * 2,
            lambda: user.update(id, words),
            lambda: user.delete(id),
            lambda: user.reinforce(id),
            lambda: user.adjust(id, superseded_by="a"),
            lambda: user.similar(words, type="user"),
            lambda: user.undo().action,
            lambda: list(user.links()),
            lambda: user.sleep(),
            lambda: {**vars(user.status()), "places": None},
        ]
    )
    try:
        return call()
    except MemoryProtocolError as error:
        return type(error), str(error)


@pytest.mark.parametrize("seed", range(3))
def test_one_user_sees_the_same_with_and_without_another(store_url, clock, seed):
    def seen_by_alice(url, *, with_bob):
        alices, bobs, seen = random.Random(seed), random.Random(~seed * 7), []
        with Memory.open(url, project="app", clock=clock, undoable=True) as memory:
            for step in range(40):
                if with_bob:
                    act(memory.for_user("bob"), bobs)
                    act(memory, bobs)
                if with_bob and step == 20:
                    memory.for_user("bob").erase()
                seen.append(act(memory.for_user("alice"), alices))
        return seen

    elsewhere = store_url if store_url == "memory:" else store_url + "-2"
    assert seen_by_alice(store_url, with_bob=True) == seen_by_alice(elsewhere, with_bob=False)
