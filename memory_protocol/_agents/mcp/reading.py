"""The tools that read."""

from dataclasses import replace

from memory_protocol._agents.frame import framed, quoted, record_part
from memory_protocol._agents.mcp.arguments import MAX_BUDGET, Clusters, Get, Search
from memory_protocol._agents.mcp.door import Door
from memory_protocol._agents.page import fit, names_page, ranked_page, standing_page
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Extension, RecallResult
from memory_protocol.rules import count_tokens

_PART_BYTES = 24_000
_TOKENS_BEHIND_NAMES = 200_000
_UNSEARCHED = "This provider cannot search, so the query was not applied.\n"


def search(door: Door, asked: Search) -> str:
    query, notice = asked.query.strip(), ""
    if query and Extension.SEARCH not in door.extensions:
        query, notice = "", _UNSEARCHED
    budget = asked.token_budget - count_tokens(notice)

    def recall(tokens: int) -> RecallResult:
        return door.memory.recall(
            query, token_budget=tokens, types=asked.types, scopes=asked.scopes, tags=asked.tags
        )

    if asked.names_only:
        page = names_page(recall(_TOKENS_BEHIND_NAMES), budget)
    else:
        page = (ranked_page if query else standing_page)(recall, budget)
    if query and page.records:
        door.note_use(page.records[0])
    return notice + (page.text() or "No notes match.")


def get(door: Door, asked: Get) -> str:
    record = door.resolve(asked.id)
    length = len(record.content)
    if asked.offset >= length > 0:
        raise InvalidArgument(f"offset is past the end: the note has {length} characters")
    part = record.content[asked.offset :].encode()[:_PART_BYTES].decode(errors="ignore")
    details = {"summary": record.summary, "tags": ", ".join(record.tags), "version": record.version}
    lines = [framed([record_part(replace(record, content=part), **details)])]
    if (end := asked.offset + len(part)) < length:
        lines.append(f"Shown up to character {end} of {length}. For more, get with offset={end}.")
    if record.revision:
        lines.append("An update to this note waits for review.")
    door.note_use(record)
    return "\n".join(lines)


def clusters(door: Door, asked: Clusters) -> str:
    found = door.memory.clusters(limit=asked.limit)
    sections = []
    for number, cluster in enumerate(found, 1):
        heading = f"Group {number}: {len(cluster.episodes)} episodes."
        if cluster.lesson:
            heading += f" The lesson extracted so far is {quoted(cluster.lesson.id)}."
        page = fit(RecallResult(records=cluster.episodes), MAX_BUDGET // len(found) - 100)
        sections.append(f"{heading}\n{page.text()}")
    return "\n\n".join(sections) or "No group of episodes needs a lesson."
