"""The protocol as a Python interface."""

# An optional operation has no body: its decorator refuses the call.
# mypy: disable-error-code="empty-body"
# ruff: noqa: B027

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

from memory_protocol import model
from memory_protocol._protocol.operations import Role, core, optional
from memory_protocol.errors import InvalidArgument, RatificationUnsupported
from memory_protocol.model import Extension

_SEE_THE_SERVER = ("the store has warnings; run `memp status` on the server to read them",)


class MemoryProvider(ABC):
    """A memory service: a frozen request in, a frozen result out.

    Subclass this to wrap a service that ranks for itself; if yours only stores, subclass `Store`.
    Methods are called from many threads, and raise the classes in `memory_protocol.errors`.
    Override an extension's methods and name it in `get_capabilities` to offer it.
    """

    # The core.

    @core(Role.WRITE, coins_id=True)
    @abstractmethod
    def record(self, request: model.RecordRequest) -> model.RecordResult:
        """Store a new record, under a suffixed id if its own is taken."""

    @core(Role.READ, budgeted=True)
    @abstractmethod
    def recall(self, request: model.RecallRequest) -> model.RecallResult:
        """Return the most useful records that fit the budget. Change nothing."""

    @core(Role.READ)
    @abstractmethod
    def get_record(self, request: model.GetRecordRequest) -> model.MemoryRecord:
        """Return one record, or raise `NotFound`. Change nothing."""

    @core(Role.READ)
    @abstractmethod
    def list_records(self, request: model.ListRecordsRequest) -> model.ListRecordsResult:
        """Return one page of records, pending ones included."""

    @core(Role.WRITE, amends=True)
    @abstractmethod
    def update_record(self, request: model.UpdateRecordRequest) -> model.RecordResult:
        """Replace a record's content, or raise `NotFound`."""

    @core(Role.WRITE, amends=True)
    @abstractmethod
    def delete_record(self, request: model.DeleteRecordRequest) -> model.DeleteResult:
        """Delete a record, or raise `NotFound`."""

    @core(Role.REVIEW, amends=True)
    def approve_record(self, request: model.ApproveRecordRequest) -> model.RecordResult:
        """Make a pending write canonical."""
        raise RatificationUnsupported("this provider holds no writes for review")

    @core(Role.REVIEW, amends=True)
    def reject_record(self, request: model.RejectRecordRequest) -> model.DeleteResult:
        """Discard a pending write."""
        raise RatificationUnsupported("this provider holds no writes for review")

    def get_capabilities(self) -> model.Capabilities:
        """Say what is supported. By default: every type and scope, and nothing more."""
        return model.Capabilities()

    def describe(self) -> model.Description:
        """Name the provider."""
        return model.Description(name=type(self).__name__)

    def configure(self, request: model.ConfigureRequest) -> None:
        """Apply settings. By default there are none."""
        if request.config:
            raise InvalidArgument(f"config: unknown setting {min(request.config)!r:.60}")

    # Extensions.

    @optional(Extension.CALLER, Role.REVIEW, costly=True, whole_namespace=True)
    def move_project(self, request: model.MoveProjectRequest) -> model.CountResult:
        """Give one project's records to another key."""

    @optional(Extension.SEARCH, Role.READ)
    def find_similar(self, request: model.FindSimilarRequest) -> model.FindSimilarResult:
        """Find records that say nearly the same as some text."""

    @optional(Extension.CONTEXT, Role.READ, budgeted=True)
    def context(self, request: model.ContextRequest) -> model.ContextResult:
        """Return what Recall finds as text for a prompt, within the budget. Change nothing."""

    @optional(Extension.LINKS, Role.READ, costly=True)
    def list_links(self, request: model.ListLinksRequest) -> model.ListLinksResult:
        """Return one page of links, each resolved or dangling."""

    @optional(Extension.TRANSFER, Role.READ, costly=True, one_store=True)
    def export_records(self, request: model.ExportRequest) -> model.ExportResult:
        """Return one page of records with every field."""

    @optional(Extension.TRANSFER, Role.WRITE, reviewed=["entries"], costly=True)
    def import_records(self, request: model.ImportRequest) -> model.ImportResult:
        """Store records with every field, overwriting nothing."""

    @optional(Extension.HISTORY, Role.READ, past=True)
    def list_changes(self, request: model.ListChangesRequest) -> model.ListChangesResult:
        """List the writes that can be undone."""

    @optional(Extension.HISTORY, Role.REVIEW, past=True, amends=True)
    def undo(self, request: model.UndoRequest) -> model.Change:
        """Undo a write, and say which."""

    @optional(
        Extension.DETAILS,
        Role.READ,
        concealed={"places": (), "warnings": _SEE_THE_SERVER},
        costly=True,
    )
    def get_status(self, request: model.StatusRequest) -> model.StatusResult:
        """Say where the data is and how much there is."""

    @optional(Extension.COGNITION, Role.WRITE, amends=True)
    def reinforce(self, request: model.ReinforceRequest) -> model.MemoryRecord:
        """Note a deliberate use."""

    @optional(Extension.COGNITION, Role.WRITE, amends=True)
    def adjust(self, request: model.AdjustRequest) -> model.MemoryRecord:
        """Pin, archive, restore, supersede or reweigh a record."""

    @optional(Extension.COGNITION, Role.READ)
    def explain(self, request: model.ExplainRequest) -> model.Strength:
        """Give the factors of a record's weight, and its curve."""

    @optional(Extension.COGNITION, Role.WRITE)
    def archive_project(self, request: model.ArchiveProjectRequest) -> model.PolicyResult:
        """Lower or restore the weight of a project's records."""

    @optional(Extension.COGNITION, Role.READ, one_store=True)
    def get_policy(self, request: model.GetPolicyRequest) -> model.PolicyResult:
        """Return the namespace's policy."""

    @optional(Extension.COGNITION, Role.REVIEW)
    def set_policy(self, request: model.SetPolicyRequest) -> model.PolicyResult:
        """Replace the namespace's policy."""

    @optional(Extension.COGNITION, Role.READ, costly=True)
    def timeline(self, request: model.TimelineRequest) -> model.TimelineResult:
        """Return bursts of related events as labelled markers."""

    @optional(Extension.COGNITION, Role.WRITE, volatile=True)
    def hold(self, request: model.HoldRequest) -> model.WorkingItem:
        """Put an item in working memory."""

    @optional(Extension.COGNITION, Role.READ, volatile=True)
    def list_held(self, request: model.ListHeldRequest) -> model.ListHeldResult:
        """Return the session's working memory."""

    @optional(Extension.COGNITION, Role.WRITE, volatile=True, amends=True)
    def release(self, request: model.ReleaseRequest) -> model.DeleteResult:
        """Drop an item from working memory."""

    @optional(Extension.COGNITION, Role.WRITE, volatile=True)
    def promote(self, request: model.PromoteRequest) -> model.RecordResult:
        """Turn an item of working memory into a record."""

    @optional(Extension.COGNITION, Role.WRITE, costly=True, whole_namespace=True)
    def sleep(self, request: model.SleepRequest) -> model.SleepReport:
        """Do one step of joining, crystallizing and archiving."""

    @optional(Extension.COGNITION, Role.READ, costly=True, one_store=True)
    def list_clusters(self, request: model.ListClustersRequest) -> model.ListClustersResult:
        """Return groups of episodes that deserve a written lesson."""

    @optional(Extension.COGNITION, Role.WRITE, amends=True)
    def crystallize(self, request: model.CrystallizeRequest) -> model.RecordResult:
        """Store the lesson of some episodes."""

    @optional(Extension.COGNITION, Role.REVIEW, costly=True, amends=True)
    def purge(self, request: model.PurgeRequest) -> model.CountResult:
        """Delete archived records."""

    @optional(Extension.USERS, Role.REVIEW)
    def list_users(self, request: model.ListUsersRequest) -> model.ListUsersResult:
        """Return one page of the names of a tenant's users."""

    @optional(Extension.USERS, Role.WRITE, costly=True, volatile=True, whole_namespace=True)
    def erase_user(self, request: model.EraseUserRequest) -> model.CountResult:
        """Erase all of one user's data for good, and say how many records that was."""

    @optional(Extension.TIME, Role.WRITE)
    def put(self, request: model.PutRequest) -> model.RecordResult:
        """Store a record under a name, in place of any text that it had."""

    @optional(Extension.TIME, Role.READ, past=True)
    def list_versions(self, request: model.ListVersionsRequest) -> model.ListVersionsResult:
        """Return one page of a record's versions, the newest first."""

    # Lifetime.

    def close(self) -> None:
        """Release files and connections. Calling it twice is harmless."""

    def _on_loop(self, wait: Callable[[Any], Any]) -> MemoryProvider:
        """For an `AsyncMemory`. A remote one does its waiting on the loop, to be cancellable."""
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
