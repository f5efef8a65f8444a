"""Matching by meaning, as a client sees it."""

from memory_conformance._check import check
from memory_conformance._checks.crowds import aside, needles
from memory_conformance._checks.search import expect_no_pull
from memory_conformance._probe import Probe
from memory_conformance._signals import Skip, expect

# A query shares no word with its text.
_MEANINGS = {
    "automobile engine repair": "The mechanic fixed my car's motor at the garage.",
    "feline sickness": "Our cat was ill, so we took the kitten to a vet.",
    "pasta recipe": "Boil the spaghetti, then stir in tomato sauce and basil.",
}


def _asker(p: Probe) -> Probe:
    p.needs_a_query()
    if p.session.store is not None:
        raise Skip("the vector search of a Store is checked directly, by STORE-07")
    return aside(p)


def _leaders(p: Probe, own: list[str]) -> list[str]:
    return [next((id for id in p.recalled(query=q) if id in own), "") for q in _MEANINGS]


def _matching_by_meaning(p: Probe) -> list[str]:
    own = [p.write(text) for text in _MEANINGS.values()]
    if _leaders(p, own) != own:
        raise Skip("the provider does not match the suite's texts by meaning")
    return own


@check("SEM-01")
def other_words_find_a_record(p: Probe) -> None:
    p = _asker(p)
    own = [p.write(text) for text in _MEANINGS.values()]
    for (query, text), id, leader in zip(_MEANINGS.items(), own, _leaders(p, own), strict=True):
        expect(leader == id, f"the query {query!r} does not lead to {text!r}")


@check("SEM-02")
def meaning_follows_the_text(p: Probe) -> None:
    p = _asker(p)
    own = _matching_by_meaning(p)
    moved = own[1:] + own[:1]
    for id, text in zip(moved, _MEANINGS.values(), strict=True):
        p.rewrite(id, text)
    expect(_leaders(p, own) == moved, "after Update, a query does not go by the new meaning")
    for id in moved:
        p.delete(id)
    held = {
        query: p.write("The same text.", id=id) for query, id in zip(_MEANINGS, moved, strict=True)
    }
    expect_no_pull(p, held, "a query finds a record by the meaning of a deleted one with its id")


@check("SEM-03")
def nearer_records_that_are_ruled_out_hide_nothing(p: Probe) -> None:
    p = _asker(p)
    for id in _matching_by_meaning(p):
        p.delete(id)
    query, text = next(iter(_MEANINGS.items()))
    for what, who, id, filter in needles(p, f"{query}: {text}", text):
        for other in list(_MEANINGS.values())[1:] if what in ("project", "namespace") else ():
            who.write(other)  # Nearness may count from the mean of what the caller sees.
        result = who.recall(query=query, **filter)
        found = [record.id for record in result.records]
        expect(id in found, f"a query misses a match while many nearer ones have another {what}")
        leaked = [record.id for record in result.records if record.content.startswith(query)]
        expect(not leaked, f"a query finds by meaning a record with another {what}")
