"""The details extension."""

from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.search import expect_no_pull
from memory_conformance._probe import Probe
from memory_conformance._signals import Skip, expect, expect_equal


@check("DETAIL-01")
def details_come_back_as_written(p: Probe) -> None:
    word = p.word()
    details = {
        "summary": "key: value # in short, café",
        "tags": ("Zebra", "a, b", "null", "記憶"),
        "payload": f' {{"secret": "{word}"}}\r\n---\n',
    }
    tokens = p.get(p.write("The same text.")).tokens
    id = p.write("The same text.", **details)
    p.expect_stored({id: {**details, "tokens": tokens}})


@check("DETAIL-01")
def the_payload_is_not_searched(p: Probe) -> None:
    p.needs_a_query()
    held = {word: p.write("The same text.", payload=word) for word in (p.word(), p.word())}
    expect_no_pull(p, held, "a query finds a record by a word of its payload")


@check("DETAIL-02")
def update_keeps_clears_or_replaces_each_detail(p: Probe) -> None:
    held: dict[str, Any] = {"summary": "First", "tags": ("first",), "payload": "1"}
    id = p.write(**held)
    p.rewrite(id, "Only the content changes.")
    p.expect_stored({id: held})
    for field, new in {"summary": "Second", "tags": ("second",), "payload": "2"}.items():
        for value in (new, new[:0]):
            p.rewrite(id, f"Now {field} is {value}.", **{field: value})
            held[field] = value
            p.expect_stored({id: held})


@check("DETAIL-03")
def status_counts_what_the_caller_sees(p: Probe) -> None:
    mine = p.in_project()
    for scope in p.scopes:
        mine.write(scope=scope)
        p.in_project().write(scope=scope)
    before, status, after = len(mine.listed()), mine.call("get_status"), len(mine.listed())
    expect(status.provider, "the status names no provider")
    if before != after:
        raise Skip("someone else is writing")
    expect_equal(status.records, before, "the count of records")
