"""Content, titles and links."""

from typing import Any

from memory_conformance._check import check
from memory_conformance._checks._texts import AWKWARD, TITLES, generated, of_size
from memory_conformance._probe import BAD_ARGUMENT, Probe, attempt, core_fields, refused
from memory_conformance._signals import Refusal, Skip, expect, expect_equal
from memory_conformance._targets._messages import number, text_block
from memory_protocol._wire.content_pb2 import ContentBlock
from memory_protocol.model import RecordResult, RecordStatus

_OTHER_KINDS = ("tool_use", "tool_result", "image", "thinking", "redacted_thinking", "document")
NOT_TEXT: dict[str, list[Any]] = {
    **{f"text and a {kind} block": [text_block("Text."), {kind: {}}] for kind in _OTHER_KINDS},
    "a block of no kind, then text": [{}, text_block("Text.")],
    # Field 99, as a later version of the protocol might send.
    "text and a block of a newer kind": [
        text_block("Text."),
        ContentBlock.FromString(b"\x9a\x06\0"),
    ],
    "an image": [{"image": {"data": b"\x89PNG", "media_type": "image/png"}}],
    "a thinking block": [{"thinking": {"text": "Hmm."}}],
    "no blocks": [],
    "an empty text block": [text_block("")],
}
_BATCH = 8


def _round_trip(p: Probe, texts: list[str]) -> None:
    """Through Record and then Update, a few at a time so that Recall shows them too."""
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        ids = [p.write(text) for text in batch]
        p.expect_stored({id: {"content": text} for id, text in zip(ids, batch, strict=True)})
        moved = dict(zip(ids, batch[1:] + batch[:1], strict=True))
        for id, text in moved.items():
            p.rewrite(id, text)
        p.expect_stored({id: {"content": text} for id, text in moved.items()})
        for id in ids:
            p.delete(id)


@check("TXT-01")
def awkward_content_is_verbatim(p: Probe) -> None:
    _round_trip(p, list(AWKWARD))


@check("TXT-01")
def generated_content_is_verbatim(p: Probe) -> None:
    _round_trip(p, [generated(p.random) for _ in range(2 * _BATCH)])


@check("TXT-01")
def doubtful_content_is_verbatim_or_refused(p: Probe) -> None:
    for text in (" \n\t", "before\x00after"):
        id = attempt(p.write, text)
        if isinstance(id, Refusal):
            expect(id.is_bad_argument, f"the content {text!r} gave {id}")
        else:
            p.expect_stored({id: {"content": text}})


@check("TXT-02")
def blocks_are_joined_with_nothing_between(p: Probe) -> None:
    parts = ["un", "broken ", " and\n", "cafe", "\u0301", "un"]
    kinds = {"type": number(p.type), "scope": number(p.scope)}

    def settled(answer: Any) -> str:
        pending = answer.result.status == number(RecordStatus.PENDING)
        status = RecordStatus.PENDING if pending else RecordStatus.CANONICAL
        return p.settle(RecordResult(id=answer.result.id, status=status))

    id = settled(p.raw("Record", id=p.name(), content=list(map(text_block, parts)), **kinds))
    p.expect_stored({id: {"content": "".join(parts)}})
    parts.reverse()
    settled(p.raw("UpdateRecord", id=id, content=list(map(text_block, parts))))
    p.expect_stored({id: {"content": "".join(parts)}})


def _whole_or_refused(p: Probe, field: str, values: list[str]) -> None:
    """The first value is within every provider's limit."""
    updated = p.write("Short.", title="Short")
    held = {"content": "Short.", "title": "Short"}
    for value in values:
        name, fields = p.name(), {"content": "Short.", "title": "Short", field: value}
        what = f"{field} of {len(value.encode()):,} bytes"
        outcomes = [attempt(p.write, id=name, **fields), attempt(p.rewrite, updated, **fields)]
        for outcome in outcomes:
            if isinstance(outcome, Refusal):
                expect(outcome.is_past_a_limit and value != values[0], f"{what} gave {outcome}")
        held = held if isinstance(outcomes[1], Refusal) else fields
        if isinstance(outcomes[0], Refusal):
            expect(p.find(name) is None, f"{what} was refused, yet stored")
            p.expect_stored({updated: held})
        else:
            p.expect_stored({updated: held, outcomes[0]: fields})
            p.delete(outcomes[0])


