"""Requests and results of the users extension."""

from dataclasses import dataclass

from memory_protocol.model._request import Request

__all__ = ["EraseUserRequest", "ListUsersRequest", "ListUsersResult"]


@dataclass(frozen=True, kw_only=True)
class ListUsersRequest(Request):
    """Ask which users of this tenant have written and not been erased."""

    page_size: int = 0
    page_token: str = ""


@dataclass(frozen=True, kw_only=True)
class ListUsersResult:
    """One page of names."""

    names: tuple[str, ...] = ()
    next_page_token: str = ""


@dataclass(frozen=True, kw_only=True)
class EraseUserRequest(Request):
    """Erase all that is kept in `namespace`, which must be a user's."""
