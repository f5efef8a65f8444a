"""Cuts a long note where its author would: at headings, paragraphs, rows and sentences."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_HEADING = re.compile(r"(#{1,6})[ \t]+\S")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"[\s|:]*-[\s|:-]*$")
# From the best place to cut to the worst. Each keeps what it cuts at.
_SEAMS = (
    re.compile(r"(?<=\n)"),
    re.compile(r"(?<=[.!?;] )|(?<=[。！？।])"),
    re.compile(r"(?<=[^\S\n])"),
)
_HEADING_CHARACTERS = 200
_PARAGRAPH_FACTOR = 3
"""A paragraph stays whole up to this many times the usual size."""


class Passage(NamedTuple):
    place: int
    """Its position among its note's passages."""
    headings: tuple[str, ...]
    """The lines of the headings that it stands under, outermost first."""
    text: str


class _Block(NamedTuple):
    headings: tuple[str, ...]
    lines: list[str]


def passages_of(content: str, usual: int, most: int) -> list[Passage]:
    """Pieces of about `usual` bytes. Code and tables stay whole up to `most` bytes."""
    pieces: list[tuple[tuple[str, ...], str]] = []
    for headings, lines in _blocks(content):
        for number, text in enumerate(_cut(lines, usual, most)):
            if not number and pieces and pieces[-1][0] is headings:
                before = pieces[-1][1]
                # A line that ends in a colon is nothing without what it introduces.
                limit = most if before.rstrip("*_ \n").endswith(":") else usual
                if _size(before) + _size(text) < limit and _size(before) < usual:
                    pieces[-1] = headings, f"{before}\n{text}"
                    continue
            pieces.append((headings, text))
    return [Passage(place, *piece) for place, piece in enumerate(pieces)]


def _blocks(content: str) -> Iterator[_Block]:
    """Each paragraph, list, table and fenced block, under its headings."""
    path: dict[int, str] = {}
    headings: tuple[str, ...] = ()
    held: list[str] = []
    fence = ""
    for line in content.split("\n"):
        if fence:
            held.append(line + "\n")
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                yield _Block(headings, held)
                held, fence = [], ""
            continue
        opened, (level, heading) = _FENCE.match(line), _heading(line, held)
        if level and not line.startswith("#"):
            held = []
        if held and (opened or level or not line.strip()):
            yield _Block(headings, held)
            held = []
        if level:
            path = {n: text for n, text in path.items() if n < level} | {level: heading}
            headings = tuple(path.values())
        elif line.strip():
            held.append(line + "\n")
            fence = opened[1] if opened else ""
    if held:
        yield _Block(headings, held)


def _heading(line: str, before: list[str]) -> tuple[int, str]:
    """The level and text of the heading that `line` is or underlines. Level 0 is none."""
    if marks := _HEADING.match(line):
        level, text = len(marks[1]), line.strip()
    elif len(before) == 1 and _UNDERLINE.match(line):
        level = 1 if line[0] == "=" else 2
        text = f"{'#' * level} {before[0].strip()}"
    else:
        return 0, ""
    return (level, text) if len(text) <= _HEADING_CHARACTERS else (0, "")


def _cut(lines: list[str], usual: int, most: int) -> Iterable[str]:
    """Each piece of a table repeats its head, and each piece of code is fenced."""
    text, head, foot = "".join(lines), "", ""
    if (size := _size(text)) <= min(_PARAGRAPH_FACTOR * usual, max(most, usual)):
        return [text]
    if fence := _FENCE.match(lines[0]):
        head, foot = lines[0], f"{fence[1]}\n"
    elif len(lines) > 2 and "|" in lines[1] and _TABLE_RULE.match(lines[1]):
        head = lines[0] + lines[1]
    if head and size <= most:
        return [text]
    if _size(head) > most // 2:
        head = foot = ""
    rest = text[len(head) :]
    if foot and lines[-1].strip().startswith(foot.strip()):
        rest = rest.removesuffix(lines[-1])
    pieces = _joined(_split(rest, usual), usual)
    return [head + piece.rstrip("\n") + "\n" + foot for piece in pieces]


def _split(text: str, size: int, depth: int = 0) -> Iterator[str]:
    if _size(text) <= size:
        yield text
    elif depth < len(_SEAMS):
        for part in _SEAMS[depth].split(text):
            yield from _split(part, size, depth + 1)
    else:
        step = max(1, size * len(text) // _size(text))
        yield from (text[start : start + step] for start in range(0, len(text), step))


def _joined(parts: Iterable[str], size: int) -> Iterator[str]:
    held: list[str] = []
    room = size
    for part in parts:
        if (length := _size(part)) > room and held:
            yield "".join(held)
            held, room = [], size
        held.append(part)
        room -= length
    if held:
        yield "".join(held)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
