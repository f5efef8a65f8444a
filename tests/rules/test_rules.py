from dataclasses import FrozenInstanceError
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_protocol import MemoryRecord, rules
from memory_protocol._engine.records.paging import page_token, position_in
from memory_protocol.errors import InvalidArgument


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("Site Roadmap", "site-roadmap"),
        ("../x", "x"),
        ("C:\\a\\b", "c-a-b"),
        ("feedback_testing", "feedback_testing"),
        ("CON", "con-note"),
        ("Memory", "memory-note"),
        ("部署 流程", "部署-流程"),
        ("Příliš žluťoučký", "příliš-žluťoučký"),
        ("हिन्दी भाषा", "हिन्दी-भाषा"),
        ("?!", ""),
    ],
)
def test_slugs(name, slug):
    assert rules.slugify(name) == slug


@given(st.text(), st.text(), st.text(min_size=0, max_size=300), st.integers(2, 10**9))
def test_any_text_gives_a_valid_id_even_with_a_suffix(content, title, suggestion, suffix):
    id = rules.derive_id(content, title, suggestion)
    assert rules.is_valid_id(id)
    assert rules.is_valid_id(rules.with_suffix(id, suffix))
    assert rules.slugify(id) == id


def test_a_suffix_fits_inside_the_id_limit():
    assert len(rules.with_suffix(rules.slugify("語" * 300), 12).encode()) <= 200


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ("[[b]] [[A b]] [[b]]", ("b", "a-b")),
        ("[[a|label]] [[b#part]] [[c.md]]", ("a", "b", "c")),
        ("`[[a]]` [[b]] ``x ` [[c]]``", ("b",)),
        ("```\n[[a]]\n```\n[[b]]\n~~~\n[[c]]", ("b",)),
        ("````\n```\n[[a]]\n````\n[[b]]", ("b",)),
        ("a stray ` and [[a]]\n\nanother ` [[b]]", ("a", "b")),
        ("[[]] [[ ]] [[a\nb]] [[../x]]", ("x",)),
    ],
)
def test_links(content, links):
    assert rules.extract_links(content) == links


@given(st.text("[]`~|# \nab"))
def test_links_are_distinct_slugs(content):
    links = rules.extract_links(content)
    assert len(set(links)) == len(links)
    assert all(link and rules.slugify(link) == link for link in links)


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("a", 1), ("abcd", 1), ("abcde", 2), ("部署", 2)]
)
def test_tokens_are_bytes_over_four(text, tokens):
    assert rules.count_tokens(text) == tokens


def test_packing_skips_what_does_not_fit():
    taken, left_out = rules.pack([SimpleNamespace(tokens=n) for n in (6, 9, 4, 1)], 10)
    assert [[item.tokens for item in side] for side in (taken, left_out)] == [[6, 4], [9, 1]]


def test_type_and_scope_are_immutable():
    record = MemoryRecord(type="user", scope="global", content="x")
    for field in ("type", "scope"):
        with pytest.raises(FrozenInstanceError):
            setattr(record, field, "project")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_a_page_token_round_trips(position):
    assert position_in(page_token(position)) == position


@given(st.text(min_size=1))
def test_a_made_up_page_token_is_refused(token):
    with pytest.raises(InvalidArgument, match="page_token"):
        position_in(token)
