"""The token count of a record."""

from memory_conformance._check import check
from memory_conformance._invariants import default_tokens
from memory_conformance._probe import Probe
from memory_conformance._signals import Skip, expect, expect_equal

# A real tokenizer, or a count of words, is far from bytes ÷ 4 on at least one of these.
_SHAPES = ("a " * 199 + "ab", "abcdefghij" * 40, "1,2;3.4!" * 50)
_SAMPLES = (
    "a",
    "abcd",
    "abcde",
    "abcdef",
    "abcdefg",
    "é" * 9,
    "記憶" * 7,
    "🙂" * 5,
    " a \n\n\n\n\n",
)


@check("TOK-01")
def tokens_are_bytes_over_four(p: Probe) -> None:
    if p.session.own_token_counter:
        raise Skip("the run was told that the provider has its own token counter")
    counts = [p.get(p.write(text)).tokens for text in _SHAPES]
    expect(
        counts == list(map(default_tokens, _SHAPES)),
        f"three texts of 400 bytes count as {counts} tokens, not 100 each; "
        "if the provider was given a counter, pass --own-token-counter",
    )
    written = {p.write(text, title="A title"): text for text in _SAMPLES}
    p.expect_stored({id: {"tokens": default_tokens(text)} for id, text in written.items()})
    for id, text in written.items():
        p.rewrite(id, text * 3)
    p.expect_stored({id: {"tokens": default_tokens(text * 3)} for id, text in written.items()})


@check("TOK-02")
def tokens_follow_the_content_alone(p: Probe) -> None:
    short, long = "A few plain words.", "A few plain words, and then more. " * 25
    first, second = p.write(short), p.write(long)
    few, some, many = (p.get(id).tokens for id in (first, p.write(long[:170]), second))
    expect(
        0 < few < some < many,
        f"{len(short)}, 170 and {len(long)} bytes count as {few}, {some} and {many} tokens",
    )
    titled = p.write(short, title="A title, which is not content and so does not count")
    expect_equal(p.get(titled).tokens, few, "tokens, for the same content under a title,")
    p.rewrite(first, long)
    p.rewrite(second, short)
    p.expect_stored({first: {"tokens": many}, second: {"tokens": few}})
