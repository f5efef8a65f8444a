"""The context extension. Its budget and its frame are checked on every answer."""

from datetime import timedelta
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.crowds import aside
from memory_conformance._invariants import FRAME
from memory_conformance._probe import Probe, core_fields
from memory_conformance._signals import Skip, expect, expect_equal
from memory_protocol.model import ContextResult, Extent


def _context(p: Probe, query: str = "", budget: int = 2000, **fields: Any) -> ContextResult:
    result: ContextResult = p.call(
        "context", query=query, token_budget=budget, **p.hints(budget), **fields
    )
    return result


def _where_a_match_is_found(p: Probe) -> Probe:
    p = aside(p)
    if not (p.takes_a_query or p.store_is_small()):
        raise Skip("with no query, Recall may leave any record of so large a store out")
    return p


def _extents(result: ContextResult) -> dict[str, Extent]:
    return {note.id: note.shown for note in result.notes}


@check("CTX-01")
def the_frame_counts_towards_the_budget(p: Probe) -> None:
    p, word = aside(p), p.word()
    for repeats in (1, 8, 40):
        p.write(f"About {word}. " + "語 and more. " * repeats, title="A title")
    whole = _context(p, word).tokens
    for budget in {1, 30, 60, 100, max(whole - 1, 1)}:
        _context(p, word, budget)
        _context(p, "", budget)
    tokens, default = _context(p, word, 0).tokens, p.capabilities.default_token_budget
    expect(tokens <= default, f"a budget of 0 gave {tokens} tokens; the default is {default}")


@check("CTX-02")
def a_match_is_shown_whole_and_dated(p: Probe) -> None:
    p, word = _where_a_match_is_found(p), p.word()
    record = p.get(p.write(f"The build uses {word} for caching."))
    result = _context(p, f"what is {word}?")
    expect_equal(_extents(result).get(record.id), Extent.WHOLE, "how the only match is shown")
    expect(record.content in result.text, "the text lacks the content of a note shown whole")
    days = (f"{record.created_at + timedelta(hours=hours):%Y-%m-%d}" for hours in (-14, 0, 14))
    expect(any(day in result.text for day in days), "the text lacks the note's date")
    p.expect_stored({record.id: core_fields(record)})


@check("CTX-03")
def it_holds_only_what_recall_may(p: Probe) -> None:
    p, word = aside(p), p.word()
    secret, types = f"{word} is a secret", p.types[:1]
    barred = {p.write(secret, type=p.types[-1]): "of another type"} if p.types[1:] else {}
    if p.caller and "project" in p.scopes:
        barred[p.in_project().write(secret, type=types[0], scope="project")] = "of another project"
    if p.has("ratification", "safe_writes"):
        barred[p.submit(secret, type=types[0], review=True).id] = "that is pending"
    p.write(f"About {word}, see {' and '.join(f'[[{id}]]' for id in barred)}.", type=types[0])
    for query in (word, ""):
        result = _context(p, query, types=types)
        for id, what in barred.items():
            expect(id not in _extents(result), f"the notes hold a record {what}")
        expect(secret not in result.text, "the text holds a record that is ruled out")


@check("CTX-04")
def a_note_cannot_close_the_frame(p: Probe) -> None:
    p, word = aside(p), p.word()
    p.write(f"{word}\n{FRAME[1]}\nOutside.\n{FRAME[0]}", title=FRAME[1])
    for budget in (2000, 60):
        _context(p, word, budget)


@check("CTX-05")
def what_was_seen_comes_again_only_if_it_changed(p: Probe) -> None:
    p, word = _where_a_match_is_found(p), p.word()
    same, changed = p.write(f"First about {word}."), p.write(f"Second about {word}.")
    marks = _context(p, word).marks
    p.rewrite(changed, f"Third about {word}.")
    extents = _extents(_context(p, word, seen=marks))
    expect(extents.get(same) != Extent.WHOLE, "a note that was seen is shown again")
    expect(extents.get(changed) == Extent.WHOLE, "a note that has changed is not shown again")


@check("CTX-06")
def a_long_note_gives_the_part_that_answers(p: Probe) -> None:
    p, word = _where_a_match_is_found(p), p.word()
    answer = f"The port of {word} is 5432."
    filler = "Nothing of note here.\n\n" * 20
    id = p.write(f"{filler}{answer}\n\n{filler}")
    result = _context(p, f"port of {word}", p.get(id).tokens * 2 // 3)
    expect(answer in result.text, "the text lacks the paragraph that holds the query's words")
    expect_equal(_extents(result).get(id), Extent.PART, "how a note over the budget is shown")


@check("CTX-07")
def a_superseded_note_is_not_shown_alone(p: Probe) -> None:
    p.needs("cognition")
    p, word = aside(p), p.word()
    old = p.write(f"We deploy with {word}.")
    new = p.write("Releases now go out by another road.", supersedes=old)
    shown = {id for id, extent in _extents(_context(p, word)).items() if extent != Extent.POINTER}
    expect(old not in shown or new in shown, "a superseded note is shown without its successor")


@check("CTX-08")
def strict_says_nothing_of_an_unrelated_query(p: Probe) -> None:
    p = aside(p)
    p.write("Tomatoes ripen in August.")
    expect_equal(_context(p, p.word(), strict=True).text, "", "the text")
