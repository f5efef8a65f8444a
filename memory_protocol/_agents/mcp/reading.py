"""The tools that read."""

from memory_protocol._agents.mcp.arguments import MAX_BUDGET, Clusters, Get, Search
from memory_protocol._agents.mcp.call import Call
from memory_protocol._engine.context.composing import listed, named
from memory_protocol._engine.context.frame import opened, quoted
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import Extension, Extent

_PART_BYTES = 24_000
_TOKENS_BEHIND_NAMES = 200_000
_NOTHING = "No notes match."


def search(call: Call, asked: Search) -> str:
    query = asked.query.strip()
    filters = asked.model_dump(include={"types", "scopes", "tags", "as_of"})
    if asked.names_only and (not query or Extension.SEARCH in call.extensions):
        found = call.memory.recall(query, token_budget=_TOKENS_BEHIND_NAMES, **filters)
        return named(found, asked.token_budget) or _NOTHING
    said = call.memory.context(query, token_budget=asked.token_budget, **filters)
    if query and said.notes and said.notes[0].shown != Extent.POINTER:
        call.note_use(said.notes[0].id)
    return said.text or _NOTHING


def get(call: Call, asked: Get) -> str:
    record = call.resolve(asked.id)
    length = len(record.content)
    if asked.offset >= length > 0:
        raise InvalidArgument(f"offset is past the end: the note has {length} characters")
    part = record.content[asked.offset :].encode()[:_PART_BYTES].decode(errors="ignore")
    lines = [opened(record, part)]
    if (end := asked.offset + len(part)) < length:
        lines.append(f"Shown up to character {end} of {length}. For more, get with offset={end}.")
    if record.revision:
        lines.append("An update to this note waits for review.")
    call.note_use(record.id)
    return "\n".join(lines)


def clusters(call: Call, asked: Clusters) -> str:
    found = call.memory.clusters(limit=asked.limit)
    sections = []
    for number, cluster in enumerate(found, 1):
        heading = f"Group {number}: {len(cluster.episodes)} episodes."
        if cluster.lesson:
            heading += f" The lesson extracted so far is {quoted(cluster.lesson.id)}."
        sections.append(f"{heading}\n{listed(cluster.episodes, MAX_BUDGET // len(found) - 100)}")
    return "\n\n".join(sections) or "No group of episodes needs a lesson."
