"""List: its filters and its pages."""

from collections import Counter
from functools import partial
from itertools import islice
from typing import Any

from memory_conformance._check import check
from memory_conformance._checks.recall import filters, passes, worded
from memory_conformance._checks.taxonomy import one_of_each
from memory_conformance._probe import Probe, attempt, ids, together
from memory_conformance._signals import Refusal, Violation, expect

_MANY = 130
"""More than the usual default page, and the usual silent cap."""


@check("LST-01")
def list_filters_combine_with_and(p: Probe) -> None:
    written = one_of_each(p)
    for filter in ({}, *filters(p), {"types": [p.type], "status": "canonical"}):
        what = f"List for {worded({k: v for k, v in filter.items() if k != 'status'}) or 'all'}"
        for records in p.listings(**filter):
            for id, fields in written.items():
                if passes(fields["type"], fields["scope"], filter):
                    expect(id in ids(records), f"{what} leaves out {id!r}")


def _paged(p: Probe, size: int, filter: dict[str, Any]) -> list[str]:
    return [record.id for page in p.pages(page_size=size, **filter) for record in page.records]


def _expect_each_once(p: Probe, own: list[str], size: int, filter: dict[str, Any]) -> None:
    before = set(ids(p.listed(**filter)))
    counts = Counter(_paged(p, size, filter))
    wrong = sorted(id for id in {*own, *before, *counts} if counts[id] != 1)
    # Only a quiet store is promised this, and someone else may be writing.
    if wrong and before == set(ids(p.listed(**filter))):
        counts_again = Counter(_paged(p, size, filter))
        lasting = [id for id in wrong if id in own or (id in before and counts_again[id] != 1)]
        if lasting:
            raise Violation(f"pages of {size} show {lasting[0]!r} {counts[lasting[0]]} times")


def _page_sizes(p: Probe, *sizes: int) -> list[int]:
    """Small pages, but never so small that a crowded store takes hundreds of them."""
    return sorted({min(size + len(p.residents) // 40, p.session.page_size) for size in sizes})


@check("LST-02")
def small_pages_show_each_record_once(p: Probe) -> None:
    # Written at once, so that timestamps tie; mixed, so that a filter has something to skip.
    kinds = [(p.type, p.scope), (p.types[-1], p.scopes[-1]), (p.type, p.scope)] * 4
    stem = p.name()
    names = [f"{stem}-{n}" for n in p.random.sample(range(5, 120), len(kinds))]
    own = together(
        partial(p.write, id=name, type=type, scope=scope)
        for name, (type, scope) in zip(names, kinds, strict=True)
    )
    p.rewrite(own[0], "Revised, which may move it in the order.")
    matching = [id for id, kind in zip(own, kinds, strict=True) if kind == (p.type, p.scope)]
    for size in _page_sizes(p, 1, 2, 5, 11, 12):
        _expect_each_once(p, own, size, {})
        _expect_each_once(p, matching, size, {"types": [p.type], "scopes": [p.scope]})


@check("LST-02")
def a_long_list_is_complete(p: Probe) -> None:
    count = _MANY * (1 if p.session.connection.is_only_a_store else 2)
    own = p.write_many(f"One of many, {n}." for n in range(count))
    for size in (0, 50, 100, 250, 1000, 5000):
        if not isinstance(attempt(p.call, "list_records", page_size=size, **p.nearby), Refusal):
            _expect_each_once(p, own, size, p.nearby)


@check("LST-03")
def a_page_is_no_larger_than_asked(p: Probe) -> None:
    for type in (p.types * 7)[:7]:
        p.write(type=type)
    for size in (1, 2, 3, 6):
        for filter in ({}, {"types": p.types[:2]}):
            list(islice(p.pages(page_size=size, **filter), 4))
    for size in (0, 2**31 - 1):
        answer = attempt(p.call, "list_records", page_size=size, **p.nearby)
        if isinstance(answer, Refusal):
            expect(answer.is_bad_argument, f"a page size of {size} gave {answer}")
        else:
            expect(answer.records or answer.next_page_token, f"a page size of {size} lists nothing")


@check("LST-04")
def a_bad_page_token_is_refused(p: Probe) -> None:
    p.write()
    p.write()
    first = ids(p.call("list_records", page_size=2).records)
    # Where a token is just the last id, any text is a position. These two are at opposite ends.
    answers = [
        attempt(p.call, "list_records", page_size=2, page_token=token)
        for token in ("!! not a token", "~~ not a token", "zzzzzzz")
    ]
    for answer in answers:
        if isinstance(answer, Refusal):
            expect(answer.is_bad_argument, f"a bad page token gave {answer}")
    again = [not isinstance(a, Refusal) and ids(a.records) == first for a in answers]
    expect(not all(again), "bad page tokens were accepted, and the list started again")