@check("TXT-03")
def large_content_is_whole_or_refused(p: Probe) -> None:
    sizes = (1000, 5000, 20_000, 70_000, 300_000, (1 << 20) + 5000)
    _whole_or_refused(p, "content", [of_size(size) for size in sizes])


@check("TXT-03")
def long_titles_are_whole_or_refused(p: Probe) -> None:
    _whole_or_refused(p, "title", [f"{'Long title. ' * 500:.{n - 1}}!" for n in (80, 300, 5000)])


@check("TXT-04")
def titles_are_verbatim(p: Probe) -> None:
    ids = [p.write(title=title) for title in TITLES]
    p.expect_stored({id: {"title": title} for id, title in zip(ids, TITLES, strict=True)})
    moved = dict(zip(ids, reversed(TITLES), strict=True))
    for id, title in moved.items():
        p.rewrite(id, "Revised.", title=title)
    p.expect_stored({id: {"title": title} for id, title in moved.items()})


@check("TXT-05")
def empty_content_is_refused(p: Probe) -> None:
    name, id = p.name(), p.write("Kept.", title="Kept")
    with refused("Record with empty content", *BAD_ARGUMENT):
        p.submit("", id=name, title="Only a title")
    with refused("Update with empty content", *BAD_ARGUMENT):
        p.rewrite(id, "", title="Changed")
    expect(p.find(name) is None, "a refused Record was stored")
    p.expect_stored({id: {"content": "Kept.", "title": "Kept"}})


@check("TXT-05")
def blocks_other_than_text_are_refused(p: Probe) -> None:
    name, id = p.name(), p.write("Kept.", title="Kept")
    for what, blocks in NOT_TEXT.items():
        with refused(f"Record with {what}", *BAD_ARGUMENT):
            p.raw("Record", id=name, type=number(p.type), scope=number(p.scope), content=blocks)
        with refused(f"Update with {what}", *BAD_ARGUMENT):
            p.raw("UpdateRecord", id=id, title="Changed", content=blocks)
    expect(p.find(name) is None, "a refused Record was stored")
    p.expect_stored({id: {"content": "Kept.", "title": "Kept"}})


@check("LNK-01")
def links_follow_the_content(p: Probe) -> None:
    # Another type and scope, a dangling name, and two links on one line.
    near, far, dangling = p.write(), p.write(type=p.types[-1], scope=p.scopes[-1]), p.name()
    texts = {
        f"See [[{near}]] and [[{far}]].\nLater, [[{dangling}]].": {near, far, dangling},
        f"Now only [[{far}]], and [brackets].": {far},
        "No links at all.": set(),
        "".join(f"[[a{n}]]" for n in range(120)): {f"a{n}" for n in range(120)},
        f"[[{near}]] again.": {near},
    }
    id, found = "", []
    for text in texts:
        id = p.rewrite(id, text) if id else p.write(text)
        found.append(p.get(id).links)
        p.expect_stored({id: {"links": found[-1]}})
    if not any(found):
        raise Skip("the provider leaves links empty")
    for links, (text, names) in zip(found, texts.items(), strict=True):
        expect_equal(sorted(set(links)), sorted(names), f"links, for the content {text!r},")


@check("LNK-02")
def links_may_dangle(p: Probe) -> None:
    target, name = p.write(type=p.types[-1], scope=p.scopes[-1]), p.name()
    id = p.write(f"See [[{target}]], [[{p.name()}]] and itself, [[{name}]].", id=name)
    before = p.get(id)
    p.delete(target)
    p.expect_stored({id: core_fields(before)})
    p.rewrite(id, f"Still [[{target}]].")
