"""Faults that show only among many records: a limit before a filter, and shared statistics."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.namespace import ELSEWHERE, YONDER
from memory_conformance._checks.writes import let_the_clock_move
from memory_conformance._probe import Probe, ids
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import RecordStatus

CROWD, _FEWER = 260, 130
"""More than the usual page, and than the usual number of candidates."""


def aside(p: Probe) -> Probe:
    """A caller of its own, and if possible a namespace that no reader of the store is using."""
    p = p.in_project()
    with suppress(Skip):
        p.needs("namespace")
        p.acting(namespace=ELSEWHERE).find(p.name())
        return p.acting(namespace=ELSEWHERE)
    return p


def _needs_a_crowd(p: Probe) -> None:
    if p.session.connection.is_only_a_store:
        raise Skip("the store itself is compared, among more entries")


def crowd(p: Probe, text: str, size: int = CROWD, **fields: Any) -> list[str]:
    """Canonical records. Only an import writes so many quickly, so without it they are fewer."""
    _needs_a_crowd(p)
    size = size if p.has("transfer") else _FEWER
    written = p.write_many((f"{text} {n}" for n in range(size)), **fields)
    if p.capabilities.ratification:
        for id in set(written).intersection(ids(p.listed(status=RecordStatus.PENDING))):
            p.call("approve_record", id=id)
    return written


def needles(p: Probe, crowded: str, text: str) -> Iterator[tuple[str, Probe, str, dict[str, Any]]]:
    """Records among a crowd of better matches, each with what sets it apart, and who asks how."""
    _needs_a_crowd(p)
    scope = "project" if "project" in p.scopes else p.scope
    apart: list[tuple[str, Probe, dict[str, Any], dict[str, Any]]] = []
    if (type := p.types[-1]) != p.types[0]:
        apart.append(("type", p, {"type": type}, {"types": [type]}))
    if p.scope != scope:
        apart.append(("scope", p, {"scope": p.scope}, {"scopes": [p.scope]}))
    if p.caller and scope == "project":
        apart.append(("project", p.in_project(), {}, {}))
    if p.namespace == ELSEWHERE:
        apart.append(("namespace", p.acting(namespace=YONDER), {}, {}))
    if p.has("details", "search"):
        apart.append(("tag", p, {"tags": [tag := p.word()]}, {"tags": [tag]}))
    alike: dict[str, Any] = {"type": p.types[0], "scope": scope}
    # Both before and after the crowd, as a provider may cut off either end.
    early = [who.write(text, **alike | fields) for _, who, fields, _ in apart]
    last = p.get(crowd(p, crowded, **alike)[-1])
    for id, (what, who, fields, filter) in zip(early, apart, strict=True):
        yield what, who, id, filter
        yield what, who, who.write(text, **alike | fields), filter
    let_the_clock_move(last)
    late = p.get(p.write(text, **alike))
    if late.created_at > last.created_at and p.has("search"):
        yield "time", p, late.id, {"since": late.created_at}


@check("SEARCH-01")
def better_matches_that_are_ruled_out_hide_nothing(p: Probe) -> None:
    word = p.word()
    weaker = f"Among a good many other things, this longer note mentions {word} once."
    for what, who, id, filter in needles(aside(p), f"{word} {word}", weaker):
        expect(
            id in who.recalled(query=word, **filter),
            f"a query misses a match while many better ones have another {what}",
        )


@check("SEARCH-01")
def pending_matches_hide_nothing(p: Probe) -> None:
    p.needs("ratification", "transfer")
    _needs_a_crowd(p)
    p, word = aside(p), p.word()
    id = p.write(f"Among a good many other things, this longer note mentions {word} once.")
    held = p.write_many([f"{word} {word}"] * _FEWER, status=RecordStatus.PENDING)
    if p.get(held[0]).status == RecordStatus.PENDING:
        expect(id in p.recalled(query=word), "a query misses a match among many pending ones")


@check("RCL-03")
def records_that_are_ruled_out_hide_nothing(p: Probe) -> None:
    p.needs_scope("global")
    p = aside(p)
    if len(p.types) < 2:
        raise Skip("it takes two types")
    early, late = p.types[-1], p.types[len(p.types) // 2]
    p.write(type=early)
    crowd(p, "One of many.", _FEWER, type=p.types[0])
    if late != early:
        p.write(type=late)
    room = p.ample_budget() + 2 * sum(resident.tokens for resident in p.residents.values())
    for type in (early, late):
        found = p.recalled(room, types=[type])
        expect(found, f"Recall for the type {type} returns nothing among many of another type")


@check("RCL-10")
def other_projects_hide_nothing(p: Probe) -> None:
    p.needs("caller")
    p.needs_scope("project")
    early = aside(p)
    late = early.in_project()
    early.write(scope="project")
    crowd(early.in_project(), "One of many.", _FEWER, scope="project")
    late.write(scope="project")
    for caller in (early, late):
        found = caller.recalled(scopes=["project"])
        expect(found, "Recall returns nothing to a project while another has many records")


@check("XFER-01")
def a_long_export_is_complete(p: Probe) -> None:
    p = aside(p)
    target = p.write()
    written = crowd(p, f"One of many, see [[{target}]].")
    counts = Counter(ids(p.exported()))
    for id in written:
        expect_equal(counts[id], 1, f"the number of times that {id!r} is exported")
    # A crowd is dear, so this one serves two more calls.
    if p.has("links"):
        sources = [x.source for page in p.pages("list_links", id=target) for x in page.links]
        if sorted(sources) != sorted(written):
            p.note("LINKS-01", f"ListLinks gives {len(sources)} of {len(written)} backlinks")
    if p.has("details") and p.call("get_status").records < len(written):
        p.note("DETAIL-03", f"GetStatus counts fewer than the {len(written)} records just written")


@check("CALLER-08")
def a_large_project_moves_whole(p: Probe) -> None:
    p.needs_scope("project")
    p, new = aside(p), p.name()
    assert p.caller
    written = crowd(p, "One of many.", scope="project")
    count = p.call("move_project", old_project=p.caller.project, new_project=new).count
    heir = p.in_project(project=new)
    for id in written:
        heir.own(id)
    expect_equal(count, len(written), "the count of moved records")
    missing = set(written).difference(ids(heir.listed(scopes=["project"])))
    expect(not missing, f"{len(missing)} of {len(written)} records were not moved")


def _expect_no_bearing(p: Probe, other: Probe, whose: str, **fields: Any) -> None:
    """Of two equal matches, the one whose word is common elsewhere must not fall behind."""
    words = p.word(), p.word()
    pair = [p.write(f"About {word}.", **fields) for word in words]
    for _ in range(3):  # Or in so small a store no word would be rare.
        p.write(**fields)
    leaders = []
    for word in words:
        flood = [other.write(f"About {word}.", **fields) for _ in range(8)]
        leaders += [id for id in p.recalled(query=" ".join(words)) if id in pair][:1]
        for id in flood:
            other.delete(id)
    expect(leaders != pair[::-1], f"the order of two matches follows the words of {whose}")


@check("NS-01")
def another_namespace_has_no_bearing_on_a_query(p: Probe) -> None:
    p.needs_a_query()
    p = p.in_project()
    _expect_no_bearing(
        p.acting(namespace=ELSEWHERE), p.acting(namespace=YONDER), "another namespace"
    )


@check("CALLER-04")
def another_project_has_no_bearing_on_a_query(p: Probe) -> None:
    p.needs_a_query()
    p.needs_scope("project")
    p = aside(p)
    _expect_no_bearing(p, p.in_project(), "another project", scope="project")
