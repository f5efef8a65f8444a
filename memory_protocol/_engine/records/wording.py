"""The text of a lesson, and how to tell that nobody has touched it since sleep wrote it."""

import re
from collections.abc import Sequence

from memory_protocol._engine.records.excerpts import excerpt, headline
from memory_protocol._engine.workspace import Summarizer
from memory_protocol._support.log import warn
from memory_protocol.model import MemoryRecord, Revision
from memory_protocol.rules._derive import digest, texts_of
from memory_protocol.rules._ids import slugify

EXTRACTED, SUMMARIZED = "extracted", "summarized"
_QUOTED = 5
_QUOTE_CHARACTERS = 240
_SUMMARY_CHARACTERS = 4000
_LINKED = 12
_SOURCES = "\n\nSources: "
OWN_WORDS = frozenset({"lesson", "seen", "times", "often", "used", "also", "more", "sources"})
"""A lesson has these from no episode."""


def title_for(first: MemoryRecord) -> str:
    return f"Lesson: {headline(first)}"


def shown_of(sources: Sequence[str], count: int = _LINKED) -> Sequence[str]:
    """The first two and the latest. Only these are read, however many a lesson has."""
    return sources if len(sources) <= count else [*sources[:2], *sources[2 - count :]]


def extracted(episodes: Sequence[MemoryRecord], total: int) -> str:
    """Quotations, each a paragraph that opens with its link so that no stray markup can hide it."""
    by_quote: dict[str, MemoryRecord] = {}
    for episode in episodes:
        by_quote.setdefault(excerpt(episode.content, _QUOTE_CHARACTERS), episode)
    quotes = shown_of(list(by_quote), _QUOTED)
    lines = [f"- {_link(by_quote[quote].id)}{_date(by_quote[quote])}: {quote}" for quote in quotes]
    quoted = {by_quote[quote].id for quote in quotes}
    if others := [episode for episode in episodes if episode.id not in quoted]:
        lines.append(f"Also: {_links(others, total - len(quoted))}")
    return "\n\n".join([_opening(total), *lines])


def summarized(prose: str, episodes: Sequence[MemoryRecord], total: int) -> str:
    return f"{prose}{_SOURCES}{_links(episodes, total)}"


def quotations_of(content: str, id: str) -> list[str]:
    return re.findall(rf"(?m)^- {re.escape(_link(id))}[^:\n]*: (.*)", content)


def without_source(content: str, id: str, total: int) -> str:
    """`content` less the quotation of one episode and the links to it. `total` others are left."""
    if not id:
        return content
    link = re.escape(_link(id))
    content = re.sub(
        rf"(?m)\n*^- {link}.*|{link}, |(?:, |\n*^(?:Also|Sources): )?{link}", "", content
    )
    return re.sub(r"\ASeen \d+ times:", _opening(total), content)


def prose_of(content: str) -> str:
    return content.rpartition(_SOURCES)[0]


def summary(summarizer: Summarizer, episodes: Sequence[MemoryRecord]) -> str:
    """What the summarizer makes of the episodes, or "" if it fails."""
    try:
        prose = summarizer(episodes).strip().encode().decode()
    except Exception as error:
        warn(f"the summarizer failed with {type(error).__name__}, so the lesson does without it")
        return ""
    prose = prose[:_SUMMARY_CHARACTERS].rstrip()
    return f"{prose}\n```" if prose.count("```") % 2 else prose


def seal(how: str, text: MemoryRecord | Revision) -> str:
    """Kept as a lesson's `receipt`, in the same write as the text that it vouches for."""
    return digest(how, text.content.strip(), *texts_of(text)[1:])


def how_written(lesson: MemoryRecord) -> str:
    """`EXTRACTED` or `SUMMARIZED`; "" if its latest text is a person's or an agent's."""
    text = lesson.revision or lesson
    return next((how for how in (EXTRACTED, SUMMARIZED) if seal(how, text) == lesson.receipt), "")


def _opening(total: int) -> str:
    return f"Seen {total} times:" if total > 1 else "Often used:"


def _links(episodes: Sequence[MemoryRecord], total: int) -> str:
    more = f" and {total - len(episodes)} more" if total > len(episodes) else ""
    return ", ".join(_link(episode.id) for episode in episodes) + more


def _link(id: str) -> str:
    return f"[[{slugify(id) or id}]]"


def _date(episode: MemoryRecord) -> str:
    return "" if episode.date_estimated else f" ({episode.created_at.date()})"
