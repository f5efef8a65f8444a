"""Cognition: working memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memory_conformance._check import check
from memory_conformance._checks._cognition import Subject, scratch
from memory_conformance._probe import Probe
from memory_conformance._signals import Refusal, expect, expect_equal


@contextmanager
def _holding(s: Subject, *texts: str) -> Iterator[list[str]]:
    s.needs("caller")
    held = [s.call("hold", content=text).id for text in texts]
    try:
        yield held
    finally:
        for id in held:
            with suppress(Refusal):
                s.call("release", id=id)


def _held(s: Subject) -> list[str]:
    return [item.content for item in s.call("list_held").items]


@check("COG-23")
def each_session_has_its_own_ring(p: Probe) -> None:
    s = Subject(p)
    with _holding(s, "one", "two", "three"):
        wanted = ["one", "two", "three"][-s.policy.working_items :]
        expect_equal(_held(s), wanted, "what is held")
        assert s.caller
        expect_equal(_held(s.in_project(project=s.caller.project)), [], "another session's ring")


@check("COG-23")
def the_oldest_item_drops_out(p: Probe) -> None:
    with scratch(p) as s:
        s.use_policy(working_items=2)
        with _holding(s, "one", "two", "three"):
            expect_equal(_held(s), ["two", "three"], "what a ring of two holds")


@check("COG-24")
def an_item_is_no_record_until_promoted(p: Probe) -> None:
    s, word = Subject(p), p.word()
    with _holding(s, word) as [id]:
        near = {"scopes": [scope for scope in s.scopes if scope != "global"]}
        shown = [*s.listed(**near), *s.recall(None, **near).records]
        if s.has("transfer"):
            shown += s.exported()
        expect(all(record.content != word for record in shown), "a held item shows as a record")
        promoted = s.call("promote", id=id, type=s.type, scope=s.scope)
        s.own(promoted.id)
        expect_equal(s.get(promoted.id).content, word, "the promoted record's content")
        expect_equal(_held(s), [], "what is held after Promote")
    with _holding(s, word) as [id]:
        s.call("release", id=id)
        expect_equal(_held(s), [], "what is held after Release")
