"""The search extension."""

from collections.abc import Mapping
from datetime import timedelta
from itertools import starmap

from memory_conformance._check import check
from memory_conformance._checks.writes import let_the_clock_move
from memory_conformance._probe import Probe, attempt, ids
from memory_conformance._signals import Refusal, Skip, expect, expect_equal

_SYNTAX = ('"', "' OR 1=1 --", "a AND NOT (b", "title:* ^x ~2", "\\", "%_", "[[x]] {y}", "&|!<->")


def expect_no_pull(p: Probe, records: Mapping[str, str], otherwise: str) -> None:
    """The records now read alike, so none may lead for the word that is given with it.

    A provider may return records that do not match, so their absence cannot be required.
    They may come in any order, so it has to happen every time.
    """

    def leads(word: str, id: str) -> bool:
        return [found for found in p.recalled(query=word) if found in records.values()][:1] == [id]

    expect(not all(starmap(leads, [*records.items()] * 8)), otherwise)


@check("SEARCH-01")
def old_words_are_forgotten(p: Probe) -> None:
    fields = ["content", "title", *["summary", "tags"] * p.has("details")]
    for field in fields:
        held = {word: p.write(**{field: word}) for word in (p.word(), p.word(), p.word())}
        for id in held.values():
            p.rewrite(id, **{"content": "The same text.", field: "Other"})
        expect_no_pull(p, held, f"a query finds a record by a word that its {field} no longer has")
    held = {word: p.write(word) for word in (p.word(), p.word(), p.word())}
    for word, id in held.items():
        p.delete(id)
        held[word] = p.write("The same text.", id=id)
    expect_no_pull(p, held, "a query finds a record by a word of a deleted one that had its id")


@check("SEARCH-01")
def a_query_finds_the_current_text(p: Probe) -> None:
    old, new, heading = p.word(), p.word(), p.word()
    id = p.write(f"The build uses {old} for caching.", title=f"About {heading}")
    for word in (old, heading):
        expect(
            id in p.recalled(query=f"what is {word}?"), f"a query for {word!r} misses its record"
        )
    p.rewrite(id, text := f"The build uses {new} for caching.")
    found = [record.content for record in p.recall(query=new).records if record.id == id]
    expect_equal(found, [text], "what a query for the new word finds after Update")
    p.rewrite(id, text, title=f"About {(heading := p.word())}")
    expect(id in p.recalled(query=heading), "a query misses a word of the title after Update")
    p.delete(id)
    expect(id not in p.recalled(query=new), "a query finds a deleted record")


@check("SEARCH-01")
def a_query_lifts_no_other_rule(p: Probe) -> None:
    word, mine = p.word(), p.in_project()
    own = [mine.write(f"About {word}, as a {type} record.", type=type) for type in p.types]
    budget = sum(mine.get(id).tokens for id in own) - 1
    expect(mine.recall(budget, query=word).tokens <= budget, "a query went over its budget")
    types = {record.type for record in mine.recall(query=word, types=p.types[:1]).records}
    expect_equal(types, {p.types[0]}, "the types that a query with a type filter returns")
    if mine.caller and "project" in p.scopes:
        foreign = p.in_project().write(f"About {word}, elsewhere.", scope="project")
        for room in (None, 1):
            result = mine.recall(room, query=word)
            named = [*ids(result.records), *(item.id for item in result.left_out)]
            expect(foreign not in named, "a query names another project's record")
    if p.has("ratification", "safe_writes"):
        pending = mine.submit(f"About {word}, unreviewed.", review=True).id
        expect(pending not in mine.recalled(query=word), "a query finds a pending record")
        mine.call("approve_record", id=pending)
        expect(pending in mine.recalled(query=word), "a query misses a record after Approve")


@check("SEARCH-01")
def a_match_is_chosen_when_there_is_room_for_one(p: Probe) -> None:
    held = {word: p.write(f"About {word}.") for word in (p.word(), p.word(), p.word())}
    room = max(p.get(id).tokens for id in held.values())
    for word, id in held.items():
        expect(id in p.recalled(room, query=word), f"with room for one, {word!r} finds another")


@check("SEARCH-01")
def a_query_reads_all_of_a_text(p: Probe) -> None:
    words = [p.word() for _ in range(3)]

    def text(distinct: int) -> str:
        filler = [f"w{n}x" for n in range(distinct)]
        return " ".join((words[0], *filler[::2], words[1], *filler[1::2], words[2]))

    long = attempt(p.write, text(5000))
    long = p.write(text(150)) if isinstance(long, Refusal) else long
    for query in (*words, f"{'Please tell me all that you know. ' * 30}{words[2]}"):
        expect(long in p.recalled(query=query), f"a query for {query[-13:]!r} misses a long record")


@check("SEARCH-01")
def a_query_may_be_in_any_script(p: Probe) -> None:
    words = ("жираф", "καμηλοπάρδαλη", "żółćęś", "زرافة", "麒麟", "기린")
    held = {word: p.write(f"About {word} here.") for word in words}
    room = max(p.get(id).tokens for id in held.values())
    for word, id in held.items():
        found = p.recalled(None if p.residents else room, query=word)
        expect(id in found, f"a query for {word!r} misses its record")


