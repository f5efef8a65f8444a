"""Suggested, derived and colliding ids."""

from memory_conformance._check import check
from memory_conformance._invariants import is_slug
from memory_conformance._probe import Probe, attempt
from memory_conformance._signals import Refusal, expect, expect_equal, shown
from memory_conformance._targets._messages import number, text_block


@check("ID-01")
def a_free_suggestion_is_used(p: Probe) -> None:
    for name in (p.name(), f"7{p.name()}", f"{p.name()}-2", f"{p.name()}-".ljust(40, "x")):
        expect_equal(p.write(id=name, title="Another name altogether"), name, "the id")
        expect_equal(p.get(name).id, name, "the id in Get")


@check("ID-02")
def a_derived_id_is_a_readable_slug(p: Probe) -> None:
    words = ["marmot", "census", p.word()]
    title = f"{' '.join(words)} {p.session.mark}"
    id = p.write(f"{title} is due on Friday.", id="", title=title.capitalize())
    readable = any(word in id.lower() for word in words)
    expect(readable, f"the id {id!r} holds no word of the title {title!r}")
    p.get(id)


@check("ID-02")
def any_text_gives_an_id(p: Probe) -> None:
    texts = [(f"{p.word()} a/b: c", ""), ("?!", "…"), ("記憶の覚え書き", "記憶"), ("A.", "../a b")]
    for content, title in texts:
        id = p.write(content, id="", title=title)
        expect_equal(p.get(id).content, content, f"the content of {id!r}")
    if p.over_wire:
        kinds = {"type": number(p.type), "scope": number(p.scope)}
        answer = p.raw("Record", id="", title=p.name(), content=[text_block("A note.")], **kinds)
        expect(is_slug(answer.result.id), f"an empty suggestion gave {shown(answer.result.id)}")


@check("ID-03")
def collisions_are_numbered(p: Probe) -> None:
    name = p.name()
    written = {}
    for n in range(1, 13):
        # Across types and scopes, and once with the very same text.
        type, scope = p.types[n // 3 % len(p.types)], p.scopes[n // 4 % len(p.scopes)]
        content = f"Version {max(n, 2)} of {name}."
        id = p.write(content, id=name, type=type, scope=scope)
        expect_equal(id, f"{name}-{n}" if n > 1 else name, f"the id of write {n} to {name!r}")
        written[id] = {"content": content, "type": type, "scope": scope}
    p.expect_stored(written, types=())


@check("ID-03")
def a_suffix_never_lands_on_a_record(p: Probe) -> None:
    name = p.name()
    written: dict[str, dict[str, str]] = {}

    def add(suggestion: str) -> None:
        content = f"Written as {p.name()}."
        id = p.write(content, id=suggestion)
        expect(id not in written, f"a new record was given the id {id!r}, which is taken")
        written[id] = {"content": content}

    for suggestion in (f"{name}-2", name, name):
        add(suggestion)
    # With a gap in the numbers, counting the records no longer finds a free one.
    p.delete(f"{name}-2")
    del written[f"{name}-2"]
    for suggestion in (name, name, f"{name}-3"):
        add(suggestion)
    p.expect_stored(written)


@check("ID-03")
def derived_and_pending_ids_collide_too(p: Probe) -> None:
    title = f"{p.word()} {p.session.mark}"
    contents = [f"{title} has the same first words each time, then {n}." for n in range(3)]
    results = [p.submit(content, id="", title=title) for content in contents]
    ids = [result.id for result in results]
    expect(len(set(ids)) == len(ids), f"three records with one title got the ids {ids}")
    for id, content in zip(ids, contents, strict=True):
        expect_equal(p.get(id).content, content, f"the content of {id!r}")


@check("ID-04")
def unsafe_suggestions_are_slugged_or_refused(p: Probe) -> None:
    name = p.name()
    long = f"{name}-{'x' * 400}"
    suggestions = [f"../{name}", f"{name}/a", f"{name}\\b", f"A B {name}", f".{name}"]
    suggestions += [name.upper(), f"{name}\nc", f"記憶 {name}", f"{name}.md", long, long]
    if attempt(p.find, "con") is None:
        suggestions.append("CON")
    written = {p.write("The plain one.", id=name): {"content": "The plain one."}}
    for suggestion in suggestions:
        content = f"Written as {p.name()}."
        result = attempt(p.submit, content, id=suggestion)
        if isinstance(result, Refusal):
            expect(result.code != "UNKNOWN", f"the suggestion {shown(suggestion)} gave {result}")
            continue
        expect(result.id not in written, f"{shown(suggestion)} took the id of another record")
        written[p.settle(result)] = {"content": content}
    p.expect_stored(written)
