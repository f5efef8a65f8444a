"""Whatever a parser is given, it answers or raises one of our errors. Nothing here is dialled."""

import json
from contextlib import suppress
from dataclasses import fields, replace
from datetime import UTC, datetime
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol import Memory, model, rules
from memory_protocol._cli.json_input import JsonFile
from memory_protocol._engine.recall.dates import periods_in
from memory_protocol._engine.records.paging import page_token
from memory_protocol.errors import FailedPrecondition, InvalidArgument, MemoryProtocolError
from memory_providers._files._document import Document
from memory_providers._files._encoding import Unreadable, decode
from memory_providers._files._format import edit_document, read_record

NOW = datetime(2024, 2, 29, 12, tzinfo=UTC)
ODD = ["\0", "\x85", "\u2028", "\ufeff", "\xa0", "İ", "²", "٣", "\u0301", "日本", "😀", "\\", "%"]


def made_of(*pieces, odd=ODD):
    return st.lists(st.sampled_from([*pieces, *odd]), max_size=14).map("".join)


values = made_of(
    *"[]{}'\",:#|>&*!-~ ",
    *("\n  ", "\n  - ", "a", "true", "user", "0.5", "nan", "\\ud800", "\\U00110000", "*a", "!!set"),
    *("2026-03-01", "0001-01-01T00:00+23:00", "9999-12-31T23:59-23:00", "type: user"),
)
keys = st.sampled_from(
    [
        "name",
        "description",
        "type",
        "scope",
        "tags",
        "created",
        "modified",
        "importance",
        "pinned",
        "kind",
        "sources",
        "payload",
        "verbatim",
        "format",
        "id",
        "metadata",
        "project_key",
        "superseded_by",
    ]
)
header_lines = st.builds("{}{}: {}\n".format, st.sampled_from(["", "  ", "\t"]), keys, values)
headers = st.lists(header_lines, max_size=5).map("".join)

scalars = st.one_of(
    st.sampled_from([None, True, -1, 2**64, 1e308, float("nan"), "user", "session", "pending"]),
    st.sampled_from(["2026-03-01", "0001-01-01T00:00:00Z", "9998-12-31T23:59:59-23:00", 1e18]),
    made_of("a", "/", ".", " ", "\ud800"),
)
inner_keys = st.sampled_from(
    [
        "content",
        "title",
        "tags",
        "proposed_at",
        "proposed_by",
        "used_at",
        "strength",
        "count",
        "rungs",
        "session",
    ]
)
json_values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(inner_keys, scalars)
record_fields = st.sampled_from([field.name for field in fields(model.MemoryRecord)])


@given(headers, values)
def test_a_header_that_reads_can_be_edited_or_says_why_not(header, body):
    with suppress(Unreadable, FailedPrecondition):
        document = Document(f"---\n{header}---\n{body}")
        old, _ = read_record(document, "note", NOW, NOW)
        edit_document(document, old, replace(old, content="New.", tags=(), title="A: b"))
        new, _ = read_record(Document(document.text), "note", NOW, NOW)
        assert (new.content, new.tags, new.title, new.type) == ("New.", (), "A: b", old.type)


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\0\0\xfe\xff"]), st.binary())
def test_any_bytes_decode_to_valid_text_or_are_skipped(mark, data):
    with suppress(Unreadable):
        text = decode(mark + data).text
        assert text.encode().decode() == text


@given(made_of("[[", "]]", "[[a]]", "`", "```", "~~~", "\n", "|", "#", ".md", "con", "b ", "_"))
def test_every_link_is_a_name_that_a_record_could_have(text):
    for link in rules.extract_links(text):
        assert rules.is_valid_id(link)
        assert rules.slugify(link) == link


@given(
    made_of(
        *("in ", "last ", "past ", "ago ", "of ", "may ", "feb ", "29 ", "31st ", "0 ", "999 "),
        *("1900 ", "2099", "-00", "-13", "-02", "years ", "weeks ", "winter ", "monday ", "٢٠ "),
    )
)
def test_a_period_never_ends_before_it_starts(query):
    periods, _ = periods_in(query, NOW)
    assert all(period.start < period.end for period in periods)


@given(made_of("record:", "change:", "sleep", ":", "a", "/", "9", "1e999", "nan", " ", "-", "="))
def test_a_made_up_page_token_gets_a_page_or_a_refusal(memory, position):
    provider = memory.provider
    for call, request in (
        (provider.list_records, model.ListRecordsRequest),
        (provider.list_links, model.ListLinksRequest),
        (provider.export_records, model.ExportRequest),
        (provider.sleep, model.SleepRequest),
    ):
        with suppress(InvalidArgument):
            assert call(request(page_token=page_token(position))).next_page_token == ""
        if position:
            with pytest.raises(InvalidArgument, match="page_token"):
                call(request(page_token=position))


@given(st.dictionaries(record_fields, json_values, max_size=3))
def test_whatever_is_imported_can_be_read_slept_on_and_imported_again(clock, given_fields):
    def fresh():
        return Memory.open("memory:", project="shop", session="s1", clock=clock)

    with fresh() as memory, fresh() as copy:
        try:
            memory.load([{"content": "We deploy on Tuesdays.", "type": "project"} | given_fields])
        except MemoryProtocolError:
            assert list(memory.export()) == []
            return
        memory.recall("deploy", include_pending=True, explain=True)
        for record in memory.list():
            memory.explain(record.id)
        memory.sleep()
        assert copy.load(json.loads(json.dumps(list(memory.export())))).imported == 1


@given(made_of(*'[]{}",:1 \n\r', '{"a":1}', '{"records":[', "//", "```", "NaN", "9" * 5000))
def test_a_broken_import_file_is_refused_by_name(text):
    try:
        lines = [line for line, _ in JsonFile(BytesIO(text.encode()), "in", None).values("records")]
    except InvalidArgument as error:
        lines = []
        refusal = str(error)
        assert refusal.startswith(("in, line ", "in is empty"))
    assert lines == sorted(lines)


urls = made_of(*"@:/?&=[]#,. ", "host", "5432", "99999", "token=", "timeout=", "%ff", "%00", "::1")


@given(urls, urls)
def test_a_grpc_url_parses_or_is_refused_without_its_token(before, after):
    endpoint = pytest.importorskip("memory_protocol.grpc._endpoint")
    message = ""
    try:
        arguments = endpoint.url_arguments(f"grpc://{before}?token=hunter2{after}")
        endpoint.checked_timeout(arguments.get("timeout", 1))
        if not arguments["address"].startswith("unix:"):
            endpoint.split_address(arguments["address"], 1)
    except InvalidArgument as error:
        message = str(error)
    assert "hunter2" not in message


@given(urls, urls)
def test_a_postgresql_url_parses_or_is_refused_without_its_password(before, after):
    pytest.importorskip("psycopg")
    from memory_providers._postgres.address import parameters_in, place_of

    try:
        shown = place_of(parameters_in(f"postgresql://me:{before}hunter2@{after}"))
    except InvalidArgument as error:
        shown = str(error)
    assert "hunter2" not in shown


callers = st.dictionaries(st.sampled_from([*vars(model.Caller()), "self"]), json_values)


@given((callers | json_values).map(lambda v: json.dumps(v).encode()) | st.binary())
def test_caller_metadata_is_refused_or_survives_being_passed_on(data):
    metadata = pytest.importorskip("memory_protocol.grpc._metadata")
    with suppress(InvalidArgument):
        caller = metadata.read_metadata({metadata.CALLER: data})["caller"]
        passed_on = dict(metadata.write_metadata("default", caller))
        assert metadata.read_metadata(passed_on) == {"caller": caller}