@check("SEARCH-02")
def the_better_match_leads(p: Probe) -> None:
    first, second = p.word(), p.word()
    texts = (f"Only {first} is here.", f"Both {first} and {second}.", f"Only {second} is here.")
    best = [p.write(text) for text in texts][1]
    expect_equal(p.recalled(query=f"{first} {second}")[:1], [best], "the first match")


@check("SEARCH-02")
def strict_keeps_the_unrelated_out(p: Probe) -> None:
    p.write(f"About {(word := p.word())}.")
    unrelated = p.write("Tomatoes ripen in August.")
    strict = p.recalled(query=word, strict=True)
    expect(unrelated not in strict, "a strict query returned an unrelated record")


@check("SEARCH-03")
def a_query_is_only_text(p: Probe) -> None:
    word = p.word()
    id = p.write(f"About {word}.")
    for syntax in _SYNTAX:
        p.recall(query=syntax)
    for query in (f'"{word}', f"NOT {word}", f"-{word}", f"({word}*", f"{word}:"):
        expect(id in p.recalled(query=query), f"the query {query!r} misses the word in it")


@check("SEARCH-04")
def a_record_needs_every_tag(p: Probe) -> None:
    p.needs("details")
    red, blue = f"{p.word()} é_", p.word()
    both = p.write(tags=[red, *(f"t{n}" for n in range(12)), blue])
    _, one = p.write(), p.write(tags=[red])
    p.write(tags=[f"{red}x", blue.upper(), f"{red[:-1]}x", red.replace("é", "e")])
    for tags, wanted in (([red], {both, one}), ([blue, red], {both}), ([red, p.word()], set())):
        expect_equal(set(p.recalled(tags=tags)), wanted, f"Recall for the tags {tags}")
        for records in p.listings(tags=tags):
            expect_equal(set(ids(records)), wanted, f"List for the tags {tags}")


@check("SEARCH-04")
def sectors_filter_a_query(p: Probe) -> None:
    p.needs("cognition")
    word = p.word()
    wanted = p.write(f"About {word}.", sector="episodic")
    other = p.write(f"About {word}, too.", sector="procedural")
    found = p.recalled(query=word, sectors=["episodic", "emotional"])
    expect(wanted in found and other not in found, f"a query for two sectors returned {found}")


@check("SEARCH-05")
def the_time_range_is_half_open(p: Probe) -> None:
    word = p.word()
    early = p.get(p.write(f"First about {word}."))
    let_the_clock_move(early)
    late = p.get(p.write(f"Second about {word}."))
    if late.created_at <= early.created_at:
        raise Skip("the provider's clock did not move")
    p.rewrite(early.id, f"First about {word}, revised.")
    ranges = (
        ({"since": late.created_at}, {late.id}),
        ({"until": late.created_at}, {early.id}),
        (
            {"since": early.created_at, "until": late.created_at + timedelta(days=1)},
            {early.id, late.id},
        ),
    )
    for limits, wanted in ranges:
        found = set(p.recalled(query=word, **limits)) & {early.id, late.id}  # type: ignore[arg-type]
        expect_equal(found, wanted, f"what a query with {' and '.join(limits)} finds")


@check("SEARCH-06")
def explain_gives_every_score(p: Probe) -> None:
    word = p.word()
    own = {p.write(f"{word} " * n + "and other words, " * (4 - n)) for n in (1, 3, 2)}
    explained = p.recall(query=word, explain=True).records
    expect(explained and all(record.score for record in explained), "a record has no score")
    plain = [id for id in p.recalled(query=word) if id in own]
    expect_equal([id for id in ids(explained) if id in own], plain, "the order with explain")


@check("SEARCH-07")
def what_does_not_fit_is_named(p: Probe) -> None:
    word = p.word()
    large = p.get(p.write(f"{word} is described at length. " * 30))
    small = p.write(f"{word}, in short.")
    result = p.recall(large.tokens - 1, query=word)
    left_out = {item.id: item.tokens for item in result.left_out}
    expect_equal(left_out.get(large.id), large.tokens, "in left_out, tokens of the large match")
    expect(small in {*left_out, *ids(result.records)}, "a match is neither returned nor left out")


@check("SEARCH-08")
def the_same_text_is_a_duplicate(p: Probe) -> None:
    p = p.in_project()
    text = f"Deploys of {p.word()} wait for the nightly backup."
    twins = [p.write(text, type=type) for type in p.types]
    similar = p.call("find_similar", type=p.types[0], scope=p.scope, content=text)
    expect_equal([id for id in ids(similar.duplicates) if id in twins], twins[:1], "duplicates")
    if p.caller and "project" in p.scopes:
        foreign = p.in_project().write(text, type=p.types[0], scope="project")
        similar = p.call("find_similar", type=p.types[0], scope="project", content=text)
        expect(foreign not in ids(similar.duplicates), "another project's record is a duplicate")
        p.acting(caller=None).delete(foreign)
    stored = [record for record in p.listed(types=p.types[:1]) if record.content == text]
    expect_equal(len(stored), 1, "the number of records with that text")
