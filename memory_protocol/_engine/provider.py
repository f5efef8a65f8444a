"""A full provider over any `Store`."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from threading import Lock
from typing import TYPE_CHECKING, Any

from memory_protocol import model
from memory_protocol._engine import clones
from memory_protocol._engine.checked_store import checked
from memory_protocol._engine.recall.pipeline import DEFAULT_BUDGET
from memory_protocol._engine.records.kinds import UNFINISHED
from memory_protocol._engine.semantic.catch_up import embed_missing
from memory_protocol._engine.workspace import Options, Summarizer, Workspace
from memory_protocol._protocol.operations import Operation, Role
from memory_protocol._protocol.relay import Relay
from memory_protocol._support.project import project_key
from memory_protocol.errors import FailedPrecondition, InvalidArgument
from memory_protocol.model import DEFAULT_NAMESPACE, Caller, Extension
from memory_protocol.model._request import switch
from memory_protocol.rules._tokens import TokenCounter, count_tokens
from memory_protocol.rules._users import split_user
from memory_protocol.store._async import AsyncStore
from memory_protocol.store._entry import Selection
from memory_protocol.store._store import Store

if TYPE_CHECKING:
    from memory_protocol._engine.cognition.working import WorkingMemory
    from memory_protocol._engine.semantic.embeddings import Embedder

Clock = Callable[[], datetime]

# Each operation is a function of its name, `(workspace, request)`, in one of these modules.
_ANSWERED_IN = {
    "recall.pipeline": ("recall",),
    "records.deleting": ("delete_record",),
    "records.history": ("list_changes",),
    "records.links": ("list_links",),
    "records.projects": ("move_project",),
    "records.putting": ("put",),
    "records.reads": ("get_record", "get_status", "list_records"),
    "records.reviewing": ("approve_record", "reject_record"),
    "records.similar": ("find_similar",),
    "records.transfer": ("export_records", "import_records"),
    "records.undoing": ("undo",),
    "records.versions": ("list_versions",),
    "records.writes": ("record", "update_record"),
    "cognition.archiving": ("purge",),
    "cognition.clusters": ("crystallize", "list_clusters"),
    "cognition.markers": ("timeline",),
    "cognition.settings": ("archive_project", "get_policy", "set_policy"),
    "cognition.sleeping": ("sleep",),
    "cognition.strength": ("adjust", "explain", "reinforce"),
    "users": ("erase_user", "list_users"),
}


@cache
def _function(name: str) -> Any:
    """Loaded on first use: a hook only recalls."""
    module = next(module for module, names in _ANSWERED_IN.items() if name in names)
    return getattr(import_module(f"{__package__}.{module}"), name)


class StoreProvider(Relay):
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
        store: Store | AsyncStore,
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
        self.store = store.blocking() if isinstance(store, AsyncStore) else store
        self._checked_store = checked(self.store)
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
            review=switch(review, "review"),
            count_tokens=count_tokens,
            embeddings=embeddings,
            summarizer=summarizer,
            catch_up_limit=catch_up_limit,
        )
        self._held: WorkingMemory | None = None
        self._lock = Lock()

    def get_capabilities(self) -> model.Capabilities:
        return model.Capabilities(
            default_token_budget=DEFAULT_BUDGET, ratification=True, extensions=tuple(Extension)
        )

    def describe(self) -> model.Description:
        from importlib.metadata import version

        return model.Description(name=self.store.name, version=version("memory-protocol"))

    def context(self, request: model.ContextRequest) -> model.ContextResult:
        from memory_protocol._engine.context.composing import compose

        return compose(self, request, self._options.count_tokens)

    def erase_user(self, request: model.EraseUserRequest) -> model.CountResult:
        erased = super().erase_user(request)
        self._working().forget(request.namespace)
        return erased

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
        workspace = self._workspace(self._checked_store, model.Request(namespace=namespace))
        workspace.change_settings(lambda settings: settings._replace(embedder=name))
        lacking = Selection(namespace, lacking_vector=name)
        total = self.store.count(lacking)
        return embed_missing(workspace, lacking, total, progress) if total else 0

    def close(self) -> None:
        from memory_protocol._engine.cognition import carrying

        carrying.drop_those_of(self._checked_store)
        self.store.close()

    def _call(self, operation: Operation, request: model.Request) -> Any:
        if operation.traits.get("whole_namespace"):
            everything = replace(request, caller=None)
            return _function(operation.name)(
                self._workspace(self._checked_store, everything), request
            )
        return self._answer(operation, self._workspace(self._checked_store, request), request)

    def _answer(self, operation: Operation, workspace: Workspace, request: model.Request) -> Any:
        user = operation.role is not Role.READ and split_user(request.namespace)[1]
        # A late delete must not bring back the name of a user who was erased.
        if operation.role is not Role.READ and not (user and operation.traits.get("amends")):
            if workspace.caller and workspace.caller.repository:
                clones.enrol(workspace.store, request.namespace, workspace.caller)
            if user:
                from memory_protocol._engine.users import enrol

                enrol(workspace)
        if operation.traits.get("volatile"):
            return getattr(self._working(), operation.name)(workspace, request)
        return _function(operation.name)(workspace, request)

    def _working(self) -> WorkingMemory:
        from memory_protocol._engine.cognition.working import WorkingMemory

        with self._lock:
            self._held = self._held or WorkingMemory()
            return self._held

    def _caller(self, request: model.Request) -> Caller | None:
        if request.caller or not isinstance(request, model.RecallRequest):
            return request.caller
        own = self._options.own_caller
        if self._session_was_given and request.session_id != own.session:
            return Caller(project=own.project)
        return own

    def _workspace(self, store: Store, request: model.Request) -> Workspace:
        """`store` as `request` sees it: up to date, with its clones' records, and at its time."""
        namespace, caller, now = request.namespace, self._caller(request), self._clock()
        if now.tzinfo is None:
            raise InvalidArgument("clock must return a datetime with a time zone")
        if not getattr(request, "page_token", ""):  # A refresh may look over the whole store.
            store.refresh(namespace)
        workspace = Workspace(store, self._options, namespace, caller, now)
        if notes := store.get(namespace, UNFINISHED, UNFINISHED):
            from memory_protocol._engine.records.unfinished import finish

            finish(workspace, notes)
        if caller and caller.repository and workspace.audiences:
            shared = clones.shared_audiences(store, namespace, caller)
            workspace.audiences = tuple(dict.fromkeys((*workspace.audiences, *shared)))
        if isinstance(request, model.RecallRequest) and request.as_of:
            from memory_protocol._engine.records.versions import as_it_was

            return as_it_was(workspace, request.as_of)
        return workspace
