"""Requests and results about a provider itself."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from memory_protocol.model._request import Request
from memory_protocol.model._value import value

__all__ = ["ConfigureRequest", "Count", "Description", "Place", "StatusRequest", "StatusResult"]


@value
class Description:
    """Which provider this is."""

    name: str
    version: str = ""
    source: str = ""


@value
class ConfigureRequest(Request):
    """Values for the settings that the provider's capabilities list."""

    config: Mapping[str, Any] = field(default_factory=dict)


class StatusRequest(Request):
    """Ask where the data is, and how much of it the caller can see."""


@value
class Place:
    """Somewhere that a store keeps data."""

    role: str
    location: str
    """A path or an address, never with a password."""


@value
class Count:
    """How many records have one type or sector."""

    name: str
    records: int


@value
class StatusResult:
    """Where the data really is, and what the caller can see of it."""

    provider: str
    places: tuple[Place, ...] = ()
    records: int = 0
    pending: int = 0
    archived: int = 0
    hidden: int = 0
    """Records in the namespace that belong to other projects or sessions."""
    by_type: tuple[Count, ...] = ()
    by_sector: tuple[Count, ...] = ()
    embedder: str = ""
    """The embedder that made the namespace's vectors."""
    warnings: tuple[str, ...] = ()
