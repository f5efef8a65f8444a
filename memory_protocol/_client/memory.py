"""What an application holds: a provider bound to one caller."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, cast

from memory_protocol import model
from memory_protocol._client.binding import Names, chosen_sector, pages, scope_for
from memory_protocol._client.cognition import CognitionMethods
from memory_protocol._client.reading import ReadingMethods
from memory_protocol._client.resolver import (
    ProviderOptions,
    identity,
    named_project,
    open_for_a_person,
)
from memory_protocol._support.log import warn
from memory_protocol._support.repository import repository_at
from memory_protocol.model import Caller
from memory_protocol.rules._users import user_namespace

if TYPE_CHECKING:
    from memory_protocol._client.ingesting import IngestResult
    from memory_protocol._client.loading import Loadable


class Fields(TypedDict, total=False):
    title: str | None
    summary: str
    tags: Names
    payload: str
    metadata: Mapping[str, str] | None
    expires_at: datetime | None
    sector: str
    kind: str | None
    importance: float | None
    pinned: bool
    supersedes: str
    suggest: bool
    idempotency_key: str


class Memory(CognitionMethods, ReadingMethods):
    """An agent's memory. It is safe to share between threads.

    Wherever a type, scope, sector or kind is asked for, its name as text will do.

    Args:
        provider: Closing the memory closes it.
        caller: Decides what is visible, and who owns scoped writes.
        namespace: The tenant. On a server with tokens, the token picks it.
        review: Hold this memory's writes as pending until they are approved.
        undoable: Keep what this memory's writes replace, so that `undo` can bring it back.
    """

    @classmethod
    def open(
        cls,
        url: str | os.PathLike[str] | None = None,
        *,
        project: str | os.PathLike[str] | None = None,
        session: str | None = None,
        ancestors: Names = (),
        writer: str = "",
        namespace: str | None = None,
        review: bool = False,
        undoable: bool = False,
        **options: Unpack[ProviderOptions],
    ) -> Self:
        """Open the store at `url`, as `open_provider` does, for one project and session.

        `project` is a name, or a `Path` to work it out from. It defaults to `MEMP_PROJECT` and
        then to this directory's; `session` to `MEMP_SESSION`; `namespace` to `MEMP_NAMESPACE`.
        The options are `clock`, `semantic`, `count_tokens`, `summarizer` and `catch_up_limit`.
        """
        if namespace == "":
            warn("namespace='' means the default one, which is shared; for_user keeps users apart")
        who = identity(project, session, namespace)
        caller = Caller(
            project=who.project,
            session=who.session,
            ancestors=cast(tuple[str, ...], ancestors),  # It makes a tuple of them itself.
            writer=writer,
            repository=repository_at(who.project),
        )
        memory = cls(
            open_for_a_person(url, project, who, options),
            caller,
            namespace=who.namespace,
            review=review,
            undoable=undoable,
        )
        if not named_project(project):  # Only a default, so no loss.
            memory._calls.chosen = [field for field in memory._calls.chosen if field != "project"]
        return memory

    # Users.

    def for_user(self, name: str, *, session: str | None = None) -> Self:
        """One end user's memory over the same provider. It shares nothing with any other.

        It costs next to nothing, so make one for each request. Any text but "" is a name.
        """
        user = copy(self)
        user.namespace = user_namespace(self.namespace, name)
        user._owns_provider = False
        if session is not None:
            user.caller = replace(self.caller, session=session)
        return user

    def users(self) -> Iterator[str]:
        """The names of the users who have written and not been erased."""
        request = self._request(model.ListUsersRequest)
        return (name for page in pages(self._calls.list_users, request) for name in page.names)

    def erase(self) -> int:
        """Erase all of this user's data, in every project, for good. Returns how many records."""
        return self._calls.erase_user(self._request(model.EraseUserRequest)).count

    # Writing.

    def record(
        self,
        text: str,
        *,
        type: str,
        scope: str | None = None,
        id: str | None = None,
        title: str | None = None,
        summary: str = "",
        tags: Names = (),
        payload: str = "",
        metadata: Mapping[str, str] | None = None,
        expires_at: datetime | None = None,
        sector: str = "auto",
        kind: str | None = None,
        importance: float | None = None,
        pinned: bool = False,
        supersedes: str = "",
        suggest: bool = False,
        idempotency_key: str = "",
    ) -> model.RecordResult:
        """Store a new record. The scope defaults to `global` for `user`, and else to `project`.

        Nothing is overwritten: if `id` is taken, the result gives the one that was used.
        """
        request = self._write(
            model.RecordRequest,
            content=text,
            type=type,
            scope=scope_for(type, scope),
            id=id,
            title=title,
            summary=summary,
            tags=tags,
            payload=payload,
            metadata=metadata,
            expires_at=expires_at,
            sector=chosen_sector(sector),
            kind=kind,
            importance=importance,
            pinned=pinned,
            supersedes=supersedes,
            suggest=suggest,
            idempotency_key=idempotency_key,
        )
        return self._calls.record(request)

    def put(
        self, id: str, text: str, *, type: str, scope: str | None = None, **fields: Unpack[Fields]
    ) -> model.RecordResult:
        """Store the record named `id`, whether or not there is one. `fields` are `record`'s.

        It replaces the title, tags and other text whole, and keeps a weight that is not given.
        """
        given = fields | {"sector": chosen_sector(fields.get("sector", "auto"))}
        request = self._write(
            model.PutRequest, id=id, content=text, type=type, scope=scope_for(type, scope), **given
        )
        return self._calls.put(request)

    def update(
        self,
        id: str,
        text: str,
        *,
        title: str | None = None,
        summary: str | None = None,
        tags: Names | None = None,
        payload: str | None = None,
        metadata: Mapping[str, str] | None = None,
        expires_at: datetime | None = None,
        expected_version: str = "",
    ) -> model.RecordResult:
        """Replace a record's text. With `expected_version`, raise `Conflict` if it has moved on."""
        request = self._write(
            model.UpdateRecordRequest,
            id=id,
            content=text,
            title=title,
            summary=summary,
            tags=tags,
            payload=payload,
            metadata=metadata,
            expires_at=expires_at,
            expected_version=expected_version,
        )
        return self._calls.update_record(request)

    def ingest(
        self,
        messages: Iterable[object],
        *,
        conversation: str,
        scope: str | None = None,
        metadata: Mapping[str, str] | None = None,
        expires_at: datetime | timedelta | None = None,
        extract: Callable[[str], object] | None = None,
    ) -> IngestResult:
        """Keep what was said in OpenAI- or Anthropic-shaped messages. Only what is new is added.

        `extract` takes a prompt and returns your model's answer; the facts in it become notes.
        """
        from memory_protocol._client.ingesting import ingest
        from memory_protocol._client.ingesting.conversation import Conversation

        kept = Conversation(self, conversation, scope, expires_at, metadata)
        return ingest(kept, messages, extract)

    def delete(self, id: str) -> None:
        """Delete a record."""
        self._calls.delete_record(self._request(model.DeleteRecordRequest, id=id))

    def approve(self, id: str, *, expected_version: str = "") -> model.RecordResult:
        """Make a pending record or revision canonical.

        Pass the version from `list(status="pending")` to approve only the text that you read.
        """
        request = self._request(
            model.ApproveRecordRequest, id=id, expected_version=expected_version
        )
        return self._calls.approve_record(request)

    def reject(self, id: str) -> None:
        """Discard a pending record or revision."""
        self._calls.reject_record(self._request(model.RejectRecordRequest, id=id))

    def undo(self, id: str = "") -> model.Change:
        """Undo the change with this id, the latest to this record, or the latest of all."""
        return self._calls.undo(self._request(model.UndoRequest, id=id))

    # Moving data.

    def load(
        self, items: Iterable[Loadable], *, progress: Callable[[int], None] | None = None
    ) -> model.ImportResult:
        """Import records in bulk. Each needs only `content` and `type`; other fields are kept.

        Nothing is overwritten, and what is already there is skipped, so after an error the same
        call can be made again. `progress` is called with the number of records done so far.
        """
        from memory_protocol._client.loading import batches
        from memory_protocol._engine.ahead import reading_ahead

        imported, skipped, conflicts = 0, 0, list[str]()
        for records, entries in reading_ahead(batches(items)):
            request = self._request(model.ImportRequest, records=records, entries=entries)
            result = self._calls.import_records(request)
            imported += result.imported
            skipped += result.skipped
            conflicts.extend(result.conflicts)
            if progress:
                progress(imported + skipped + len(conflicts))
        if conflicts:
            warn(
                f"{len(conflicts)} not imported, because a different record holds the id: "
                + ", ".join(map(repr, conflicts[:5]))
            )
        return model.ImportResult(imported=imported, skipped=skipped, conflicts=tuple(conflicts))

    def export(self, *, visible_only: bool = False) -> Iterator[dict[str, Any]]:
        """The whole namespace, every project's, as JSON values that `load` takes."""
        from memory_protocol._client.loading import exported

        caller = self.caller if visible_only else None
        request = replace(self._request(model.ExportRequest), caller=caller)
        for page in pages(self._calls.export_records, request):
            yield from ({"entry": model.to_json(entry)} for entry in page.entries)
            yield from map(exported, page.records)

    def move_project(self, old_project: str) -> int:
        """Take over the records of another project key. Returns how many moved."""
        keys = {"old_project": old_project, "new_project": self.caller.project}
        return self._calls.move_project(self._request(model.MoveProjectRequest, **keys)).count
