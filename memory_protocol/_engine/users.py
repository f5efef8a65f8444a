"""A tenant's users. A store cannot list its namespaces, so the tenant keeps an entry for each."""

from memory_protocol._engine.records.kinds import KINDS
from memory_protocol._engine.records.paging import after, page_token, position_in
from memory_protocol._engine.workspace import Workspace
from memory_protocol.errors import InvalidArgument
from memory_protocol.model import CountResult, EraseUserRequest, ListUsersRequest, ListUsersResult
from memory_protocol.rules._users import split_user, user_name
from memory_protocol.store._entry import Entry, Selection

_USER = "user"
_LARGEST_PAGE = 500


def enrol(workspace: Workspace) -> None:
    """Called before a user's write, so that no crash leaves data that `list_users` misses."""
    tenant, user = split_user(workspace.namespace)
    if not workspace.store.get(tenant, _USER, user):
        workspace.store.insert(Entry.of(tenant, _USER, user, "{}"))


def list_users(workspace: Workspace, request: ListUsersRequest) -> ListUsersResult:
    size = min(request.page_size or _LARGEST_PAGE, _LARGEST_PAGE)
    start = after(position_in(request.page_token))
    page = Selection(workspace.namespace, _USER, after=start, limit=size + 1)
    users = [entry.key for entry in workspace.store.scan(page)]
    return ListUsersResult(
        names=tuple(map(user_name, users[:size])),
        next_page_token=page_token(users[size - 1]) if len(users) > size else "",
    )


def erase_user(workspace: Workspace, request: EraseUserRequest) -> CountResult:
    """The name goes last: an erasure that was cut short is still listed, and can be repeated."""
    store, (tenant, user) = workspace.store, split_user(workspace.namespace)
    if not user:
        raise InvalidArgument("only a user can be erased: name one with for_user, or --user")
    records = store.count(Selection(workspace.namespace))
    store.erase_namespace(workspace.namespace, KINDS)
    if enrolment := store.get(tenant, _USER, user):
        store.remove(enrolment)
    store.scrub(tenant)
    return CountResult(count=records)
