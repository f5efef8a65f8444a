"""The reference providers' limits: at each one a write succeeds, and just past it is refused."""

from typing import Any

from memory_conformance._check import check
from memory_conformance._checks._texts import of_size
from memory_conformance._probe import Probe, expect_fields, refused
from memory_conformance._signals import expect
from memory_protocol.model import MemoryRecord

_MIB = 1 << 20


def _expect_limit(p: Probe, field: str, at: Any, past: Any) -> None:
    id = p.write(**{"content": "Short.", field: at})
    expect_fields(p.acting(extended=field not in ("content", "title")).get(id), {field: at}, "Get")
    fields = {"content": "Short.", field: past}
    with refused(f"Record with {field} past the limit", "INVALID_ARGUMENT"):
        p.submit(**fields)
    with refused(f"Update with {field} past the limit", "INVALID_ARGUMENT"):
        p.rewrite(id, **fields)
    if p.has("transfer"):
        with refused(f"Import with {field} past the limit", "INVALID_ARGUMENT"):
            p.plant(MemoryRecord(id=p.name(), type=p.type, scope=p.scope, **fields))


@check("LIMIT-01")
def content_holds_one_mebibyte(p: Probe) -> None:
    text = of_size(_MIB)
    _expect_limit(p, "content", text, f"{text}!")


@check("LIMIT-02")
def a_title_holds_a_thousand_characters(p: Probe) -> None:
    _expect_limit(p, "title", "é" * 1000, "e" * 1001)
    if p.has("details"):
        _expect_limit(p, "summary", "é" * 4000, "e" * 4001)


@check("LIMIT-03")
def an_id_holds_two_hundred_bytes(p: Probe) -> None:
    name = f"{p.name()}-{'語' * 100}"
    for id in (p.write(id=name), p.write(id=name)):
        expect(190 < len(id.encode()) <= 200, f"a long suggestion gave {len(id.encode())} bytes")


@check("LIMIT-04")
def a_record_holds_sixty_four_tags(p: Probe) -> None:
    p.needs("details")
    tags = tuple(f"tag-{n}" for n in range(65))
    _expect_limit(p, "tags", tags[:64], tags)
    _expect_limit(p, "tags", ("t" * 200,), ("t" * 201,))


@check("LIMIT-05")
def an_answer_fits_one_message(p: Probe) -> None:
    for _ in range(5):
        p.write("." * (_MIB - 100_000))
    near = {"types": [p.type], "scopes": [p.scope]}
    for answer in (*p.pages(page_size=5000, **near), p.recall(10 * _MIB, **near)):
        size = sum(len(record.content.encode()) for record in answer.records)
        expect(size < 4 * _MIB, f"one answer holds {size:,} bytes of content")
        expect(
            len(answer.records) <= 1000 or not hasattr(answer, "next_page_token"),
            "a page holds over 1,000 records",
        )
