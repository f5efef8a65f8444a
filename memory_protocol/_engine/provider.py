"""A full provider over any `Store`."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memory_protocol import model
from memory_protocol._engine import cognition, records
from memory_protocol._engine.checked_store import checked
from memory_protocol._engine.cognition.working import WorkingMemory
from memory_protocol._engine.recall.pipeline import DEFAULT_BUDGET, recall
from memory_protocol._engine.semantic.catch_up import embed_missing
from memory_protocol._engine.workspace import Options, Summarizer, Workspace
from memory_protocol._protocol.provider import MemoryProvider
from memory_protocol._support.project import project_key
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.model import DEFAULT_NAMESPACE, Caller, Extension
from memory_protocol.rules._tokens import TokenCounter, count_tokens
from memory_protocol.store._entry import Selection
from memory_protocol.store._store import Store

if TYPE_CHECKING:
    from memory_protocol._engine.semantic.embeddings import Embedder

Clock = Callable[[], datetime]


class StoreProvider(MemoryProvider):
    """Applies every rule of the protocol and its extensions; `store` only has to store.

    Args:
        store: Where entries are kept. Closing the provider closes it.
        clock: Returns the time, with the zone that a query's "yesterday" is read in.
        review: Hold every write as pending.
        semantic: `True` for the local model, or an embedder of your own.
        project: Owns the writes of requests that name no caller. Default: this directory's.
        session: Likewise. Default: a new one that lasts as long as this provider.
        count_tokens: A host's own token counter.
        summarizer: Writes the lessons that sleep crystallizes. Default: they are extracted.
        catch_up_limit: The most records that one Recall embeds when it finds vectors missing.
    """

    def __init__(
        self,
        store: Store,
        *,
        clock: Clock | None = None,
        review: bool = False,
        semantic: bool | Embedder = False,
        project: str | None = None,
        session: str | None = None,
        count_tokens: TokenCounter = count_tokens,
        summarizer: Summarizer | None = None,
        catch_up_limit: int = 2000,
    ) -> None:
        self.store = store
        self._checked_store = checked(store)
        self._clock = clock or (lambda: datetime.now(UTC).astimezone())
        self._session_was_given = bool(session)
        embeddings = None
        if semantic:
            from memory_protocol._engine.semantic.embeddings import Embeddings

            embeddings = Embeddings(semantic)
        self._options = Options(
            own_caller=Caller(
                project=project or project_key(), session=session or f"run-{os.urandom(8).hex()}"
            ),
            review=review,
            count_tokens=count_tokens,
            embeddings=embeddings,
            summarizer=summarizer,
            catch_up_limit=catch_up_limit,
        )
        self._working = WorkingMemory()

    def get_capabilities(self) -> model.Capabilities:
        return model.Capabilities(
            default_token_budget=DEFAULT_BUDGET, ratification=True, extensions=tuple(Extension)
        )

    def describe(self) -> model.Description:
        from importlib.metadata import version

        return model.Description(name=self.store.name, version=version("memory-protocol"))

    def recall(self, request: model.RecallRequest) -> model.RecallResult:
        caller = request.caller or self._options.own_caller
        if not request.caller and self._session_was_given and request.session_id != caller.session:
            caller = Caller(project=caller.project)
        return recall(self._workspace(request.namespace, caller), request)

    def record(self, request: model.RecordRequest) -> model.RecordResult:
        return records.record(self._open(request), request)

    def update_record(self, request: model.UpdateRecordRequest) -> model.RecordResult:
        return records.update_record(self._open(request), request)

    def delete_record(self, request: model.DeleteRecordRequest) -> model.DeleteResult:
        return records.delete_record(self._open(request), request)

    def approve_record(self, request: model.ApproveRecordRequest) -> model.RecordResult:
        return records.approve_record(self._open(request), request)

    def reject_record(self, request: model.RejectRecordRequest) -> model.DeleteResult:
        return records.reject_record(self._open(request), request)

    def get_record(self, request: model.GetRecordRequest) -> model.MemoryRecord:
        return records.get_record(self._open(request), request)

    def list_records(self, request: model.ListRecordsRequest) -> model.ListRecordsResult:
        return records.list_records(self._open(request), request)

    def get_status(self, request: model.StatusRequest) -> model.StatusResult:
        return records.get_status(self._open(request), request)

    def list_links(self, request: model.ListLinksRequest) -> model.ListLinksResult:
        return records.list_links(self._open(request), request)

    def export_records(self, request: model.ExportRequest) -> model.ExportResult:
        return records.export_records(self._open(request), request)

    def import_records(self, request: model.ImportRequest) -> model.ImportResult:
        return records.import_records(self._open(request), request)

    def list_changes(self, request: model.ListChangesRequest) -> model.ListChangesResult:
        return records.list_changes(self._open(request), request)

    def undo(self, request: model.UndoRequest) -> model.Change:
        return records.undo(self._open(request), request)

    def move_project(self, request: model.MoveProjectRequest) -> model.CountResult:
        return records.move_project(self._workspace(request.namespace, None), request)

    def find_similar(self, request: model.FindSimilarRequest) -> model.FindSimilarResult:
        return records.find_similar(self._open(request), request)

    def reinforce(self, request: model.ReinforceRequest) -> model.MemoryRecord:
        return cognition.reinforce(self._open(request), request)

    def adjust(self, request: model.AdjustRequest) -> model.MemoryRecord:
        return cognition.adjust(self._open(request), request)

    def explain(self, request: model.ExplainRequest) -> model.Strength:
        return cognition.explain(self._open(request), request)

    def archive_project(self, request: model.ArchiveProjectRequest) -> model.PolicyResult:
        return cognition.archive_project(self._open(request), request)

    def get_policy(self, request: model.GetPolicyRequest) -> model.PolicyResult:
        return cognition.get_policy(self._open(request), request)

    def set_policy(self, request: model.SetPolicyRequest) -> model.PolicyResult:
        return cognition.set_policy(self._open(request), request)

    def timeline(self, request: model.TimelineRequest) -> model.TimelineResult:
        return cognition.timeline(self._open(request), request)

    def sleep(self, request: model.SleepRequest) -> model.SleepReport:
        return cognition.sleep(
            self._workspace(request.namespace, None, request.page_token), request
        )

    def list_clusters(self, request: model.ListClustersRequest) -> model.ListClustersResult:
        return cognition.list_clusters(self._open(request), request)

    def crystallize(self, request: model.CrystallizeRequest) -> model.RecordResult:
        return cognition.crystallize(self._open(request), request)

    def purge(self, request: model.PurgeRequest) -> model.CountResult:
        return cognition.purge(self._open(request), request)

    def hold(self, request: model.HoldRequest) -> model.WorkingItem:
        return self._working.hold(self._open(request), request)

    def list_held(self, request: model.ListHeldRequest) -> model.ListHeldResult:
        return self._working.list_held(self._open(request), request)

    def release(self, request: model.ReleaseRequest) -> model.DeleteResult:
        return self._working.release(self._open(request), request)

    def promote(self, request: model.PromoteRequest) -> model.RecordResult:
        return self._working.promote(self._open(request), request)

    def catch_up(
        self,
        namespace: str = DEFAULT_NAMESPACE,
        *,
        progress: Callable[[int, int], None] | None = None,
    ) -> int:
        """Make this provider's embedder the namespace's, and embed each record that needs it.

        `progress` is called with how many are done and how many there are. Returns how many.
        """
        if self._options.embeddings is None:
            raise FailedPrecondition("embeddings are off: open the provider with semantic=True")
        name = self._options.embeddings.require().name
        workspace = self._workspace(namespace, None)
        workspace.change_settings(lambda settings: settings._replace(embedder=name))
        lacking = Selection(namespace, lacking_vector=name)
        total = self.store.count(lacking)
        return embed_missing(workspace, lacking, total, progress) if total else 0

    def close(self) -> None:
        self.store.close()

    def _open(self, request: model.Request) -> Workspace:
        page_token = getattr(request, "page_token", "")
        return self._workspace(request.namespace, request.caller, page_token)

    def _workspace(self, namespace: str, caller: Caller | None, page_token: str = "") -> Workspace:
        now = self._clock()
        if now.tzinfo is None:
            raise InvalidArgument("clock must return a datetime with a time zone")
        if not page_token:  # A refresh may look over the whole store.
            self.store.refresh(namespace)
        return Workspace(self._checked_store, self._options, namespace, caller, now)
