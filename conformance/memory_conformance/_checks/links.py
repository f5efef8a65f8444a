"""The links extension."""

from typing import Any

from memory_conformance._check import check
from memory_conformance._probe import Probe, refused
from memory_conformance._signals import expect_equal


def _links(p: Probe, **fields: Any) -> set[tuple[str, str, str]]:
    links = (link for page in p.pages("list_links", **fields) for link in page.links)
    return {(x.source, x.name, x.target) for x in links if x.source.startswith(p.session.mark)}


@check("LINKS-01")
def links_run_both_ways(p: Probe) -> None:
    last = p.write(type=p.types[-1])
    middle = p.write(f"See [[{last}]].")
    first = p.write(f"See [[{middle}]].")
    both = {(first, middle, middle), (middle, last, last)}
    expect_equal(_links(p, id=middle), both, "the links from and to a record")
    p.rewrite(first, "No link now.")
    expect_equal(_links(p, id=middle), {(middle, last, last)}, "the links after an Update")


@check("LINKS-02")
def a_link_dangles_while_its_target_is_missing(p: Probe) -> None:
    p = p.in_project()
    name, present = p.name(), p.write()
    source = p.write(f"See [[{name}]] and [[{present}]].")
    dangling = {(source, name, "")}
    expect_equal(_links(p, dangling_only=True), dangling, "the dangling links")
    p.write(id=name)
    expect_equal(_links(p, dangling_only=True), set(), "the dangling links once it is written")
    p.delete(name)
    expect_equal(_links(p, dangling_only=True), dangling, "the dangling links once it is deleted")


@check("LINKS-03")
def a_name_resolves_by_id_then_alias_then_title(p: Probe) -> None:
    name, mine = p.name(), p.in_project()
    with refused("Get of a link to nothing", "not_found"):
        mine.get(name, as_link=True)
    titled = mine.write(title=name)
    expect_equal(mine.get(name, as_link=True).id, titled, "the target, with only a title to match,")
    if mine.caller and "project" in p.scopes:
        other = p.in_project()
        other.write(id=name, scope="project")
        suffixed = mine.write(id=name, scope="project")
        found = mine.get(name, as_link=True).id
        expect_equal(found, suffixed, "the target, when another project holds the id,")
        other.delete(name)
    mine.write(id=name)
    expect_equal(mine.get(name, as_link=True).id, name, "the target, when a record has that id,")
