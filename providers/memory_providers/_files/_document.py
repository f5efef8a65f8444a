"""A Markdown file as header lines and a body, so that an edit touches only the lines concerned."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from memory_providers._files._encoding import Unreadable
from memory_providers._files._values import read_mapping, read_word

_GROUP = "metadata"
_VERBATIM = "verbatim"
_TOP_LEVEL = ("name", "description")
_MEMORY_KEYS = frozenset({*_TOP_LEVEL, "type"})

LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_NEWLINE = re.compile(r"\r\n?|\n")
_OPENING = re.compile(r"\s*+-{3,}+[ \t]*+(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?:-{3,}+|\.\.\.)\s*+")
_KEY = re.compile(r"""["']?(\w[\w.-]*+(?: [\w.-]++){0,3})["']?[ \t]*+:(?!//)""")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_BLANK_LINES = re.compile(r"\A(?:[ \t]*+\n)++")


class _Field(NamedTuple):
    key: str
    raw: str
    """All that follows the colon."""
    indent: str
    start: int
    end: int
    nested: bool


class Document:
    """The text of one file. A tool may have stacked a second header on the first: both count."""

    def __init__(self, text: str) -> None:
        self._parse(text)

    @property
    def has_header(self) -> bool:
        return self._body_start > 0

    @property
    def header(self) -> str:
        return self.text[: self._body_start]

    @property
    def has_conflict(self) -> bool:
        """Whether a merge left its marker in the header, or before it. A body may quote one."""
        end = self._body_start or (len(self.text) if self.text.startswith(("---", "<<<")) else 0)
        return bool(_CONFLICT.search(self.text, 0, end))

    @property
    def verbatim(self) -> bool:
        """Whether blank lines around the body, and carriage returns in it, are content."""
        return any(read_word(raw) == "true" for raw in self.values(_VERBATIM))

    @property
    def content(self) -> str:
        body = self.text[self._body_start :]
        if self.verbatim:
            return body.replace(self._newline, "\n").removeprefix("\n").removesuffix("\n")
        body = _BLANK_LINES.sub("", _NEWLINE.sub("\n", body))
        last_line_end = body.find("\n", len(body.rstrip()))
        return (body if last_line_end < 0 else body[:last_line_end]) if body.strip() else ""

    def values(self, *keys: str, nested_only: bool = False) -> list[str]:
        """The raw values under any of `keys`, whether at the top level or under `metadata`."""
        return [field.raw for field in self._find(keys) if field.nested or not nested_only]

    def names(self) -> list[str]:
        """Each key, in lower case."""
        return [key for key in self._by_key if key != _GROUP]

    def set_content(self, content: str) -> None:
        if not (self.has_header or "\0" in content or content.startswith("\ufeff")):
            with suppress(Unreadable):
                if Document(text := f"{content}\n".replace("\n", self._newline)).content == content:
                    self._parse(text)
                    return
        self._ensure_header()
        self.set([_VERBATIM], None)
        header = self.header
        if not header.endswith("\n"):  # A bare CR would join the body's first LF as one line end.
            header = header.removesuffix("\r") + self._newline
        body = f"\n{content}\n".replace("\n", self._newline)
        with suppress(Unreadable):
            self._parse(header + body)
            if self.content == content:
                return
        if self._newline == "\r":  # The content's own could not be told from the line ends.
            header, body = _NEWLINE.sub("\n", header), f"\n{content}\n"
        self._parse(header)
        self.set([_VERBATIM], "true")
        self._parse(self.text + body)

    def set(self, keys: Sequence[str], value: str | None) -> None:
        """Give a value to the first of `keys` that is there, or add one. None removes them all."""
        self._ensure_header()
        self._unfold_group()
        if value is None:
            while found := self._find(keys):
                self._splice_all({(field.start, field.end): "" for field in found})
        elif found := self._find(keys):
            field = found[0]
            key = self.text[field.start : field.end].partition(":")[0]
            self._splice(field.start, field.end, f"{key}: {value}\n")
        else:
            self._add(keys[0], value)

    def _add(self, key: str, value: str) -> None:
        own = [field for field in self._fields if field.start >= self._header_start]
        group = [field for field in own if field.nested]
        # A line that is indented more than the key before it would continue that key's value.
        margin = next((field.indent for field in reversed(own) if not field.nested), "")
        if key in _TOP_LEVEL:
            before = [field for field in own if field.key == "name" and not field.nested]
            at = before[0].end if before else self._header_start
            lead = next((field.indent for field in (*before, *own)), "")
        elif group:
            at, lead = group[-1].end, group[-1].indent
        elif any(field.key in ("type", _GROUP) for field in own):
            at, lead = self._header_end, margin
        else:
            at, lead = self._header_end, f"{margin}{_GROUP}:\n{margin}  "
        self._splice(at, at, f"{lead}{key}: {value}\n")

    def _ensure_header(self) -> None:
        if not self.has_header:
            self._splice(0, 0, "---\n---\n\n")

    def _unfold_group(self) -> None:
        """Turn `metadata: {a: b}` into a line for each key, which can then be edited alone."""
        while folded := [field for field in self._fields if field.nested and not field.indent]:
            groups = {}
            for (start, end), pairs in groupby(folded, lambda pair: (pair.start, pair.end)):
                key = self.text[start:end].partition(":")[0]
                lines = (f"{_indent_of(key)}  {pair.key}: {pair.raw}\n" for pair in pairs)
                groups[start, end] = f"{key}:\n{''.join(lines)}"
            self._splice_all(groups)

    def _find(self, keys: Sequence[str]) -> list[_Field]:
        return [field for key in keys for field in self._by_key.get(key.lower(), ())]

    def _splice(self, start: int, end: int, lines: str) -> None:
        self._splice_all({(start, end): lines})

    def _splice_all(self, lines_by_span: Mapping[tuple[int, int], str]) -> None:
        parts, at = [], 0
        for (start, end), lines in sorted(lines_by_span.items()):
            parts += [self.text[at:start], lines.replace("\n", self._newline)]
            at = end
        self._parse("".join(parts) + self.text[at:])

    def _parse(self, text: str) -> None:
        self.text = text
        self._fields: list[_Field] = []
        self._by_key: dict[str, list[_Field]] = {}
        self._header_start = self._header_end = self._body_start = 0
        first = _NEWLINE.search(text)
        self._newline = first[0] if first else "\n"
        if self._take_header() and not self.verbatim:
            self._take_header()

    def _take_header(self) -> bool:
        opening = _OPENING.match(self.text, self._body_start)
        if not opening:
            return False
        lines, closing = _header_lines(self.text, opening.end())
        fields = _fields_of(lines, nested=False)
        is_memory = any(field.key in _MEMORY_KEYS for field in fields)
        if self.has_header and not (closing and is_memory):
            return False
        if not closing:
            if is_memory:
                raise Unreadable("its header is never closed; end it with a line of ---")
            return False
        if not fields and any(line[0].strip() for line in lines):
            return False  # A heading between two rules.
        self._fields += fields
        for field in fields:
            self._by_key.setdefault(field.key, []).append(field)
        self._header_start = opening.end()
        self._header_end, self._body_start = closing.span()
        return True


def _header_lines(text: str, start: int) -> tuple[list[re.Match[str]], re.Match[str] | None]:
    """The lines from `start` to the closing fence, and that fence unless prose comes first."""
    lines: list[re.Match[str]] = []
    can_wrap = False
    for line in LINE.finditer(text, start):
        if _CLOSING.fullmatch(line[0]):
            return lines, line
        words = line[0].strip()
        if words and not words.startswith("#"):
            continues = can_wrap or (lines and line[0].startswith((" ", "\t")))
            if not continues and not _KEY.match(words):
                break
        can_wrap = bool(words) and (can_wrap or not words.startswith("#"))
        lines.append(line)
    return lines, None


def _fields_of(lines: list[re.Match[str]], nested: bool) -> list[_Field]:
    """Each key at the outermost level of `lines`, followed by the keys inside `metadata`."""
    runs: list[tuple[re.Match[str], list[re.Match[str]]]] = []
    margin = None
    for line in lines:
        indent = len(_indent_of(line[0]))
        outermost = margin is None or indent <= margin
        if outermost and (key := _KEY.match(line[0], indent)):
            margin = indent
            runs.append((key, [line]))
        elif runs and not (outermost and line[0].startswith("#", indent)):
            runs[-1][1].append(line)
    fields = []
    for key, run in runs:
        while not run[-1][0].strip():
            run.pop()
        raw = _NEWLINE.sub("\n", "".join(line[0] for line in run)[key.end() :])
        indent_text = _indent_of(run[0][0])
        field = _Field(key[1].lower(), raw, indent_text, run[0].start(), run[-1].end(), nested)
        fields.append(field)
        if field.key == _GROUP and not nested:
            fields += _members(field, run[1:])
    return fields


def _members(group: _Field, lines: list[re.Match[str]]) -> list[_Field]:
    if not group.raw.lstrip().startswith("{"):
        return _fields_of(lines, nested=True)
    pairs = read_mapping(group.raw) or {}
    if not all(_KEY.fullmatch(f"{key}:") for key in pairs):
        return []
    return [_Field(k.lower(), v, "", group.start, group.end, True) for k, v in pairs.items()]


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t\xa0"))]
