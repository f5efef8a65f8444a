"""Text that stores tend to change on its way through."""

import random

AWKWARD = (
    "  leading and trailing  ",
    "\n\nblank lines\n\n\n\nall round\n\n",
    "one final newline\n",
    "\ttabs\tand   runs of spaces \n at line ends \t",
    "windows\r\nline ends\r\nand an old\rone\r",
    "\ufeffa byte order mark, no\u00a0break, zero\u200bwidth, soft\u00adhyphen\u3000",
    "separators\u2028\u2029\x85\x0b\x0c and controls \x01\x1b[31m\x7f",
    "composed caf\u00e9, decomposed cafe\u0301, \u212b, \ufb01, \uff21, \u2460, \u1112\u1161\u11ab",
    "MiXeD Case, İstanbul, ß, ΟΔΟΣ, “curly” — dashes…",
    "日本語 한국어 العربية עברית हिन्दी ไทย Русский \u202ereversed",
    "👩‍👩‍👧‍👦 🇯🇵 ✌🏽 𝒳 𠮷 \ufffd \U0010fffd",
    "---\nid: other\ntype: reference\ntitle: Not this\n---\nfront matter\n---\nand a rule",
    "---",
    "key: value\n- item\n# heading\n&anchor *alias !!str |\n...",
    "null",
    "007",
    '{"json": [1.0, "\\u00e9\\n"]}',
    "'single' \"double\" `tick` back\\slash \\n \\\\ '' \"\"",
    "<b>html</b> &amp; & <!-- comment --> <script>x</script>",
    "%s %d 100% %41 a+b {0} {{x}} ${HOME} $1 $& ? :name; -- sql, a|b",
    "```python\nprint('[[in code]]')\n```\n[[Some Link|label]] and [text](http://example.com)",
)
"""Each must come back verbatim."""

TITLES = (
    "Plain title",
    "key: value # not a comment",
    "\"double\" and 'single' quotes, back\\slash",
    "- [a, b] {c: d} &e *f !g |",
    "null",
    "1.50",
    "caf\u00e9 cafe\u0301 \ufb01 記憶 🧠",
    "two  spaces, <b>&amp;</b> 100%",
    "Eighty characters: ".ljust(80, "x"),
)

_RANGES = (
    (0x20, 0x7E),
    (0x09, 0x0D),
    (0xA0, 0x36F),
    (0x370, 0x6FF),
    (0x900, 0xE7F),
    (0x2000, 0x22FF),
    (0x3040, 0x9FFF),
    (0xAC00, 0xD7A3),
    (0xF900, 0xFB4F),
    (0x1F300, 0x1FAFF),
    (0x20000, 0x2A6DF),
)


def generated(chance: random.Random) -> str:
    """Up to about 600 bytes, of runs in any script and pieces of awkward text."""
    pieces = ["x"]
    for _ in range(chance.randint(1, 5)):
        low, high = chance.choice(_RANGES)
        pieces.append("".join(chr(chance.randint(low, high)) for _ in range(chance.randint(1, 12))))
        pieces.append(chance.choice(AWKWARD)[: chance.randint(0, 20)])
    chance.shuffle(pieces)
    return "".join(pieces)


def of_size(size: int) -> str:
    """Exactly `size` bytes. Wide characters straddle any cut; few words keep indexing quick."""
    lines = (f"{n} é語🙂 {'→' * (300 + n % 7)}\n" for n in range(size // 900 + 1))
    text = "".join(lines).encode()[: size - 3].decode(errors="ignore")
    return text + "end".rjust(size - len(text.encode()), "-")
