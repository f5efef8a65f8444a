"""Two tenants, or two projects, make the same calls. A cache or a key that omits them shows."""

from collections.abc import Iterator
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.namespace import ELSEWHERE
from memory_conformance._probe import Probe, attempt, core_fields
from memory_conformance._signals import expect, expect_equal

_Calls = list[tuple[str, dict[str, Any]]]


def _offered(p: Probe, by_feature: dict[str, _Calls]) -> _Calls:
    return [call for feature, calls in by_feature.items() if p.has(feature) for call in calls]


def _reads(p: Probe, ids: list[str], word: str) -> Iterator[tuple[str, Any]]:
    """The answer of every read that the provider declares."""
    near: dict[str, Any] = {"types": [p.type], "scopes": [p.scope]}
    core: _Calls = [("get_record", {"id": ids[0]}), ("list_records", near)]
    by_feature: dict[str, _Calls] = {
        "ratification": [("list_records", {"status": "pending"})],
        "search": [("find_similar", {"type": p.type, "scope": p.scope, "content": f"On {word}."})],
        "transfer": [("export_records", {})],
        "links": [("list_links", {}), *(("list_links", {"id": id}) for id in ids)],
        "history": [("list_changes", {}), ("list_changes", {"id": ids[0]})],
        "time": [("list_versions", {"id": ids[0]})],
        "context": [("context", {"query": word})],
        "cognition": [("timeline", {"query": word}), ("list_clusters", {})],
    }
    for operation, fields in core + _offered(p, by_feature):
        if not isinstance(answer := attempt(p.call, operation, **fields), Exception):
            yield operation, answer
    for room in (None, 1):
        for query in {"", word * p.takes_a_query}:
            yield "recall", p.recall(room, query=query, **near)


def _expect_unseen(owner: Probe, other: Probe, whose: str) -> None:
    word, shared, undoable = owner.word(), owner.name(), owner.has("history")
    secret = owner.write(f"On {word}.", undoable=undoable)
    owner.rewrite(secret, f"On {word}. [[{shared}]]", undoable=undoable)
    if owner.has("ratification", "safe_writes"):
        owner.submit(id=f"{secret}-draft", review=True)
    before = core_fields(owner.get(secret))
    other.write(id=shared)
    list(_reads(owner, [secret, shared], word))  # So that any cache is warm.
    for operation, answer in _reads(other, [secret, shared], word):
        expect(secret not in repr(answer), f"{operation} names a record of {whose}")

    writes: dict[str, _Calls] = {
        "history": [("undo", {})],
        "cognition": [("adjust", {"pinned": True}), ("reinforce", {}), ("explain", {})],
        "ratification": [("approve_record", {}), ("reject_record", {})],
    }
    for operation, fields in _offered(owner, writes):
        id = f"{secret}-draft" if operation.endswith("_record") else secret
        answer = attempt(other.call, operation, id=id, **fields)
        expect(isinstance(answer, Exception), f"{operation} reaches a record of {whose}")
    expect_equal(core_fields(owner.get(secret)), before, f"a record, after the calls of {whose},")


@check("NS-01")
def no_call_reaches_another_namespace(p: Probe) -> None:
    p = p.in_project()
    _expect_unseen(
        p.acting(namespace=ELSEWHERE), p.acting(namespace=ELSEWHERE.upper()), "another namespace"
    )


@check("CALLER-04")
def no_call_reaches_another_project(p: Probe) -> None:
    p.needs_scope("project")
    p = p.acting(scope="project")
    _expect_unseen(p.in_project(), p.in_project(), "another project")


@check("NS-02")
def the_same_calls_have_the_same_effect_in_each(p: Probe) -> None:
    p, name, undoable = p.in_project(), p.name(), p.has("history")
    key = name if p.has("safe_writes") else ""
    # Long names that differ only at the end.
    tenants = [p.acting(namespace=f"{ELSEWHERE}-{'x' * 70}{n}") for n in "12"]
    for tenant in tenants:
        expect_equal(tenant.write("The same.", id=name, idempotency_key=key), name, "the id")
        expect(tenant.find(name), "a Record that another namespace also made was not stored")
        tenant.rewrite(name, tenant.namespace, undoable=undoable)
    if p.has("cognition") and p.caller:
        item = tenants[0].call("hold", content="Held.")
        seen = tenants[1].call("list_held").items
        tenants[0].call("release", id=item.id)
        expect(not seen, "an item that is held in one namespace shows in another")
    if p.caller and "project" in p.scopes:
        stays = [tenant.write(scope="project") for tenant in tenants][1]
        tenants[0].call("move_project", old_project=p.caller.project, new_project=name)
        expect(tenants[1].find(stays), "MoveProject moved a record of another namespace")
    tenants[0].delete(name)
    expect_equal(tenants[1].get(name).content, tenants[1].namespace, "the content")
    if undoable:
        tenants[1].call("undo", id=name)
        expect_equal(tenants[1].get(name).content, "The same.", "the content after Undo")
