"""The caller and the namespace, as request metadata."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

from memory_protocol.errors import InvalidArgument
from memory_protocol.model import DEFAULT_NAMESPACE, Caller

CALLER = "memp-caller-bin"
NAMESPACE = "memp-namespace"
REPOSITORY = "memp-repository-bin"
AUTHORIZATION = "authorization"
# The largest valid caller, JSON-escaped, with room to spare.
MAX_METADATA_BYTES = 256 << 10
# Were one of these ignored, the request would act for the server's own project or namespace.
_MISTAKEN_FOR = {
    "memp-caller": CALLER,
    "memp-project": CALLER,
    "memp-session": CALLER,
    "memp-namespace-bin": NAMESPACE,
}

Metadata = tuple[tuple[str, str | bytes], ...]


@lru_cache(maxsize=64)
def write_metadata(namespace: str, caller: Caller | None) -> Metadata:
    pairs: Metadata = ()
    if namespace != DEFAULT_NAMESPACE:
        pairs += ((NAMESPACE, quote(namespace, safe="")),)
    if caller:
        given = {name: value for name, value in vars(caller).items() if value}
        if repository := given.pop("repository", ""):  # An older server refuses it in a caller.
            pairs += ((REPOSITORY, repository.encode()),)
        pairs += ((CALLER, json.dumps(given, ensure_ascii=False).encode()),)
    return pairs


def read_metadata(metadata: Mapping[str, Any]) -> dict[str, object]:
    """The fields of a `Request` that `metadata` gives."""
    for mistake, meant in _MISTAKEN_FOR.items():
        if mistake in metadata and meant not in metadata:
            raise InvalidArgument(f"there is no metadata key {mistake}; use {meant}")
    fields: dict[str, object] = {}
    if NAMESPACE in metadata:
        try:
            fields["namespace"] = unquote(metadata[NAMESPACE], errors="strict")
        except UnicodeError:
            raise InvalidArgument(f"{NAMESPACE} must be percent-encoded UTF-8") from None
    if CALLER in metadata:
        fields["caller"] = _caller(metadata[CALLER], metadata.get(REPOSITORY, b""))
    return fields


@lru_cache(maxsize=64)
def _caller(data: bytes, repository: bytes) -> Caller:
    try:
        values = json.loads(data)
        if not isinstance(values.get("ancestors", []), list):
            raise InvalidArgument(f"{CALLER}: ancestors must be a list")
        return Caller(**{"repository": repository.decode(), **values})
    except InvalidArgument:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InvalidArgument(
            f"{CALLER} must be a JSON object with any of {', '.join(vars(Caller()))}"
        ) from None
