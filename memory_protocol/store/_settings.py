"""What a namespace remembers about itself, in one entry."""

import json
from collections.abc import Callable
from dataclasses import is_dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from memory_protocol.errors import FailedPrecondition, StoreDamaged
from memory_protocol.model import Policy, to_json
from memory_protocol.store._entry import Entry
from memory_protocol.store._store import Store

SETTINGS = "settings"
FORMAT_VERSION = 1
"""Of entry bodies and cards. A namespace with no settings entry is at version 1."""


class Settings(NamedTuple):
    policy: Policy = Policy()
    archived_projects: tuple[str, ...] = ()
    embedder: str = ""


def policy_of(store: Store, namespace: str) -> Policy:
    """The policy that a namespace's cards are written under."""
    return read_settings(store, namespace).policy


def read_settings(store: Store, namespace: str) -> Settings:
    entry = store.get(namespace, SETTINGS, SETTINGS)
    return parse_settings(entry.body) if entry else Settings()


def change_settings(
    store: Store, namespace: str, change: Callable[[Settings], Settings]
) -> Settings:
    while True:
        old = store.get(namespace, SETTINGS, SETTINGS)
        settings = change(parse_settings(old.body) if old else Settings())
        body = json.dumps({"format": FORMAT_VERSION, **to_json(settings._asdict())})
        entry = Entry.of(namespace, SETTINGS, SETTINGS, body)
        if store.replace(entry, old.version) if old else store.insert(entry):
            return settings


@lru_cache(maxsize=256)
def parse_settings(body: str) -> Settings:
    try:
        values = json.loads(body)
        if values["format"] > FORMAT_VERSION:
            raise FailedPrecondition(
                f"this store is in format {values['format']}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade memory-protocol"
            )
        return Settings(
            _overlaid(Policy(), values["policy"]),
            tuple(values["archived_projects"]),
            values["embedder"],
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise StoreDamaged(
            "the store's settings cannot be read; restore it from a backup"
        ) from error


def _overlaid(default: Any, stored: Any) -> Any:
    """`stored` in the shape of `default`. Every Recall reads settings, so pydantic stays out."""
    if is_dataclass(default) and not isinstance(default, type):
        return replace(default, **{k: _overlaid(getattr(default, k), v) for k, v in stored.items()})
    return tuple(stored) if isinstance(default, tuple) else stored
