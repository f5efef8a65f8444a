"""The metadata extension."""

from memory_conformance._check import check
from memory_conformance._checks.search import expect_no_pull
from memory_conformance._probe import Probe, ids
from memory_conformance._signals import expect, expect_equal

_AWKWARD = {
    "Site": " Oslo ",
    "site": "007",
    "a.b": "",
    "記憶 =": 'null, "x": {1}\n',
    "type": "true",
}


@check("META-01")
def metadata_comes_back_as_written(p: Probe) -> None:
    tokens = p.get(p.write("The same text.")).tokens
    id = p.write("The same text.", metadata=_AWKWARD)
    p.expect_stored({id: {"metadata": _AWKWARD, "tokens": tokens}})


@check("META-01")
def metadata_is_not_searched(p: Probe) -> None:
    p.needs_a_query()
    held = {word: p.write("The same text.", metadata={word: word}) for word in (p.word(), p.word())}
    expect_no_pull(p, held, "a query finds a record by a word of its metadata")


@check("META-02")
def update_keeps_clears_or_replaces_metadata(p: Probe) -> None:
    first, second = {"a": "1", "b": "2"}, {"b": "3"}
    id = p.write(metadata=first)
    for given, wanted in ((None, first), (second, second), ({}, {})):
        p.rewrite(id, "Revised.", metadata=given)
        p.expect_stored({id: {"metadata": wanted}})


@check("META-03")
def a_record_needs_every_pair(p: Probe) -> None:
    key, other = p.word(), p.word()
    both, one = p.write(metadata={key: "a=b", other: "2"}), p.write(metadata={key: "a=b"})
    moved = p.write(metadata={key: "a=b"})
    p.rewrite(moved, "Revised.", metadata={key: "A=B"})
    for alike in ({f"{key}=a": "b"}, {key: "a=bc", other: "2"}, {other: "a=b", key: "2"}):
        p.write(metadata=alike)
    for pairs, wanted in (
        ({key: "a=b"}, {both, one}),
        ({other: "2", key: "a=b"}, {both}),
        ({key: "A=B"}, {moved}),
        ({key: ""}, set()),
    ):
        for records in p.listings(metadata=pairs):
            expect_equal(set(ids(records)), wanted, f"List for the metadata {pairs}")
        recalled = set(p.recalled(metadata=pairs))
        expect(recalled <= wanted, f"Recall for the metadata {pairs} returns {sorted(recalled)}")
        p.expect_recalled(wanted, metadata=pairs)
