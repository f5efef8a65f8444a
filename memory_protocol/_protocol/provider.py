"""The protocol as a Python interface."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Self

from memory_protocol import model
from memory_protocol.errors import InvalidArgument, RatificationUnsupported, Unsupported
from memory_protocol.model import Extension


def lacking(extension: Extension, what: str) -> Unsupported:
    return Unsupported(f"{what} needs the '{extension}' extension, which this provider lacks")


def check_extensions(request: model.Request, offered: Collection[Extension]) -> None:
    """A provider that ignored a namespace or a filter would answer another question."""
    for field, extension in request.extensions_needed().items():
        if extension not in offered:
            raise lacking(extension, field)


class MemoryProvider(ABC):
    """A memory service: a frozen request in, a frozen result out.

    Subclass this to wrap a service that ranks for itself; if yours only stores, subclass `Store`.
    Methods are called from many threads, and raise the classes in `memory_protocol.errors`.
    Override an extension's methods and name it in `get_capabilities` to offer it.
    """

    # The core.

    @abstractmethod
    def record(self, request: model.RecordRequest) -> model.RecordResult:
        """Store a new record, under a suffixed id if its own is taken."""

    @abstractmethod
    def recall(self, request: model.RecallRequest) -> model.RecallResult:
        """Return the most useful records that fit the budget. Change nothing."""

    @abstractmethod
    def get_record(self, request: model.GetRecordRequest) -> model.MemoryRecord:
        """Return one record, or raise `NotFound`. Change nothing."""

    @abstractmethod
    def list_records(self, request: model.ListRecordsRequest) -> model.ListRecordsResult:
        """Return one page of records, pending ones included."""

    @abstractmethod
    def update_record(self, request: model.UpdateRecordRequest) -> model.RecordResult:
        """Replace a record's content, or raise `NotFound`."""

    @abstractmethod
    def delete_record(self, request: model.DeleteRecordRequest) -> model.DeleteResult:
        """Delete a record, or raise `NotFound`."""

    def approve_record(self, request: model.ApproveRecordRequest) -> model.RecordResult:
        """Make a pending write canonical."""
        raise RatificationUnsupported("this provider holds no writes for review")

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

    def move_project(self, request: model.MoveProjectRequest) -> model.CountResult:
        """Give one project's records to another key."""
        raise lacking(Extension.CALLER, "move_project")

    def find_similar(self, request: model.FindSimilarRequest) -> model.FindSimilarResult:
        """Find records that say nearly the same as some text."""
        raise lacking(Extension.SEARCH, "find_similar")

    def list_links(self, request: model.ListLinksRequest) -> model.ListLinksResult:
        """Return one page of links, each resolved or dangling."""
        raise lacking(Extension.LINKS, "list_links")

    def export_records(self, request: model.ExportRequest) -> model.ExportResult:
        """Return one page of records with every field."""
        raise lacking(Extension.TRANSFER, "export_records")

    def import_records(self, request: model.ImportRequest) -> model.ImportResult:
        """Store records with every field, overwriting nothing."""
        raise lacking(Extension.TRANSFER, "import_records")

    def list_changes(self, request: model.ListChangesRequest) -> model.ListChangesResult:
        """List the writes that can be undone."""
        raise lacking(Extension.HISTORY, "list_changes")

    def undo(self, request: model.UndoRequest) -> model.Change:
        """Undo a write, and say which."""
        raise lacking(Extension.HISTORY, "undo")

    def get_status(self, request: model.StatusRequest) -> model.StatusResult:
        """Say where the data is and how much there is."""
        raise lacking(Extension.DETAILS, "get_status")

    def reinforce(self, request: model.ReinforceRequest) -> model.MemoryRecord:
        """Note a deliberate use."""
        raise lacking(Extension.COGNITION, "reinforce")

    def adjust(self, request: model.AdjustRequest) -> model.MemoryRecord:
        """Pin, archive, restore, supersede or reweigh a record."""
        raise lacking(Extension.COGNITION, "adjust")

    def explain(self, request: model.ExplainRequest) -> model.Strength:
        """Give the factors of a record's weight, and its curve."""
        raise lacking(Extension.COGNITION, "explain")

    def archive_project(self, request: model.ArchiveProjectRequest) -> model.PolicyResult:
        """Lower or restore the weight of a project's records."""
        raise lacking(Extension.COGNITION, "archive_project")

    def get_policy(self, request: model.GetPolicyRequest) -> model.PolicyResult:
        """Return the namespace's policy."""
        raise lacking(Extension.COGNITION, "get_policy")

    def set_policy(self, request: model.SetPolicyRequest) -> model.PolicyResult:
        """Replace the namespace's policy."""
        raise lacking(Extension.COGNITION, "set_policy")

    def timeline(self, request: model.TimelineRequest) -> model.TimelineResult:
        """Return bursts of related events as labelled markers."""
        raise lacking(Extension.COGNITION, "timeline")

    def hold(self, request: model.HoldRequest) -> model.WorkingItem:
        """Put an item in working memory."""
        raise lacking(Extension.COGNITION, "hold")

    def list_held(self, request: model.ListHeldRequest) -> model.ListHeldResult:
        """Return the session's working memory."""
        raise lacking(Extension.COGNITION, "list_held")

    def release(self, request: model.ReleaseRequest) -> model.DeleteResult:
        """Drop an item from working memory."""
        raise lacking(Extension.COGNITION, "release")

    def promote(self, request: model.PromoteRequest) -> model.RecordResult:
        """Turn an item of working memory into a record."""
        raise lacking(Extension.COGNITION, "promote")

    def sleep(self, request: model.SleepRequest) -> model.SleepReport:
        """Do one step of joining, crystallizing and archiving."""
        raise lacking(Extension.COGNITION, "sleep")

    def list_clusters(self, request: model.ListClustersRequest) -> model.ListClustersResult:
        """Return groups of episodes that deserve a written lesson."""
        raise lacking(Extension.COGNITION, "list_clusters")

    def crystallize(self, request: model.CrystallizeRequest) -> model.RecordResult:
        """Store the lesson of some episodes."""
        raise lacking(Extension.COGNITION, "crystallize")

    def purge(self, request: model.PurgeRequest) -> model.CountResult:
        """Delete archived records."""
        raise lacking(Extension.COGNITION, "purge")

    # Lifetime.

    def close(self) -> None:  # noqa: B027
        """Release files and connections. Calling it twice is harmless."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
