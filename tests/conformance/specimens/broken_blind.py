"""Providers with one bug each, written from the specification with no sight of the checks.

`Sound` is the provider that most of them start from, and has no bug.
"""

import itertools
import re
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

from memory_protocol import MemoryProvider, StoreProvider, errors, model, rules
from memory_providers import InMemoryStore
from specimens import breaks


class Sound(MemoryProvider):
    def __init__(self):
        self.rows = {}
        self.lock = threading.RLock()

    def record(self, request):
        now = datetime.now(UTC)
        with self.lock:
            record = model.MemoryRecord(
                id=self.free_id(rules.derive_id(request.content, request.title, request.id)),
                type=request.type,
                scope=request.scope,
                content=request.content,
                title=request.title,
                status=self.first_status(),
                created_at=now,
                updated_at=now,
            )
            return self.save(rules.complete(record))

    def update_record(self, request):
        with self.lock:
            return self.save(self.revised(self.get_record(request), request))

    def delete_record(self, request):
        with self.lock:
            del self.rows[self.get_record(request).id]
        return model.DeleteResult()

    def get_record(self, request):
        with self.lock:
            if request.id not in self.rows:
                raise errors.NotFound("no such record")
            return self.rows[request.id]

    def recall(self, request):
        ranked = sorted(
            self.candidates(request),
            key=lambda record: (record.type != "project", record.updated_at),
            reverse=True,
        )
        taken, _ = rules.pack(ranked, request.token_budget or 2000)
        return model.RecallResult(records=tuple(taken))

    def list_records(self, request):
        if request.page_token and not request.page_token.startswith("after:"):
            raise errors.InvalidArgument("page_token is not one of ours")
        after = request.page_token.removeprefix("after:")
        rest = [r for r in self.passing(request) if r.id > after]
        rest = [r for r in rest if request.status in (None, r.status)]
        page = rest[: request.page_size or 100]
        token = f"after:{page[-1].id}" if len(rest) > len(page) else ""
        return model.ListRecordsResult(records=tuple(page), next_page_token=token)

    def free_id(self, slug):
        ids = itertools.chain([slug], (rules.with_suffix(slug, n) for n in itertools.count(2)))
        return next(id for id in ids if id not in self.rows)

    def first_status(self):
        return model.RecordStatus.CANONICAL

    def revised(self, old, request):
        title = old.title if request.title is None else request.title
        now = datetime.now(UTC)
        return rules.complete(replace(old, content=request.content, title=title, updated_at=now))

    def save(self, record):
        self.rows[record.id] = record
        return model.RecordResult(id=record.id, status=record.status)

    def passing(self, request):
        with self.lock:
            return [
                record
                for _, record in sorted(self.rows.items())
                if record.type in (request.types or [record.type])
                and record.scope in (request.scopes or [record.scope])
            ]

    def candidates(self, request):
        pending = request.include_pending
        return [r for r in self.passing(request) if pending or r.status == "canonical"]


@breaks("TXT-01")
class UpdateTranslatesNewlines(Sound):
    """Update rewrites the file in text mode."""

    def revised(self, old, request):
        return super().revised(old, replace(request, content=request.content.replace("\r\n", "\n")))


@breaks("TXT-03")
class UpdateOverflowsItsColumn(Sound):
    """Only Record knows that the column holds 65,535 bytes."""

    def record(self, request):
        if len(request.content.encode()) > 65_535:
            raise errors.InvalidArgument("content is longer than 65,535 bytes")
        return super().record(request)

    def revised(self, old, request):
        kept = request.content.encode()[:65_535].decode(errors="ignore")
        return super().revised(old, replace(request, content=kept))


@breaks("TOK-01")
class UpdateCountsCharacters(Sound):
    """Update has its own copy of the formula, without the encoding."""

    def revised(self, old, request):
        return replace(super().revised(old, request), tokens=(len(request.content) + 3) // 4)


@breaks("LST-01")
class CursorForgetsTheScopes(Sound):
    """Later pages take their filters from the cursor, which holds only the types."""

    def list_records(self, request):
        return super().list_records(replace(request, scopes=()) if request.page_token else request)


@breaks("RCL-02")
class FiltersLackBrackets(Sound):
    """`type = a OR type = b AND scope IN (…)`."""

    def candidates(self, request):
        if len(request.types) < 2:
            return super().candidates(request)
        unscoped = super().candidates(replace(request, types=request.types[:-1], scopes=()))
        last = super().candidates(replace(request, types=request.types[-1:]))
        return unscoped + last


@breaks("WRT-02")
class RecallCacheOutlivesUpdate(Sound):
    """The cache is dropped when the set of ids changes."""

    def __init__(self):
        super().__init__()
        self.cache = {}

    def recall(self, request):
        with self.lock:
            if request not in self.cache:
                self.cache[request] = super().recall(request)
            return self.cache[request]

    def record(self, request):
        with self.lock:
            self.cache.clear()
            return super().record(request)

    def delete_record(self, request):
        with self.lock:
            self.cache.clear()
            return super().delete_record(request)


@breaks("ID-03")
class SuffixesSortAsText(Sound):
    """The highest suffix is found as text, so 9 beats 10 and `id-10` is given twice."""

    def free_id(self, slug):
        if slug not in self.rows:
            return slug
        suffixed = (re.fullmatch(rf"{re.escape(slug)}-(\d+)", id) for id in self.rows)
        highest = max((found[1] for found in suffixed if found), default="1")
        return rules.with_suffix(slug, int(highest) + 1)


@breaks("CON-02")
class UpdateWritesBackAnOldTitle(Sound):
    """It checks that the record still exists, but keeps the title that it read before the lock."""

    def update_record(self, request):
        new = self.revised(self.get_record(request), request)
        time.sleep(0.002)  # A round trip to the database.
        with self.lock:
            self.get_record(request)
            return self.save(replace(new, updated_at=datetime.now(UTC)))


@breaks("LNK-01")
class LastLinkNeverGoes(Sound):
    """An empty list of links is taken for "no change"."""

    def revised(self, old, request):
        new = super().revised(old, request)
        return replace(new, links=new.links or old.links)


@breaks("RAT-02")
class ScopeIndexHoldsPendingRecords(Sound):
    """Recall by scope goes through an index that knows no status."""

    def get_capabilities(self):
        return model.Capabilities(ratification=True)

    def first_status(self):
        return model.RecordStatus.PENDING

    def approve_record(self, request):
        with self.lock:
            return self.save(replace(self.get_record(request), status=model.RecordStatus.CANONICAL))

    def reject_record(self, request):
        with self.lock:
            if self.get_record(request).status != "pending":
                raise errors.FailedPrecondition("the record is not pending")
            return self.delete_record(request)

    def candidates(self, request):
        return self.passing(request) if request.scopes else super().candidates(request)


@breaks("ERR-01")
class DeleteMatchesWithLike(Sound):
    """`DELETE … WHERE id LIKE ?`, with `%` escaped and `_` forgotten."""

    def delete_record(self, request):
        pattern = re.escape(request.id).replace("_", ".")
        with self.lock:
            matches = (id for id in self.rows if re.fullmatch(pattern, id))
            id = request.id if request.id in self.rows else next(matches, request.id)
            return super().delete_record(replace(request, id=id))


@breaks("SEARCH-04")
class ListReadsOneTag(StoreProvider):
    """List has an index for one tag, and never applies the others."""

    def __init__(self):
        super().__init__(InMemoryStore())

    def list_records(self, request):
        return super().list_records(replace(request, tags=request.tags[:1]))
