"""Short quotations from a record."""

from memory_protocol.model import MemoryRecord


def excerpt(text: str, limit: int) -> str:
    """The start of `text` on one line, cut between words if it is over `limit` characters."""
    line = " ".join(text.lstrip()[: 4 * limit].split())
    if len(line) <= limit:
        return line
    words = line[:limit].rpartition(" ")[0]
    return f"{words if len(words) > limit // 2 else line[: limit - 1]}…"


def headline(record: MemoryRecord) -> str:
    first_line = record.content.lstrip().partition("\n")[0].lstrip("# ")
    return excerpt(record.title or record.summary or first_line, 80) or record.id
