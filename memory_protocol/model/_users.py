"""Requests and results of the users extension."""

from memory_protocol.model._request import Request
from memory_protocol.model._value import value

__all__ = ["EraseUserRequest", "ListUsersRequest", "ListUsersResult"]


@value
class ListUsersRequest(Request):
    """Ask which users of this tenant have written and not been erased."""

    page_size: int = 0
    page_token: str = ""


@value
class ListUsersResult:
    """One page of names."""

    names: tuple[str, ...] = ()
    next_page_token: str = ""


@value
class EraseUserRequest(Request):
    """Erase all that is kept in `namespace`, which must be a user's."""
