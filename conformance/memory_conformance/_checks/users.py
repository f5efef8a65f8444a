"""The users extension."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memory_conformance._check import check
from memory_conformance._checks.crowds import aside
from memory_conformance._checks.namespace import YONDER
from memory_conformance._probe import BAD_ARGUMENT, Probe, ids, refused
from memory_conformance._signals import CannotRun, Refusal, Skip, Violation, expect, expect_equal
from memory_protocol.rules._users import user_namespace


@contextmanager
def _users(tenant: Probe, *names: str) -> Iterator[list[Probe]]:
    """They are erased at the end, since deleting their records would leave them listed."""
    users = [tenant.acting(namespace=user_namespace(tenant.namespace, name)) for name in names]
    try:
        yield users
    finally:
        for user in users:
            with suppress(Refusal, Violation, Skip, CannotRun):
                user._clean_up(search=False)  # Afterwards, a Delete might list the user anew.
                user.call("erase_user")


def _listed(tenant: Probe, stem: str, size: int = 0) -> list[str]:
    pages = tenant.pages("list_users", page_size=size)
    return sorted(name for page in pages for name in page.names if name.startswith(stem))


@check("USER-01")
def those_who_wrote_are_listed(p: Probe) -> None:
    tenant, stem = aside(p), p.name()
    names = sorted(f"{stem} {name}" for name in ("ann", "Ann", "a/@b 100%", "記憶"))
    with _users(tenant, *names, f"{stem} who only reads") as (*writers, reader):
        for writer in writers:
            writer.write()
        writers[0].write()
        reader.listed()
        for size in (0, 3) if tenant.namespace != p.namespace else (0,):
            expect_equal(_listed(tenant, stem, size), names, "the list of users")
        if tenant.namespace != p.namespace:
            expect(
                not _listed(p.acting(namespace=YONDER), stem), "another tenant lists these users"
            )
        writers[0].call("erase_user")
        expect_equal(_listed(tenant, stem), names[1:], "the list of users after EraseUser")


@check("USER-02")
def all_of_a_user_is_erased(p: Probe) -> None:
    name, undoable = p.name(), p.has("history")
    key = name if p.has("safe_writes") else ""
    with _users(aside(p), name) as (user,):
        user.rewrite(user.write(undoable=undoable), "Erased too.", undoable=undoable)
        for scope in p.scopes:
            user.in_project().submit(scope=scope, review=p.has("ratification", "safe_writes"))
        if p.has("cognition"):
            user.call("hold", content="Held.")
        # Last, so that no other write has cleared a cache of these answers.
        id = user.submit("Erased.", id=name, idempotency_key=key).id
        user.expect_stored({id: {}})
        expect_equal(user.call("erase_user").count, 2 + len(p.scopes), "the count of records")
        expect(user.find(id) is None, "Get still finds a record")
        expect(not user.acting(caller=None).listed(), "a record is left")
        expect(not user.recalled(), "Recall still returns a record")
        expect(not (undoable and user.call("list_changes").changes), "a change is left")
        if p.has("cognition"):
            expect(not user.call("list_held").items, "a held item is left")
        expect_equal(user.call("erase_user").count, 0, "the count of a second EraseUser")
        again = user.submit("Erased.", id=name, idempotency_key=key).id
        expect(user.find(again), "an idempotency key is still remembered")


@check("USER-03")
def no_one_else_is_erased(p: Probe) -> None:
    tenant, name = aside(p), p.name()
    with _users(tenant, name, f"{name}2", name.upper()) as (user, *others):
        held = [(who, who.write()) for who in (user, *others, tenant)][1:]
        user.call("erase_user")
        for who, id in held:
            expect(id in ids(who.listed(**who.nearby)), f"a record of {who.namespace!r} went too")


@check("USER-03")
def a_tenant_cannot_be_erased(p: Probe) -> None:
    # Never one that holds real records, in case the provider goes ahead.
    tenant = p.acting(namespace=f"memp-{p.name()}")
    with refused("EraseUser of a namespace that is no user's", *BAD_ARGUMENT):
        tenant.call("erase_user")
