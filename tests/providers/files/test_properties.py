"""Seeded fuzzing of the reader, and of writing a record and reading it back."""

import shutil
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memory_protocol import rules
from memory_protocol.model import (
    Kind,
    MemoryRecord,
    MemoryScope,
    MemoryType,
    Policy,
    Provenance,
    RecordStatus,
    Revision,
    Sector,
    Usage,
)
from memory_protocol.store import RECORD, cache_dir, encode_record
from memory_providers import FileStore
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode, encode
from memory_providers._files._format import edit_document, new_document, read_record

THEN = datetime(2026, 1, 1, tzinfo=UTC)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def joined(pieces, **sizes):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), **sizes).map("".join)


AWKWARD = [*"\n\r\0\t \"'#:\\|>[]{},~\ufeff\x85\u2028", "\r\n", "---\n", "name: x\n", "null", "a"]
texts = joined(AWKWARD, max_size=6)
names = st.text(st.characters(min_codepoint=32, exclude_categories=["Cs"]), max_size=6)
dates = st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
AUTHORED = {
    "content": texts.filter(bool),
    "title": texts,
    "summary": texts,
    "payload": texts,
    "tags": st.lists(names.filter(bool), max_size=3).map(tuple),
    "updated_at": dates | st.just(THEN),
    "kind": st.none() | st.sampled_from(Kind),
    "importance": st.just(0.75) | st.floats(0, 1),
    "pinned": st.booleans(),
    "superseded_by": names,
}
records = st.builds(
    MemoryRecord,
    **AUTHORED,
    id=(st.sampled_from(["a", "README", "con", "a:b", "a b."]) | names).filter(rules.is_valid_id),
    type=st.sampled_from(MemoryType),
    scope=st.sampled_from(MemoryScope),
    status=st.just(RecordStatus.CANONICAL) | st.sampled_from(RecordStatus),
    created_at=dates | st.just(THEN),
    date_estimated=st.booleans(),
    provenance=st.builds(Provenance, session=names, turn=names, writer=names),
    owner=names,
    alias=names,
    receipt=names,
    supersedes=names,
    sector=st.sampled_from(Sector),
    sector_chosen=st.booleans(),
    archived=st.booleans(),
    consolidated=st.booleans(),
    sources=st.lists(names, max_size=2).map(tuple),
    waypoints=st.lists(names, max_size=2).map(tuple),
    usage=st.none() | st.builds(Usage, strength=st.floats(0, 1), used_at=dates),
    revision=st.none() | st.builds(Revision, content=AUTHORED["content"], proposed_at=dates),
)

LINES = ["---", "---", "", "...", "# c", "prose", "  more", "- a", "  - b", "metadata:", "\t"]
LINES += ["metadata: {type: user, tags: [a]}", "metadata: {", "metadata: x", "name:", "name: n"]
LINES += ["title: t", "description: |", 'description: "', "description: d", "type: user", "tags:"]
LINES += [
    "  type: feedback",
    "    name: deep",
    "  verbatim: true",
    "kind: goal",
    "tags: [[",
    "k: v",
]
LINES += ["  modified: 2026-02-02", "date: 0001-01-01T00:00+09:00", "importance: nan", "pinned: no"]
lines = st.lists(
    st.tuples(st.sampled_from(LINES) | texts, st.sampled_from(["\n", "\n", "\n", "\r\n", "\r"])),
    max_size=8,
).map(lambda pairs: "".join(map("".join, pairs)))
files = lines | st.tuples(lines, lines).map(lambda parts: "---\n{}---\n{}".format(*parts))
saved = st.builds(str.encode, files, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


def parse(data):
    return read_record(Document(decode(data).text), "id", THEN, THEN)[0]


@seeded(400)
@given(saved | st.binary(max_size=40) | st.builds(bytes.__add__, saved, st.binary(max_size=4)))
def test_any_bytes_give_a_valid_record_or_a_reason(data):
    with suppress(Unreadable):
        assert rules.complete(parse(data)).tokens > 0


@seeded(400)
@given(saved, st.fixed_dictionaries({}, optional=AUTHORED))
@example(b"---\n    name: deep\nmetadata: {\n---\n", {"content": "\n"})
@example(b"---\r", {"content": "\r"})
@example(b"---\nname: a\r---\rtext", {"content": "\n"})
@example(b"---\nname: a\r---\rtext", {"content": "\nafter a blank line"})
def test_any_readable_file_can_be_edited_into_any_record(data, changes):
    try:
        old = parse(data)
    except Unreadable:
        return
    encoding = decode(data)
    document, new = Document(encoding.text), replace(old, **changes)
    edit_document(document, old, new)
    assert parse(encode(document.text, encoding)) == new


@seeded(100)
@given(records.filter(lambda record: record.scope != "session"))
def test_a_header_that_we_write_means_the_same_to_yaml(record):
    text = new_document(record, state_id=False).text
    header = yaml.safe_load(text[: text.index("\n---\n")])
    assert header.get("name", "") == record.title
    assert header.get("description", "") == record.summary
    assert header["metadata"].get("payload", "") == record.payload
    assert tuple(header["metadata"].get("tags", ())) == record.tags


@seeded(100)
@given(records, records, st.booleans())
def test_a_record_reads_back_equal_without_the_cache(first, second, own_count):
    second = replace(second, id=first.id)
    count = len if own_count else rules.count_tokens
    old, new = (
        encode_record(rules.complete(r, count), "default", Policy()) for r in (first, second)
    )
    with (
        tempfile.TemporaryDirectory() as parent,
        closing(FileStore(Path(parent, first.id))) as store,
    ):

        def read_afresh():
            store.close()
            shutil.rmtree(cache_dir())
            return store.get("default", RECORD, first.id)

        assert store.insert(old)
        assert read_afresh() == old
        assert store.replace(new, old.version)
        assert read_afresh() == new
        assert store.remove(new)
        assert read_afresh() is None
