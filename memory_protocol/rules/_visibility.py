"""Who owns a record, and who sees it."""

from memory_protocol.errors import InvalidScope
from memory_protocol.model import Caller, MemoryRecord, MemoryScope


def owner_for(scope: MemoryScope, caller: Caller) -> str:
    """The owner of what `caller` writes in `scope`."""
    if scope == MemoryScope.GLOBAL:
        return ""
    owner = caller.session if scope == MemoryScope.SESSION else caller.project
    if not owner:
        raise InvalidScope(
            f"scope '{scope}' needs a {scope}: name one (--{scope}, MEMP_{scope.upper()}), "
            "or choose a wider scope"
        )
    return owner


def audience(scope: MemoryScope, owner: str) -> str:
    """One word for a scope and its owner, which a store can compare by equality."""
    return f"{scope}:{owner}"


def audiences_of(caller: Caller) -> tuple[str, ...]:
    """Every audience that `caller` is part of."""
    sessions = filter(None, (caller.session, *caller.ancestors))
    return tuple(
        dict.fromkeys(
            (
                audience(MemoryScope.GLOBAL, ""),
                audience(MemoryScope.PROJECT, ""),
                audience(MemoryScope.PROJECT, caller.project),
                *(audience(MemoryScope.SESSION, session) for session in sessions),
            )
        )
    )


def is_visible(record: MemoryRecord, caller: Caller | None) -> bool:
    """Whether `caller` can see `record`. No caller is the audit path, and sees everything."""
    return caller is None or audience(record.scope, record.owner) in audiences_of(caller)
