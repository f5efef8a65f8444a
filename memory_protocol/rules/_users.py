"""Each user of a tenant is a namespace of their own, `TENANT/@NAME`, so nothing crosses."""

import re

from memory_protocol.errors import InvalidArgument

_MARK = "/@"
_LONGEST_BYTES = 512
_KEPT_OF_A_LONG_NAME = 100


def user_namespace(tenant: str, name: object) -> str:
    """Different names never share one: not by case, spacing, normal form or length."""
    if not isinstance(name, str) or not name:
        raise InvalidArgument(f"a user's name must be text that is not empty; got {name!r:.60}")
    if split_user(tenant)[1]:
        raise InvalidArgument("this memory is one user's already; call for_user on the shared one")
    key = "".join(c if c.isprintable() and c not in "%/" else f"%{ord(c):x};" for c in name)
    if len(key.encode()) > _LONGEST_BYTES:
        from hashlib import sha256

        key = f"{key[:_KEPT_OF_A_LONG_NAME]}%%{sha256(key.encode()).hexdigest()}"
    return tenant + _MARK + key


def split_user(namespace: str) -> tuple[str, str]:
    """The tenant, and the rest, which is empty unless this is a user's namespace."""
    tenant, mark, key = namespace.rpartition(_MARK)
    return (tenant, mark + key) if tenant and key and "/" not in key else (namespace, "")


def user_name(suffix: str) -> str:
    """The name behind what `split_user` returned. Of a very long one, its start and a digest."""
    return re.sub(r"%([0-9a-f]{1,5}|10[0-9a-f]{4});", _unescaped, suffix.removeprefix(_MARK))


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return escape[0] if "\ud800" <= character <= "\udfff" else character  # No wire carries these.
