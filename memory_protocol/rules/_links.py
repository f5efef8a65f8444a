"""`[[links]]` in a record's content."""

import re
from collections.abc import Iterator

from memory_protocol.rules._ids import slugify

MAX_LINKS = 1000

_FENCE = r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})"
_TICKS = r"`+"
_PARAGRAPH_BREAK = r"\n[ \t\r]*\n"
_LINK = r"\[\[([^\[\]\n]{1,1000})\]\]"


def extract_links(content: str) -> tuple[str, ...]:
    """The first 1,000 names that `content` links to outside code, as slugs, without repeats.

    `[[name|label]]`, `[[name#heading]]` and `[[name.md]]` all link to `name`.
    """
    if "[[" not in content:
        return ()
    targets = (
        re.split(r"[|#]", target, maxsplit=1)[0].strip().lower().removesuffix(".md")
        for paragraph in re.split(_PARAGRAPH_BREAK, "".join(_outside_fences(content)))
        for prose in _outside_code_spans(paragraph)
        for target in re.findall(_LINK, prose)
    )
    return tuple(dict.fromkeys(filter(None, map(slugify, targets))))[:MAX_LINKS]


def _outside_fences(content: str) -> Iterator[str]:
    opening = ""
    for line in content.splitlines(keepends=True):
        fence = re.match(_FENCE, line)
        if not opening:
            opening = fence[1] if fence else ""
            yield "\n" if fence else line
        elif fence and fence[1].startswith(opening) and not line[fence.end() :].strip():
            opening = ""


def _outside_code_spans(paragraph: str) -> Iterator[str]:
    """A run of backticks opens a span only if a run of the same length follows."""
    runs = list(re.finditer(_TICKS, paragraph))
    last_of_length = {len(run[0]): run for run in runs}
    prose_start, opening = 0, ""
    for run in runs:
        if run[0] == opening:
            prose_start, opening = run.end(), ""
        elif not opening and last_of_length[len(run[0])] is not run:
            yield paragraph[prose_start : run.start()]
            opening = run[0]
    yield paragraph[prose_start:]
