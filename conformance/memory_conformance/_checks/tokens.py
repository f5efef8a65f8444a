"""The token count of a record."""

from memory_conformance._check import check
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


def _default_count(text: str) -> int:
    return -(-len(text.encode()) // 4)


@check("TOK-01")
def tokens_are_bytes_over_four(p: Probe) -> None:
    counts = [p.get(p.write(text)).tokens for text in _SHAPES]
    if max(counts) != min(counts) or abs(counts[0] - 100) > 10:
        raise Skip(
            f"three texts of 400 bytes count as {counts} tokens, not 100 each: "
            "that conforms only if the provider's host supplies a counter"
        )
    written = {p.write(text, title="A title"): text for text in _SAMPLES}
    p.expect_stored({id: {"tokens": _default_count(text)} for id, text in written.items()})
    for id, text in written.items():
        p.rewrite(id, text * 3)
    p.expect_stored({id: {"tokens": _default_count(text * 3)} for id, text in written.items()})


@check("TOK-02")
def tokens_follow_the_content_alone(p: Probe) -> None:
    short, long = "A few plain words.", "A few plain words, and then more. " * 25
    first, second = p.write(short), p.write(long)
    few, many = p.get(first).tokens, p.get(second).tokens
    expect(0 < few < many, f"{len(short)} bytes count as {few} tokens, and {len(long)} as {many}")
    titled = p.write(short, title="A title, which is not content and so does not count")
    expect_equal(p.get(titled).tokens, few, "tokens, for the same content under a title,")
    p.rewrite(first, long)
    p.rewrite(second, short)
    p.expect_stored({first: {"tokens": many}, second: {"tokens": few}})
