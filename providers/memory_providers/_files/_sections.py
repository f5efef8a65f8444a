"""A file that holds many notes, one under each heading: a `MEMORY.md`, or a store of one file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memory_protocol import rules
from memory_providers._files._document import LINE, Document
from memory_providers._files._encoding import Unreadable

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]++(\S.*+)\s*+", re.DOTALL)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)")
_LINK = r"\[(?:[^\\\]]++|\\.)*+\]\((?!\w+://)[^()]+?\.mdc?(?:#[^()]*+)?>?\)|\[\[[^\]]++\]\]"
_INDEX_LINE = re.compile(
    rf"\s*+(?:[-*+]\s|\d++\.|\|)?\s*+\**+(?:{_LINK})\**+\s*+(?:[—–:|(-]|$)|[<=>]{{7}}(?:\s|$)",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w")


class Section(NamedTuple):
    headings: tuple[str, ...]
    """Its own heading, after those that it stands under. Text before the first has none."""
    level: int
    span: range
    """The numbers of its lines."""
    prose: list[int]
    """Those that hold its note: all but the heading, index lines and blank lines around."""


class Outline:
    """The sections of a text, by a slug of the heading. In an index, lines that list files stay."""

    def __init__(self, text: str, *, is_index: bool) -> None:
        self._is_index = is_index
        self._parse(text)

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def content(self, slug: str) -> str:
        prose = self.sections[slug].prose if slug in self.sections else []
        return "\n".join(self._lines[at].rstrip("\r\n") for at in prose)

    def excerpt(self, slug: str) -> tuple[int, str]:
        """Where a section starts, and all its lines."""
        span = self.sections[slug].span
        return span.start, "".join(self._lines[span.start : span.stop])

    def set_content(self, slug: str, content: str) -> None:
        """Replace a note. If none is left, its heading goes too, unless more stands under it."""
        section, lines = self.sections[slug], list(self._lines)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        body = section.span[bool(section.headings) :]
        for at in section.prose:
            lines[at] = ""
        if content:
            at = section.prose[0] if section.prose else body.start
            if at and not lines[at - 1].endswith(("\r", "\n")):
                lines[at - 1] += newline
            lines.insert(at, f"{content}\n".replace("\n", newline))
        elif not any(lines[at].strip() for at in body) and not self._has_subsections(section):
            del lines[section.span.start : section.span.stop]
        self._parse("".join(lines))

    def put_back(self, slug: str, start: int, excerpt: str) -> None:
        """Restore a section from its excerpt, unless that would undo a change to index lines."""
        lines, earlier = list(self._lines), Outline(excerpt, is_index=self._is_index)
        ended = excerpt if excerpt.endswith(("\r", "\n")) else excerpt + "\n"
        if not (section := self.sections.get(slug)):
            starts = [*(s.span.start for s in self.sections.values()), len(lines)]
            start = min(starts[1:], key=lambda at: abs(at - start))
            if start and not lines[start - 1].endswith(("\r", "\n")):
                lines[start - 1] += "\n"
            lines.insert(start, ended if lines[start:] else excerpt)
        elif self._rest(section) == earlier._rest(list(earlier.sections.values())[-1]):
            span = section.span
            lines[span.start : span.stop] = [ended if lines[span.stop :] else excerpt]
        self._parse("".join(lines))

    def _rest(self, section: Section) -> list[str]:
        others = sorted({*section.span} - {*section.prose})
        return [line for at in others if (line := self._lines[at].strip())]

    def _has_subsections(self, section: Section) -> bool:
        following = (s for s in self.sections.values() if s.span.start == section.span.stop)
        return bool(section.level) and any(s.level > section.level for s in following)

    def _parse(self, text: str) -> None:
        self._lines: list[str] = LINE.findall(text)
        self.sections: dict[str, Section] = {}
        start = 0
        with suppress(Unreadable):
            start = len(LINE.findall(Document(text).header))
        repeats: dict[str, int] = {}
        for section in self._split(start):
            slug = rules.slugify(section.headings[-1]) or "note" if section.headings else "preamble"
            if slug in self.sections:
                slug = stem = rules.slugify(" ".join(section.headings[-2:])) or slug
                while slug in self.sections:
                    repeats[stem] = repeats.get(stem, 1) + 1
                    slug = rules.with_suffix(stem, repeats[stem])
            self.sections[slug] = section

    def _split(self, start: int) -> Iterator[Section]:
        headings: dict[int, str] = {}
        prose: list[int] = []
        fence = ""
        for at, line in enumerate(self._lines[start:], start):
            if mark := _FENCE.match(line):
                fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
            if not fence and (heading := _HEADING.fullmatch(line)):
                yield self._section(headings, range(start, at), prose)
                level, start, prose = len(heading[1]), at, []
                headings = {above: words for above, words in headings.items() if above < level}
                headings[level] = heading[2].strip()
            elif fence or not (self._is_index and _INDEX_LINE.match(line)):
                prose.append(at)
        yield self._section(headings, range(start, len(self._lines)), prose)

    def _section(self, headings: dict[int, str], span: range, prose: list[int]) -> Section:
        written = [n for n, at in enumerate(prose) if self._lines[at].strip(" \t\r\n-*_")]
        has_words = any(_WORD.search(self._lines[prose[n]]) for n in written)
        prose = prose[written[0] : written[-1] + 1] if has_words else []
        return Section(tuple(headings.values()), max(headings, default=0), span, prose)
