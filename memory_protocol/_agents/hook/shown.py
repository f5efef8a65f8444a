"""What one conversation has been shown, so that nothing comes twice."""

from contextlib import suppress
from dataclasses import replace

from memory_protocol._agents.host import conversations_dir
from memory_protocol._agents.page import Page
from memory_protocol._support.log import warn
from memory_protocol.model import MemoryRecord, RecallResult
from memory_protocol.rules._derive import digest


class Shown:
    """An append-only file with a digest and a token count on each line. It holds no record text."""

    def __init__(self, session: str) -> None:
        self._path = conversations_dir() / f"shown-{digest(session)}" if session else None
        self._tokens: dict[str, int] = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines() if self._path else ():
                with suppress(ValueError):
                    key, tokens = line.decode().split()
                    self._tokens[key] = abs(int(tokens[:7]))

    @property
    def tokens(self) -> int:
        return sum(self._tokens.values())

    def has(self, record: MemoryRecord) -> bool:
        """A record that has changed since counts as new."""
        return _key(record) in self._tokens

    def knows(self, name: str) -> bool:
        """Whether this id, or this notice, has come up before."""
        return digest(name) in self._tokens

    def unseen(self, result: RecallResult) -> RecallResult:
        left_out = tuple(item for item in result.left_out if not self.knows(item.id))
        return replace(
            result,
            records=tuple(record for record in result.records if not self.has(record)),
            left_out=left_out,
            left_out_count=result.left_out_count - len(result.left_out) + len(left_out),
        )

    def news_in(self, page: Page) -> Page:
        records = [record for record in page.records if not self.has(record)]
        named = [item for item in page.named if not self.knows(item.id)]
        return Page(records, named, page.left_out_count if named or not self._tokens else 0)

    def add(self, page: Page) -> None:
        ids = (*(record.id for record in page.records), *(item.id for item in page.named))
        self._append({_key(r): r.tokens for r in page.records} | {digest(id): 0 for id in ids})

    def add_notice(self, name: str) -> None:
        self._append({digest(name): 0})

    def clear(self) -> None:
        self._tokens.clear()
        if self._path:
            with suppress(OSError):
                self._path.unlink()

    def _append(self, entries: dict[str, int]) -> None:
        if not self._path or not entries:
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write("".join(f"\n{key} {count}" for key, count in entries.items()).encode())
        except OSError as error:
            warn(f"cannot note what was shown, so it may be shown again: {error}")


def _key(record: MemoryRecord) -> str:
    return digest(record.id, record.title, record.content, record.superseded_by)
